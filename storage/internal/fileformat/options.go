package fileformat

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// ReadOptions checks the named arguments of a function that reads files.
func ReadOptions(format Format, given map[string]string) (o cell.Options, err error) {
	known := textFormats[format].options
	if format == Parquet {
		known = []string{"microseconds"}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			return o, sqlerr.New(sqlerr.InvalidParameterValue, `read_%s has no option "%s"`, format, name).
				WithHint("Its options are: %s.", strings.Join(known, ", "))
		}
		if err := setOption(&o, name, given[name]); err != nil {
			return o, sqlerr.New(sqlerr.InvalidParameterValue,
				`invalid value for option %s: "%s": %v`, name, given[name], err)
		}
	}
	return o, nil
}

func setOption(o *cell.Options, name, value string) error {
	flag, notFlag := types.Parse(types.Of(types.Bool), value)
	switch name {
	case "delimiter":
		o.Delimiter = strings.Replace(value, `\t`, "\t", 1)
		return checkCharacter(o.Delimiter)
	case "quote":
		o.Quote = &value
		return checkCharacter(cmp.Or(value, `"`))
	case "escape":
		o.Escape = value
		return checkCharacter(value)
	case "header":
		o.Header = new(flag.IsTrue())
		return notFlag
	case "all_text":
		o.AllText = flag.IsTrue()
		return notFlag
	case "keep":
		o.Keep = flag.IsTrue()
		return notFlag
	case "fill":
		o.Fill = flag.IsTrue()
		return notFlag
	case "microseconds":
		o.Microseconds = flag.IsTrue()
		return notFlag
	case "skip":
		lines, err := strconv.ParseUint(value, 10, 31)
		o.Skip = new(int(lines))
		if err != nil {
			return errors.New("it must be a number of lines")
		}
	case "decimal":
		o.Decimal = value
		return checkChoice(value, ".", ",")
	case "date_order":
		o.DateOrder = strings.ToLower(value)
		return checkChoice(o.DateOrder, "dmy", "mdy")
	case "null":
		o.Null = &value
	case "encoding":
		o.Encoding = value
	default:
		return setTypes(o, value)
	}
	return nil
}

func checkCharacter(value string) error {
	if len(value) != 1 || value == "\n" || value == "\r" {
		return errors.New("it must be one ASCII character that does not end a line")
	}
	return nil
}

func checkChoice(value, a, b string) error {
	if value != a && value != b {
		return fmt.Errorf("it must be '%s' or '%s'", a, b)
	}
	return nil
}

var typedColumn = regexp.MustCompile(`^\s*(?:"([^"]*)"|(\S+))\s+((?:[^,(]|\([^)]*\))+)(?:,|$)`)

func setTypes(o *cell.Options, list string) (err error) {
	o.Types = map[string]types.Type{}
	for list != "" && err == nil {
		parts := typedColumn.FindStringSubmatch(list)
		if parts == nil {
			return errors.New(`write it as 'zip text, "unit price" numeric(10,2)'`)
		}
		list = list[len(parts[0]):]
		o.Types[strings.ToLower(parts[1]+parts[2])], err = types.ParseType(parts[3])
	}
	return err
}
