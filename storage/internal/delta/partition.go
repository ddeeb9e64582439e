package delta

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file turns partition values from the protocol's serialization into SQL's text form, and back.

// partitionValues takes the keys in any letter case, as Spark does.
func partitionValues(fields []tabular.Field, stored dictionary) (values map[string]*string, err error) {
	if len(stored) == 0 {
		return nil, nil
	}
	values = make(map[string]*string, len(stored))
	for key, text := range stored {
		i := slices.IndexFunc(fields, func(f tabular.Field) bool { return f.Partition && physicalName(f) == key })
		if i < 0 {
			i = slices.IndexFunc(fields, func(f tabular.Field) bool {
				return f.Partition && strings.EqualFold(physicalName(f), key)
			})
		}
		if i < 0 {
			continue
		}
		f := fields[i]
		values[f.Name] = nil
		if text == nil || *text == "" { // the protocol makes the empty string NULL, for every type
			continue
		}
		value, err := readPartitionValue(f.Type, *text)
		if err != nil {
			return nil, sqlerr.In(err, `the partition column "%s"`, f.Name)
		}
		values[f.Name] = &value
	}
	return values, nil
}

var (
	// isoMoment has a year as ISO 8601 counts them: the one before 1 is 0, and one past 9999 has a plus.
	isoMoment = regexp.MustCompile(`^([+-]?\d{4,})(-\d\d?-\d\d?(?:[ T].*)?)$`)
	// escapedBytes is how some writers spell a binary value within the JSON string.
	escapedBytes = regexp.MustCompile(`^(?:\\u00[0-9A-Fa-f]{2})+$`)
)

func readPartitionValue(t types.Type, text string) (string, error) {
	switch {
	case t.Kind == types.Bytea && escapedBytes.MatchString(text):
		return `\x` + strings.ReplaceAll(text, `\u00`, ""), nil
	case t.Kind == types.Bytea:
		return `\x` + hex.EncodeToString([]byte(text)), nil
	case !t.Kind.IsInstant():
		return text, nil
	}
	parts := isoMoment.FindStringSubmatch(text)
	if parts == nil {
		return "", sqlerr.New(sqlerr.InvalidDatetimeFormat, `"%s" is not a %s as Delta writes one`, text, t.Kind)
	}
	year, err := strconv.Atoi(parts[1])
	if year < 1 {
		return fmt.Sprintf("%04d%s BC", 1-year, parts[2]), err
	}
	return fmt.Sprintf("%04d%s", year, parts[2]), err // which may end in BC, as format 1 wrote it
}

func writePartitionValue(f tabular.Field, v types.Value) (*string, error) {
	switch {
	case v.Null:
		return nil, nil
	case f.Type.Kind == types.Bool:
		return new(strconv.FormatBool(v.IsTrue())), nil
	case types.InfiniteSign(f.Type.Kind, v.Int()) != 0:
		return nil, sqlerr.Unsupported(`an infinite value in the partition column "%s"`, f.Name).
			WithHint("Delta Lake has no way to write it.")
	case f.Type.Kind == types.Date:
		return new(isoText(types.DateTime(v.Int()), "-01-02")), nil
	case f.Type.Kind == types.Timestamp:
		return new(isoText(time.UnixMicro(v.Int()).UTC(), "-01-02 15:04:05.999999")), nil
	case f.Type.Kind == types.Timestamptz:
		return new(isoText(time.UnixMicro(v.Int()).UTC(), "-01-02T15:04:05.999999Z")), nil
	case f.Type.Kind.IsNano():
		return nil, sqlerr.Unsupported(`a timestamp in nanoseconds as the partition column "%s"`, f.Name)
	case f.Type.Kind == types.Bytea: // only another engine makes such a table, and they disagree on the spelling
		return nil, sqlerr.Unsupported(`writing to the binary partition column "%s"`, f.Name)
	case f.Type.Layout() == types.Bytes && v.Str == "":
		return nil, sqlerr.Unsupported(`an empty string in the partition column "%s"`, f.Name).
			WithHint("Delta Lake would read it back as NULL.")
	case f.Type.Kind == types.Numeric && f.Type.Free:
		return writeNumber(f, v.Number(f.Type))
	default:
		return new(types.Standard.Text(f.Type, v)), nil
	}
}

// writeNumber gives all of the nearest decimal's digits, as other engines want. A partition has nowhere to keep more.
func writeNumber(f tabular.Field, n numeric.Number) (*string, error) {
	nearest := storedType(f.Type)
	v, err := types.NumberValue(nearest, n)
	if err != nil || v.Number(nearest).Cmp(n) != 0 {
		return nil, sqlerr.Unsupported(`the value %s in the partition column "%s"`, n, f.Name).
			WithHint("Delta Lake keeps it as %s.", nearest)
	}
	return new(types.Standard.Text(nearest, v)), nil
}

// isoText writes a time's year, and then the rest in a layout.
func isoText(t time.Time, layout string) string {
	const lastPlainYear = 9999
	if year := t.Year(); year < 0 || year > lastPlainYear {
		return fmt.Sprintf("%+05d", year) + t.Format(layout)
	}
	return t.Format("2006" + layout)
}
