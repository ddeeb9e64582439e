package listing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
)

// This file gives each column the one type that holds its values in all the files.

func (s builder) addFields(m *scan.File) {
	for i, ordinal := range s.Match(m.Description) {
		own := m.Fields[i]
		if ordinal < 0 {
			s.Fields = append(s.Fields, own)
			continue
		}
		known := &s.Fields[ordinal]
		isText := (known.Type.Kind == types.Text || own.Type.Kind == types.Text) && isPlain(known.Type) &&
			isPlain(own.Type)
		switch common, ok := widen(known.Type, own.Type); {
		case known.Unreadable != "" || own.Unreadable != "":
			known.Unreadable = cmp.Or(known.Unreadable, own.Unreadable)
		case own.OnlyNull:
		case known.OnlyNull:
			known.Type, known.OnlyNull = own.Type, false
		case ok:
			known.Type = common
		case m.Format != fileformat.Parquet || isText:
			known.Type = types.Of(types.Text)
		default:
			known.Unreadable = fmt.Sprintf(`it is %s in "%s" but %s in an earlier file`, own.Type, m.Path, known.Type)
		}
	}
}

// isPlain reports whether a type's text stands for its values as well as they do themselves.
func isPlain(t types.Type) bool {
	return !t.Kind.IsArray() && !t.Kind.IsJSON() && t.Kind != types.Bytea
}

// widen is types.Common, except that only reals stay real, and that decimals stay decimals while one holds both.
func widen(a, b types.Type) (types.Type, bool) {
	common, ok := types.Common(a, b)
	if common.Kind == types.Float4 && a.Kind != b.Kind {
		common = types.Of(types.Float8)
	}
	if x, y := a.AsDecimal(), b.AsDecimal(); common.Kind == types.Numeric && !x.Free && !y.Free {
		scale := int(max(x.Scale, y.Scale))
		if precision := max(x.WholeDigits(), y.WholeDigits()) + scale; precision <= types.MaxPrecision {
			common = types.Decimal(precision, scale)
		}
	}
	return common, ok
}

// keepDigits makes a numeric of each column of floats in which some file has numbers that floats cannot hold.
func (s builder) keepDigits(m *scan.File) {
	const exactDigits = 15
	for i, ordinal := range s.Match(m.Description) {
		own, values := m.Fields[i].Type, m.Stats[i].Range
		if ordinal < 0 || s.Fields[ordinal].Type.Kind != types.Float8 || m.Footer == nil || !own.Kind.IsNumber() ||
			own.Kind.IsFloat() {
			continue
		}
		digits, _ := own.AsDecimal().Limits()
		if values.Known && !own.Free {
			digits = max(values.Min.Bits.Digits(), values.Max.Bits.Digits())
		}
		if digits == 0 || digits > exactDigits {
			s.Fields[ordinal].Type = types.Of(types.Numeric)
		}
	}
}

// settleTogether types the columns of text files as if their rows were in one file, so that what one leaves open
// another can decide. Where they contradict each other, each keeps its own reading.
func (s builder) settleTogether(members []*scan.File) {
	isInferred := func(m *scan.File) bool { return m.InferredSchema != nil && m.InferredSchema.Guesses != nil }
	if len(members) < 2 || slices.ContainsFunc(members, func(m *scan.File) bool { return !isInferred(m) }) {
		return
	}
	ordinals, usual := map[string]int{}, "."
	var guesses []cell.Guess
	for _, m := range members {
		for i, f := range m.Fields {
			name := strings.ToLower(f.Name)
			if _, known := ordinals[name]; !known {
				ordinals[name], guesses = len(guesses), append(guesses, cell.NewGuess())
			}
			guesses[ordinals[name]].Merge(&m.InferredSchema.Guesses[i])
		}
		usual = min(usual, m.InferredSchema.UsualMark)
	}
	mark, owned := cell.DecimalMark(guesses, usual), map[*scan.File]bool{}
	for _, m := range members {
		for i, f := range m.Fields {
			name := strings.ToLower(f.Name)
			_, isStated := s.Options.Types[name]
			t, style := guesses[ordinals[name]].Settle(mark, s.Options)
			isSettled := t == f.Type && style == m.InferredSchema.Styles[i]
			if !isSettled && !isStated && !s.Options.AllText && t.Kind != types.Text && t.Kind != types.Unknown {
				retype(m, i, t, style, owned)
			}
		}
	}
}

// retype changes how one column of a text file is read. A description is shared among queries, so it is first copied,
// unless it is among those owned.
func retype(m *scan.File, column int, t types.Type, style cell.Style, owned map[*scan.File]bool) {
	if !owned[m] {
		described, inferred := *m.Description, *m.InferredSchema
		described.Fields, described.Stats = slices.Clone(m.Fields), slices.Clone(m.Stats)
		inferred.Styles = slices.Clone(inferred.Styles)
		described.InferredSchema = &inferred
		m.Description, owned[m] = &described, true
	}
	if t != m.Fields[column].Type {
		m.Stats[column] = tabular.FieldStats{Nulls: m.Stats[column].Nulls}
	}
	m.Fields[column].Type, m.InferredSchema.Styles[column] = t, style
}
