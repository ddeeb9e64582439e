package types

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

var synonyms = map[string]string{
	"int": "int4", "decimal": "numeric", "float": "float8", "double": "float8", "character varying": "varchar",
}

// absentTypes are PostgreSQL's, and so get another error than a misspelling.
var absentTypes = strings.Fields(`xml money macaddr regoper regoperator regconfig regcollation tsvector tsquery
	point line lseg box path polygon circle serial smallserial bigserial serial4 serial8
	int4multirange int8multirange nummultirange datemultirange tsmultirange tstzmultirange`)

const maxLength = 10 << 20

// Named returns the type with a name and modifiers. The name of an array ends in [].
func Named(name string, modifiers ...int) (Type, error) {
	if element, ok := strings.CutSuffix(name, "[]"); ok {
		t, err := Named(element, modifiers...)
		return t.Array(), err
	}
	if element, ok := strings.CutPrefix(name, "_"); ok {
		return Named(element+"[]", modifiers...)
	}
	name = cmp.Or(synonyms[name], name)
	if name == "varchar" {
		return Type{Kind: Text, Length: AnyLength}.withModifiers(modifiers)
	}
	for _, k := range Kinds() {
		if k != Enum && (name == k.Short() || name == k.String()) {
			return Of(k).withModifiers(modifiers)
		}
	}
	if slices.Contains(absentTypes, name) {
		return Type{}, sqlerr.Unsupported("the type %s", name)
	}
	for _, a := range Aliases() {
		if name == a.String() {
			return a.Type().withModifiers(modifiers)
		}
	}
	return Type{}, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, name)
}

func (t Type) withModifiers(modifiers []int) (Type, error) {
	if len(modifiers) == 0 {
		return t, nil
	}
	switch n := modifiers[0]; {
	case t.Kind == Numeric && len(modifiers) <= 2:
		return Declared(n, append(modifiers[1:], 0)[0])
	case len(modifiers) == 1 && (t.Kind == Char || t.Kind.IsBits() || t.Length == AnyLength):
		if n < 1 || n > maxLength {
			return t, sqlerr.New(sqlerr.InvalidParameterValue, "length for type %s must be from 1 to %d", t, maxLength)
		}
		return Type{Kind: t.Kind, Length: int32(n)}, nil
	case len(modifiers) == 1 && n >= 0 &&
		(t.Kind == Timestamp || t.Kind == Timestamptz || t.Kind == Time || t.Kind == TimeTZ):
		return Type{Kind: t.Kind, Length: int32(min(n, clockDigits)) + 1}, nil
	default:
		return t, sqlerr.Unsupported("this modifier of the type %s", t)
	}
}

var typeSyntax = regexp.MustCompile(`^([a-z0-9_ ]+?) *(?:\( *(\d+) *(?:, *(-?\d+) *)?\))?((?: [a-z ]+)?(?:\[\])?)$`)

// ParseType undoes Type.String, and takes the usual synonyms.
func ParseType(text string) (Type, error) {
	parts := typeSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return Named(text)
	}
	var modifiers []int
	for _, digits := range parts[2:4] {
		if n, err := strconv.Atoi(digits); err == nil {
			modifiers = append(modifiers, n)
		}
	}
	return Named(parts[1]+parts[4], modifiers...)
}

func (t Type) String() string {
	switch name := t.Kind.String(); {
	case t.Kind.IsArray() && !t.Alias.IsVector():
		return t.Element().String() + "[]"
	case t.Enum != "":
		return QuoteName(t.enumParts()[1])
	case t.Alias != 0:
		return QuoteName(t.Alias.String())
	case t.Kind == Numeric && (!t.Free || t.Length > 0):
		precision, scale := t.Limits()
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	case t.Length == 0:
		return name
	case t.Length == AnyLength:
		return "character varying"
	case t.Kind == Text:
		return fmt.Sprintf("character varying(%d)", t.Length)
	case t.Kind == Char, t.Kind.IsBits():
		return fmt.Sprintf("%s(%d)", name, t.Length)
	default:
		return strings.Replace(name, " ", fmt.Sprintf("(%d) ", t.Length-1), 1)
	}
}

// OID returns the type's number on the wire.
func (t Type) OID() uint32 {
	const varchar, varcharArray = 1043, 1015
	switch {
	case t.Alias != 0 && t.Kind.IsArray():
		return aliases[t.Alias].arrayOID
	case t.Alias != 0:
		return aliases[t.Alias].oid
	case t.Length != 0 && t.Kind == Text:
		return varchar
	case t.Length != 0 && t.Kind == Text.Array():
		return varcharArray
	default:
		return t.Kind.OID()
	}
}

// Modifier returns the type's modifiers as PostgreSQL packs them, or -1.
func (t Type) Modifier() int32 {
	const header = 4
	t = t.Element()
	switch {
	case t.Kind == Numeric && !t.Free:
		return int32(t.Precision)<<16 + int32(t.Scale) + header
	case t.Length <= 0:
		return -1
	case t.Kind.IsString(), t.Kind == Numeric:
		return t.Length + header
	case t.Kind.IsBits():
		return t.Length
	default:
		return t.Length - 1
	}
}
