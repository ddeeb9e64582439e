package delta

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// This file writes and reads the statistics that the log has for each file.

// exactDigits is the most digits of a decimal that survive an engine which reads statistics as floats.
const exactDigits = 15

// statistics lets readers skip a file. It gives ranges only for the types that all engines read back exactly.
func statistics(w *fileformat.ParquetWriter) string {
	var lows, highs, nulls []jsonb.Pair
	for i, f := range w.Fields {
		t, summary := f.Type, w.File.Summaries[i]
		if !t.Kind.IsArray() && t.Shape == "" {
			nulls = append(nulls, jsonb.Pair{Key: physicalName(f), Value: strconv.FormatInt(summary.Nulls, 10)})
		}
		if !summary.Range.Known || !hasExactRange(t) {
			continue
		}
		low := string(types.Standard.AppendJSON(nil, t, summary.Range.Min))
		high := string(types.Standard.AppendJSON(nil, t, summary.Range.Max))
		if t.Kind != types.Date || (plainDate.MatchString(low) && plainDate.MatchString(high)) {
			lows = append(lows, jsonb.Pair{Key: physicalName(f), Value: low})
			highs = append(highs, jsonb.Pair{Key: physicalName(f), Value: high})
		}
	}
	return fmt.Sprintf(`{"numRecords": %d, "minValues": %s, "maxValues": %s, "nullCount": %s}`,
		w.File.Rows, jsonb.NewObject(lows), jsonb.NewObject(highs), jsonb.NewObject(nulls))
}

var plainDate = regexp.MustCompile(`^"\d{4}-\d\d-\d\d"$`)

func hasExactRange(t types.Type) bool {
	isShortDecimal := t.IsDecimal() && t.Precision <= exactDigits
	return t.Kind.IsInteger() || t.Kind == types.Text || t.Kind == types.Date || isShortDecimal
}

// statistic returns what valid statistics have under some keys, as JSON, or "".
func statistic(stats string, keys ...string) string {
	for _, key := range keys {
		stats, _ = jsonb.Member(stats, key)
	}
	return stats
}

func countRows(stats string) int64 {
	rows, err := strconv.ParseInt(statistic(stats, "numRecords"), 10, 64)
	if err != nil {
		return -1
	}
	return rows
}

// admits reports whether a file with some statistics may hold a row within all the predicates.
func admits(stats string, fields []tabular.Field, predicates []tabular.PruningPredicate) bool {
	for _, b := range predicates {
		i := slices.IndexFunc(fields, func(f tabular.Field) bool { return f.Name == b.Field })
		if i >= 0 && !b.OrNull && !fields[i].Partition && !b.Admits(fields[i].Type, rangeOf(stats, fields[i])) {
			return false
		}
	}
	return true
}

// rangeOf widens what writers cut short: strings, and the microseconds of timestamps.
func rangeOf(stats string, f tabular.Field) tabular.Range {
	if !hasExactRange(f.Type) && !f.Type.Kind.IsInstant() {
		return tabular.Range{}
	}
	low, lowKnown := readStatistic(f.Type, statistic(stats, "minValues", physicalName(f)))
	high, highKnown := readStatistic(f.Type, statistic(stats, "maxValues", physicalName(f)))
	if !lowKnown || !highKnown || types.Compare(f.Type, low, high) > 0 {
		return tabular.Range{}
	}
	const millisecond = 1000
	switch f.Type.Kind {
	case types.Text:
		high.Str = strings.TrimRight(high.Str, "\x7f\uFFFD\U0010FFFF") + "\xff" // writers end a cut string with these
	case types.Timestamp, types.Timestamptz:
		low, high = types.IntValue(low.Int()-millisecond), types.IntValue(high.Int()+millisecond)
	default:
	}
	return tabular.Range{Known: true, Min: low, Max: high}
}

func readStatistic(t types.Type, value string) (types.Value, bool) {
	wanted := jsonb.String
	if t.Kind.IsNumber() {
		wanted = jsonb.Number
	}
	if value == "" || jsonb.KindOf(value) != wanted {
		return types.Null, false
	}
	text := jsonb.Text(value)
	if t.Kind.IsInstant() && !plainYear.MatchString(text) {
		return types.Null, false
	}
	v, err := types.Parse(t, text)
	return v, err == nil
}

var plainYear = regexp.MustCompile(`^[1-9]\d{3}-`)
