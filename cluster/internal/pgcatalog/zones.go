package pgcatalog

import (
	"context"
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/internal/types"
)

// This file lists the time zones, as they are at present.

func init() {
	fill("pg_timezone_names", "name abbrev utc_offset is_dst", fillZones(types.ZoneNames, true))
	fill("pg_timezone_abbrevs", "abbrev utc_offset is_dst", fillZones(types.ZoneAbbreviations, false))
}

func fillZones(names func() []string, hasNames bool) func(context.Context, *Catalog, *rows) {
	return func(_ context.Context, _ *Catalog, r *rows) {
		now := time.Now().UnixMicro()
		for _, name := range names() {
			if zone, err := types.LoadZone(name); err == nil {
				abbreviation, offset := zone.At(now)
				span := must(types.Parse(types.Of(types.Interval), fmt.Sprint(offset, " microseconds")))
				row := []types.Value{text(name)}
				if hasNames {
					row = append(row, text(abbreviation))
				}
				r.add(append(row, span, truth(zone.IsSummer(now)))...)
			}
		}
	}
}
