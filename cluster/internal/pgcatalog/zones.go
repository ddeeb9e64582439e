package pgcatalog

import (
	"context"
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/internal/types"
)

// This file lists the time zones, as they are at present.

func init() {
	const columns = "name abbrev utc_offset is_dst"
	fill("pg_timezone_names", columns, fillZones(types.ZoneNames))
	fill("pg_timezone_abbrevs", columns, fillZones(types.ZoneAbbreviations))
}

func fillZones(names func() []string) func(context.Context, *Catalog, *rows) {
	return func(_ context.Context, _ *Catalog, r *rows) {
		now := time.Now().UnixMicro()
		for _, name := range names() {
			if zone, err := types.LoadZone(name); err == nil {
				abbreviation, offset := zone.At(now)
				span := must(types.Parse(types.Of(types.Interval), fmt.Sprint(offset, " microseconds")))
				r.add(text(name), text(abbreviation), span, truth(zone.IsSummer(now)))
			}
		}
	}
}
