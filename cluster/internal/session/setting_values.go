package session

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/charset"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// Each function here checks a setting's value, and returns it as SHOW spells it.

var isolation = oneOf("read uncommitted", "read committed", "repeatable read", "serializable")

// timeZone takes a bare number as hours east of UTC.
func timeZone(value string) (string, error) {
	if hours, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(hours) < 24 {
		return types.FixedZone(int64(math.Round(hours*60)) * types.MicrosPerMinute).String(), nil
	}
	zone, err := types.LoadZone(value)
	return zone.String(), err
}

// dateStyle takes a list of words, of which the later ones win.
func dateStyle(value string) (string, error) {
	style, order := "ISO", "MDY"
	for word := range strings.FieldsSeq(strings.ToUpper(strings.ReplaceAll(value, ",", " "))) {
		known := slices.IndexFunc(types.DateStyles, func(name string) bool { return strings.EqualFold(name, word) })
		switch {
		case word == "GERMAN":
			style, order = "German", "DMY"
		case known >= 0:
			style = types.DateStyles[known]
		case slices.Contains(types.DateOrders, word):
			order = word
		case strings.HasPrefix(word, "EURO"):
			order = "DMY"
		case word == "US", strings.HasPrefix(word, "NONEURO"):
			order = "MDY"
		default:
			return "", fmt.Errorf(`unrecognized key word "%s"`, strings.ToLower(word))
		}
	}
	return style + ", " + order, nil
}

func retention(value string) (string, error) {
	if d, _ := parseDuration(value); d > storage.MaxRetention {
		return "", errors.New("it must be at most 30d")
	}
	return duration(value)
}

func anything(value string) (string, error) { return value, nil }

func size(least memory.Size) func(string) (string, error) {
	return func(value string) (string, error) {
		s, err := memory.ParseSize(value)
		if err == nil && s < least {
			err = fmt.Errorf("it must be at least %s", least)
		}
		return s.Exact(), err
	}
}

func integer(lo, hi int) func(string) (string, error) {
	return func(value string) (string, error) {
		n, err := strconv.Atoi(value)
		if err != nil || n < lo || n > hi {
			return "", fmt.Errorf("it must be an integer from %d to %d", lo, hi)
		}
		return strconv.Itoa(n), nil
	}
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		value = strings.ToLower(value)
		if !slices.Contains(choices, value) {
			return "", fmt.Errorf("it must be one of %s", strings.Join(choices, ", "))
		}
		return value, nil
	}
}

// only is for a setting of which one value is supported, under any of these spellings.
func only(spellings ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		if !slices.ContainsFunc(spellings, func(s string) bool { return strings.EqualFold(s, value) }) {
			return "", sqlerr.New(sqlerr.FeatureNotSupported, "only %s is supported", spellings[0])
		}
		return spellings[0], nil
	}
}

// Charset returns the one in which the client sends and wants text.
func (s *Session) Charset() *charset.Charset { return charset.Named(s.current["client_encoding"]) }

func manager(value string) (string, error) {
	_, err := exchange.Lookup(value)
	return strings.ToLower(value), err
}

func onOff(value string) (string, error) {
	on, err := types.Parse(types.Of(types.Bool), value)
	if err != nil {
		return "", errors.New("it must be on or off")
	}
	return onOrOff(on.IsTrue()), nil
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

const day = 24 * time.Hour

var inGoUnits = strings.NewReplacer("min", "m", " ", "")

// parseDuration takes PostgreSQL's units. A bare number is milliseconds.
func parseDuration(value string) (time.Duration, error) {
	if value == "0" { // as most are, and they are read for each statement
		return 0, nil
	}

	if _, err := strconv.Atoi(value); err == nil {
		value += "ms"
	} else if days, err := strconv.ParseUint(strings.TrimRight(value, " d"), 10, 16); err == nil {
		return time.Duration(days) * day, nil
	}
	d, err := time.ParseDuration(inGoUnits.Replace(value))
	if err != nil || d < 0 {
		return 0, errors.New("it must be a time such as 500ms, 30s or 5min")
	}
	return d, nil
}

func duration(value string) (string, error) {
	d, err := parseDuration(value)
	switch {
	case d == 0:
		return "0", err
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day), nil
	case d%time.Minute == 0:
		return fmt.Sprintf("%dmin", d/time.Minute), nil
	case d%time.Second == 0:
		return fmt.Sprintf("%ds", d/time.Second), nil
	default:
		return fmt.Sprintf("%dms", max(d.Milliseconds(), 1)), nil
	}
}

// tableFormat takes PostgreSQL's own for the usual one.
func tableFormat(value string) (string, error) {
	if strings.EqualFold(value, "heap") {
		value = storage.TableFormat()
	}
	return oneOf(storage.TableFormats()...)(value)
}
