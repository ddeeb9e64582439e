package types

import (
	"cmp"
	_ "embed" // for the names of zones
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have none

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Zone is a time zone. The zero Zone is UTC.
type Zone struct {
	location *time.Location
	// abbreviation, if set, makes the zone mean what those letters have meant in the location at each time.
	abbreviation string
}

// UTC is the zone of files, and of sessions that have set no other.
var UTC Zone

// abbreviations gives offsets in minutes.
var abbreviations = map[string]int{
	"EST": -300, "EDT": -240, "CST": -360, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420,
	"AKST": -540, "AKDT": -480,
	"HST": -600, "AST": -240, "ADT": -180, "BRT": -180, "WET": 0, "BST": 60, "CET": 60, "CEST": 120, "EET": 120,
	"EEST": 180,
	"SAST": 120, "HKT": 480, "JST": 540, "KST": 540, "AWST": 480, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
	"GMT": 0, "Z": 0, "ZULU": 0,
}

// zoneNames lists the zones of the IANA database, which Go can load but not list.
//
//go:embed zones.txt
var zoneNames string

// ZoneNames returns them in order.
func ZoneNames() []string { return strings.Fields(zoneNames) }

// ZoneAbbreviations lists those that LoadZone knows, in order.
func ZoneAbbreviations() []string {
	all := slices.AppendSeq(slices.AppendSeq([]string{"UTC"}, maps.Keys(abbreviations)), maps.Keys(shifting))
	slices.Sort(all)
	return all
}

// IsSummer reports whether the zone has daylight saving time at an instant.
func (z Zone) IsSummer(instant int64) bool {
	name := z.String()
	if _, isFixed := abbreviations[name]; isFixed {
		return strings.HasSuffix(name, "DT") || slices.Contains([]string{"BST", "CEST", "EEST"}, name)
	}
	return z.location != nil && z.abbreviation == "" && time.UnixMicro(instant).In(z.location).IsDST()
}

// shifting gives the places of the abbreviations whose offsets have changed.
var shifting = map[string]string{"MSK": "Europe/Moscow", "VET": "America/Caracas", "SGT": "Asia/Singapore"}

var (
	namedZones sync.Map
	posixZone  = regexp.MustCompile(`^(?:[A-Za-z]{3,}|<[^>]*>)?([+-]?)(\d\d?)(?::(\d\d))?$`)
	zoneWord   = regexp.MustCompile(`[A-Za-z]+`)
)

// LoadZone finds a zone by its name, its abbreviation or its offset as POSIX writes it, with west positive.
func LoadZone(name string) (Zone, error) {
	if known, ok := namedZones.Load(name); ok {
		zone, _ := known.(Zone)
		return zone, nil
	}
	upper := strings.ToUpper(name)
	if name == "" || upper == "UTC" {
		return UTC, nil
	}
	if region, ok := shifting[upper]; ok {
		zone, err := LoadZone(region)
		return Zone{zone.location, upper}, err
	}
	if minutes, ok := abbreviations[upper]; ok {
		return Zone{location: time.FixedZone(upper, 60*minutes)}, nil
	}
	if parts := posixZone.FindStringSubmatch(name); parts != nil {
		seconds := int(atoi(parts[2])*3600 + atoi(parts[3])*60)
		if parts[1] != "-" {
			seconds = -seconds
		}
		return Zone{location: time.FixedZone(name, seconds)}, nil
	}
	for _, spelling := range []string{zoneWord.ReplaceAllStringFunc(name, capitalize), name, upper} {
		if location, err := time.LoadLocation(spelling); err == nil && location != time.Local {
			zone := Zone{location: location}
			if spelling == name {
				namedZones.Store(strings.Clone(name), zone)
			}
			return zone, nil
		}
	}
	return UTC, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// FixedZone returns the zone that is always some microseconds east of UTC, under a name that LoadZone takes.
func FixedZone(offset int64) Zone {
	name := fmt.Sprintf("<%s>%s", AppendOffset(nil, offset), AppendOffset(nil, -offset))
	return Zone{location: time.FixedZone(name, int(offset/MicrosPerSecond))}
}

func capitalize(word string) string {
	if upper := strings.ToUpper(word); upper == "US" || upper == "UTC" || upper == "GMT" {
		return upper
	}
	return strings.ToUpper(word[:1]) + strings.ToLower(word[1:])
}

func (z Zone) String() string { return cmp.Or(z.abbreviation, z.location.String()) }

// At returns the zone's abbreviation, and its offset in microseconds, at an instant.
func (z Zone) At(instant int64) (abbreviation string, offset int64) {
	if z.location == nil {
		return "UTC", 0
	}
	moment := time.UnixMicro(instant).In(z.location)
	for z.abbreviation != "" && moment.IsDST() { // Summer time has another abbreviation.
		start, _ := moment.ZoneBounds()
		moment = start.Add(-time.Second)
	}
	abbreviation, seconds := moment.Zone()
	if strings.HasPrefix(abbreviation, "<") {
		abbreviation = abbreviation[1:strings.IndexByte(abbreviation, '>')]
	}
	return cmp.Or(z.abbreviation, abbreviation), int64(seconds) * MicrosPerSecond
}

// Local returns what clocks in the zone show at an instant.
func (z Zone) Local(instant int64) int64 {
	_, offset := z.At(instant)
	return instant + offset
}

// Instant undoes Local. As in PostgreSQL, a time that comes twice is the later, and one that is skipped has the earlier
// offset.
func (z Zone) Instant(local int64) int64 {
	if z.abbreviation != "" {
		_, offset := z.At(Zone{location: z.location}.Instant(local))
		return local - offset
	}
	_, after := z.At(local + MicrosPerDay)
	if z.Local(local-after) == local {
		return local - after
	}
	_, before := z.At(local - MicrosPerDay)
	return local - before
}
