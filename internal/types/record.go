package types

import (
	"iter"
	"strings"
)

// Attribute is a field of a record. A record carries its fields' names and types with it.
type Attribute struct {
	Name  string
	Type  Type
	Value Value
}

// AppendAttribute adds a field to a record.
func AppendAttribute(record []byte, a Attribute) []byte {
	free := byte(0)
	if a.Type.Free {
		free = 1
	}
	head := string([]byte{byte(a.Type.Kind), a.Type.Precision, a.Type.Scale, free}) + a.Name
	return AppendElement(AppendElement(record, Of(Text), TextValue(head)), a.Type, a.Value)
}

// Attributes yields a record's fields.
func Attributes(record Value) iter.Seq[Attribute] {
	return func(yield func(Attribute) bool) {
		for rest := record.Str; rest != ""; {
			head, after := CutElement(Of(Text), rest)
			h := head.Str
			a := Attribute{Name: h[4:], Type: Type{Kind: Kind(h[0]), Precision: h[1], Scale: h[2], Free: h[3] != 0}}
			a.Value, rest = CutElement(a.Type, after)
			if !yield(a) {
				return
			}
		}
	}
}

var recordEscapes = strings.NewReplacer(`"`, `""`, `\`, `\\`)

func (l Locale) appendRecord(dst []byte, record Value) []byte {
	var fields []string
	for a := range Attributes(record) {
		text := ""
		if !a.Value.Null {
			text = l.Text(a.Type, a.Value)
			if text == "" || strings.ContainsAny(text, `(),"\`+spaces) {
				text = `"` + recordEscapes.Replace(text) + `"`
			}
		}
		fields = append(fields, text)
	}
	return append(append(append(dst, '('), strings.Join(fields, ",")...), ')')
}
