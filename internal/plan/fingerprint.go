package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Fingerprint gives a hash to each stage whose output depends on nothing but its plan, its files' versions and some
// settings. The result's stage gets none, since its output is dropped as the client reads it.
func (q *Query) Fingerprint(settings string) {
	for _, s := range q.Stages[:len(q.Stages)-1] {
		if !s.Repeatable || s.Writes || s.PushedLimit > 0 || q.CoordinatorOnly ||
			slices.ContainsFunc(s.Inputs, func(in Input) bool { return q.Stages[in.Stage].Fingerprint == "" }) {
			continue
		}
		s.fingerprint(settings, func(stage int) string { return q.Stages[stage].Fingerprint })
	}
}

func (s *Stage) fingerprint(settings string, nameOf func(stage int) string) {
	withoutSources := *s
	withoutSources.Sources = nil
	base := sha256.Sum256(withoutSources.Canonical(settings, nameOf))
	all := &canonical{out: base[:]}
	for i := range s.Sources {
		source := &s.Sources[i]
		source.Digests = digests(source.Splits)
		all.text(source.Digests)
		all.number(source.From)
		all.number(source.To)
	}
	sum := sha256.Sum256(all.out)
	s.Fingerprint = string(sum[:])
	if s.hasIndependentScans() {
		s.Base = string(base[:])
	}
}

// DigestBytes is the length of each split's part of Source.Digests.
const DigestBytes = 16

func digests(splits []tabular.Split) string {
	var all []byte
	var c canonical
	for _, split := range splits {
		c.out = c.out[:0]
		c.write(reflect.ValueOf(split))
		sum := sha256.Sum256(c.out)
		all = append(all, sum[:DigestBytes]...)
	}
	return string(all)
}

// hasIndependentScans reports whether the stage scans files, and what a task writes depends on no other task's files.
// Tasks that share a top-N threshold drop rows because of what the others have read.
func (s *Stage) hasIndependentScans() bool {
	isIndependent := len(s.Sources) > 0 && len(s.Sources[0].Splits) > 0
	Walk(s.Root, func(n Node) {
		switch n := n.(type) {
		case *Scan:
			isIndependent = isIndependent && n.Top == nil
		case *Sort:
			isIndependent = isIndependent && !n.SharesThreshold
		}
	})
	return isIndependent
}

// Canonical writes all that decides what a stage does, after a prefix. It numbers columns as they come, and takes the
// names of other stages from nameOf.
func (s *Stage) Canonical(prefix string, nameOf func(stage int) string) []byte {
	c := &canonical{columns: s.Columns, nameOf: nameOf, numbers: map[ColID]int{}}
	c.text(prefix)
	c.write(reflect.ValueOf(Stage{
		Root: s.Root, Output: s.Output, Partitioning: s.Partitioning, Sources: s.Sources, PushedLimit: s.PushedLimit,
	}))
	return c.out
}

// canonical goes by reflection, so that a field added to an operator cannot be forgotten.
type canonical struct {
	columns Columns
	nameOf  func(int) string
	numbers map[ColID]int
	out     []byte
}

func (c *canonical) number(n int64) { c.out = binary.AppendVarint(c.out, n) }

func (c *canonical) text(s string) {
	c.number(int64(len(s)))
	c.out = append(c.out, s...)
}

func (c *canonical) column(id ColID) {
	if _, known := c.numbers[id]; !known {
		c.numbers[id] = len(c.numbers)
		c.write(reflect.ValueOf(c.columns[id].Type))
	}
	c.number(int64(c.numbers[id]))
}

func (c *canonical) write(v reflect.Value) {
	switch t := v.Type(); {
	case t == reflect.TypeFor[ColID]():
		c.column(ColID(v.Int()))
	case t == reflect.TypeFor[*tabular.Table](), t == reflect.TypeFor[outputCache](): // Neither bears on the rows.
	case t == reflect.TypeFor[Partitioning]() && Scheme(v.FieldByName("Scheme").Uint()) != ByRange:
		for i := range v.NumField() {
			if t.Field(i).Name != "Sample" { // which is unset, and must not be taken for stage 0
				c.write(v.Field(i))
			}
		}
	case t == reflect.TypeFor[Input]():
		c.text(c.nameOf(int(v.FieldByName("Stage").Int())))
		c.write(v.FieldByName("Access"))
	case v.CanInt():
		c.number(v.Int())
	case v.CanUint():
		c.number(int64(v.Uint()))
	default:
		c.writeComposite(v)
	}
}

func (c *canonical) writeComposite(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		c.number(int64(vector.Bit(v.Bool())))
	case reflect.Float64:
		c.number(int64(math.Float64bits(v.Float())))
	case reflect.String:
		c.text(v.String())
	case reflect.Slice:
		c.number(int64(v.Len()))
		for i := range v.Len() {
			c.write(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			c.write(v.Field(i))
		}
	case reflect.Pointer, reflect.Interface:
		c.number(int64(vector.Bit(v.IsNil())))
		if v.IsNil() {
			return
		}
		if v.Kind() == reflect.Interface {
			c.text(v.Elem().Type().String())
		}
		c.write(v.Elem())
	default:
		panic(fmt.Sprintf("a plan holds a %s, which has no canonical form", v.Type()))
	}
}
