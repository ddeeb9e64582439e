package scan

import (
	"context"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// This file estimates a table's statistics.

// evenSample returns about n of some files, the first and the last among them.
func evenSample(files []*File, n int) (sample []*File) {
	for i, m := range files {
		if i%(len(files)/n+1) == 0 || i == len(files)-1 {
			sample = append(sample, m)
		}
	}
	return sample
}

// Sample takes the table's statistics from its log and from a few of its files. The rest are opened only by a scan
// that reaches them. rows is the table's, or negative if only the members can tell.
func (s *FileSet) Sample(ctx context.Context, rows int64) {
	const onDisk, inStore, fromLog = 64, 1, 64
	sample := evenSample(s.Members, onDisk)
	if len(sample) > 0 && !object.IsLocal(sample[0].Path) {
		sample = evenSample(s.Members, inStore)
	}
	s.Describe(ctx, sample)
	var allBytes, sampleBytes, counted int64
	for _, m := range sample {
		sampleBytes += m.Size
		if m.Err == nil {
			s.AddStatistics(m.Description)
		}
	}
	allCounted := true
	for _, m := range s.Members {
		allBytes, counted, allCounted = allBytes+m.Size, counted+m.Live, allCounted && m.Counted
	}
	sampled := s.Rows
	switch {
	case rows >= 0:
		s.Rows = rows
	case allCounted:
		s.Rows = counted
	default:
		s.Rows = int64(float64(sampled) * float64(allBytes) / float64(max(sampleBytes, 1)))
	}
	if s.Rows > sampled {
		s.extrapolate(sampled, evenSample(s.Members, fromLog))
	}
}

// extrapolate widens the statistics of some sampled rows by the ranges that the log has for other files.
func (s *FileSet) extrapolate(sampled int64, others []*File) {
	const repeats = 8
	for _, f := range s.Fields {
		stats := s.Stats[f.Name]
		for i := 0; stats.Range.Known && f.Type.IsWord() && i < len(others) && others[i].Range != nil; i++ {
			if r := others[i].Range(f); r.Known {
				stats.Range = stats.Range.Union(f.Type, r)
			}
		}
		if stats.Distinct*repeats > float64(sampled) { // Values that hardly repeat are taken to be new in each file.
			stats.Distinct *= float64(s.Rows) / float64(max(sampled, 1))
		}
		s.Stats[f.Name] = stats
	}
}

// AddStatistics counts a file's rows in the table's.
func (s *FileSet) AddStatistics(file *fileformat.Description) {
	for i, index := range s.Match(file) {
		if index < 0 {
			continue
		}
		field, stats := s.Fields[index], file.Stats[i]
		if _, ok := file.Restate(tabular.PruningPredicate{Field: file.Fields[i].Name}, field.Type, nil); !ok {
			stats.Range = tabular.Range{}
		}
		s.Stats[field.Name] = s.Stats[field.Name].Merge(field.Type, s.Rows, stats, file.Rows)
	}
	s.Rows += file.Rows
}
