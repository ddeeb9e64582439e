// Package jsonpath runs SQL/JSON path expressions, such as $.items[*] ? (@.price > 10), on jsonb values.
//
// A path is compiled into functions that pass each item to the next, so that a search can stop at its first.
package jsonpath

import (
	"errors"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Limits, since filters within filters multiply their work.
const (
	maxTokens = 2000
	maxVisits = 100_000_000
)

// Path is a compiled path. It belongs to one goroutine.
type Path struct {
	// ReadTime reads text by a template, for the method datetime.
	ReadTime func(text, template string) (types.Moment, error)
	// Zone, if set, is that of the times which have none, when they are compared with those that do.
	Zone *types.Zone

	root    expression
	lax     bool
	account *meter.Account
	// onlyExistence is set while any one item is enough.
	onlyExistence bool
}

// Compile reads a path, whose work counts against account. That may be nil.
func Compile(text string, account *meter.Account) (_ *Path, err error) {
	defer sqlerr.Recover(&err)
	p := &parser{tokens: split(text), account: account}
	path := &Path{lax: !p.skip("strict"), account: account}
	if path.lax {
		p.skip("lax")
	}
	path.root = p.or().asExpression()
	p.expect("")
	return path, nil
}

// Each passes on the items that the path finds in a document, until yield fails. variables is an object, or empty to
// make them all null.
func (p *Path) Each(document, variables string, yield func(item string) error) error {
	if variables != "" && jsonb.KindOf(variables) != jsonb.Object {
		return sqlerr.New(sqlerr.InvalidParameterValue, `"vars" argument is not an object`)
	}
	start := scope{run: &run{Path: p, document: document, variables: variables}, forgiving: p.lax}
	return p.root(start, func(item string) error { return yield(asJSON(item)) })
}

// Exists reports whether the path finds an item. Only a strict one looks further, for an error.
func (p *Path) Exists(document, variables string) (found bool, err error) {
	p.onlyExistence = p.lax
	defer func() { p.onlyExistence = false }()
	return search(p.lax, func(yield sink) error { return p.Each(document, variables, yield) })
}

var errFound = errors.New("an item was found")

func search(stopEarly bool, each func(sink) error) (found bool, err error) {
	err = each(func(string) error {
		found = true
		if stopEarly {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return found, err
}

// IsMismatch reports whether an error comes from the document's shape or values. Filters and silent calls pass over
// those.
func IsMismatch(err error) bool {
	e, ok := errors.AsType[*sqlerr.Error](err)
	return ok && strings.HasPrefix(string(e.Code), "22") && e.Code != sqlerr.InvalidParameterValue
}

// run is one use of a path.
type run struct {
	*Path
	document, variables string
	visits              int
}

// scope is what @ and last mean at a place in the path.
type scope struct {
	*run
	current string
	last    int
	// forgiving makes a missing member or element no error.
	forgiving bool
}

type (
	sink       func(item string) error
	expression func(s scope, yield sink) error
	// step continues a path from one item. What follows it sees the scope that it passes on.
	step      func(s scope, item string, yield sink) error
	predicate func(s scope) (truth, error)
)

// truth is in the order in which && takes the least and || the greatest.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

func (s scope) visit() error {
	s.account.Work(64 + len(s.document)/64) // A step may search a large part of the document.
	s.visits++
	if s.visits > maxVisits {
		return sqlerr.New(sqlerr.ProgramLimitExceeded,
			"a JSON path visits more than %d items of one document", maxVisits)
	}
	return nil
}

// unwrapped passes on an item, or in lax mode the elements of one that is an array.
func (s scope) unwrapped(item string, yield sink) error {
	if !s.lax || jsonb.KindOf(item) != jsonb.Array {
		return yield(item)
	}
	return eachElement(item, yield)
}

func (s scope) collect(e expression) (all []string, err error) {
	err = e(s, func(item string) error {
		return s.unwrapped(item, func(item string) error {
			all = append(all, item)
			return s.visit()
		})
	})
	return all, err
}

func (s scope) collectBoth(left, right expression) (a, b []string, err error) {
	a, err = s.collect(left)
	if err == nil {
		b, err = s.collect(right)
	}
	return a, b, err
}

// missing returns the error for a part that the document lacks, if that is one.
func (s scope) missing(code sqlerr.Code, format string, args ...any) error {
	if s.forgiving {
		return nil
	}
	return sqlerr.New(code, format, args...)
}
