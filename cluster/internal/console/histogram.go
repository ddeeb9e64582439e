package console

import (
	"slices"
)

// histogram has a bar for each partition, or for the largest of some neighbours if there are many.
func histogram(partitions []int64) (bars []mark) {
	const width, height, most = 192, 22, 48
	if len(partitions) < 2 {
		return nil
	}
	var total int64
	for _, bytes := range partitions {
		total += bytes
	}
	groups := slices.Collect(slices.Chunk(partitions, (len(partitions)+most-1)/most))
	step := min(width/float64(len(groups)), 16)
	for i, group := range groups {
		bytes := slices.Max(group)
		bar := mark{
			X:     float64(i) * step,
			Y:     height - height*float64(bytes)/float64(max(slices.Max(partitions), 1)),
			Width: step - 1,
			Title: size(bytes),
		}
		if isLarge(bytes, total, len(partitions)) {
			bar.Class = "large"
		}
		bars = append(bars, bar)
	}
	return bars
}

// isLarge picks out a partition that is large enough to matter, and far larger than the mean of the others.
func isLarge(bytes, total int64, partitions int) bool {
	return partitions > 2 && bytes > 1<<20 && bytes > 4*(total-bytes)/int64(partitions-1)
}
