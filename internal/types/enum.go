package types

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// An enum's value is its label's ordinal and then the label, so that values compare in their declared order and
// can be shown without their type. Files hold only the label, and clients see it as text.

const ordinalBytes = 2

// MaxLabels is the most that one enum can have.
const MaxLabels = 1 << (8 * ordinalBytes)

func init() {
	label := func(dst []byte, _ Type, v Value) []byte { return append(dst, v.Str[min(ordinalBytes, len(v.Str)):]...) }
	kinds[Enum] = descriptor{
		name: "enum", short: "anyenum", oid: kinds[Text].oid, arrayOID: kinds[Text].arrayOID, size: -1, layout: Bytes,
		parse: parseLabel, send: label,
		format: func(_ Locale, dst []byte, t Type, v Value) []byte { return label(dst, t, v) },
		receive: func(t Type, raw []byte) (Value, bool) {
			v, err := parseLabel(Standard, t, string(raw))
			return v, err == nil
		},
	}
}

// NewEnum returns the type with an ID in the catalog, a name and some labels.
func NewEnum(id, name string, labels []string) Type {
	return Type{Kind: Enum, Enum: strings.Join(append([]string{id, name}, labels...), "\x00") + "\x00"}
}

// enumParts returns the ID, the name and the labels.
func (t Type) enumParts() []string { return strings.SplitN(cmp.Or(t.Enum, "\x00\x00"), "\x00", 3) }

// EnumID returns the ID of an enum, or of an array's, and "" for any other type.
func (t Type) EnumID() string { return t.enumParts()[0] }

// WithoutEnum returns the type in which an enum's values are stored, and any other type as it is.
func (t Type) WithoutEnum() Type {
	if t.Kind.Element() != Enum {
		return t
	}
	return Of(Text | t.Kind&arrayBit)
}

func parseLabel(_ Locale, t Type, text string) (Value, error) {
	labels := "\x00" + t.enumParts()[2]
	at := strings.Index(labels, "\x00"+text+"\x00")
	if at < 0 {
		return Null, sqlerr.New(sqlerr.InvalidText, `invalid input value for enum %s: "%s"`, t, text)
	}
	ordinal := binary.BigEndian.AppendUint16(nil, uint16(strings.Count(labels[:at], "\x00")))
	return TextValue(string(ordinal) + text), nil
}

// Labels returns an enum's labels, in their order.
func (t Type) Labels() []string {
	labels := strings.Split(t.enumParts()[2], "\x00")
	return labels[:len(labels)-1]
}
