package jsonpath

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

var token = regexp.MustCompile(
	`(?s)\$?"(?:[^"\\]|\\.)*"|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\$?[\w\x{80}-\x{10FFFF}]+|` +
		`\*\*|&&|\|\||[=!<>]=|<>|\S`,
)

func split(text string) []string {
	tokens := token.FindAllString(text, maxTokens+1)
	if len(tokens) > maxTokens {
		panic(sqlerr.New(sqlerr.StatementTooComplex, "a JSON path has more than %d tokens", maxTokens))
	}
	return append(tokens, "")
}

// parser reports a bad path by panicking with a *sqlerr.Error.
type parser struct {
	account *meter.Account
	tokens  []string // those left, and then an empty one
	// These count the filters and the subscripts around the place.
	filters, subscripts int
}

// term is one of the two. Only what follows a parenthesis tells which it should hold.
type term struct {
	expression expression
	predicate  predicate
}

func (t term) asExpression() expression {
	if t.predicate == nil {
		return t.expression
	}
	return func(s scope, yield sink) error {
		result, err := t.predicate(s)
		if err != nil {
			return err
		}
		return yield([]string{"false", "null", "true"}[result])
	}
}

func (p *parser) require(ok bool) {
	if !ok && p.tokens[0] == "" {
		panic(sqlerr.New(sqlerr.SyntaxError, "syntax error at end of jsonpath input"))
	} else if !ok {
		panic(sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%s" of jsonpath input`, p.tokens[0]))
	}
}

func (p *parser) take() (taken string) {
	p.require(p.tokens[0] != "")
	taken, p.tokens = p.tokens[0], p.tokens[1:]
	return taken
}

func (p *parser) skip(word string) bool {
	found := strings.EqualFold(p.tokens[0], word)
	if found && word != "" {
		p.take()
	}
	return found
}

func (p *parser) expect(word string) { p.require(p.skip(word)) }

func (p *parser) predicateOf(t term) predicate {
	p.require(t.predicate != nil)
	return t.predicate
}

func (p *parser) expressionOf(t term) expression {
	p.require(t.expression != nil)
	return t.expression
}

func (p *parser) or() term  { return p.connected("||", yes, p.and) }
func (p *parser) and() term { return p.connected("&&", no, p.test) }

func (p *parser) connected(operator string, decisive truth, operand func() term) term {
	t := operand()
	for p.skip(operator) {
		t = term{predicate: connect(p.predicateOf(t), p.predicateOf(operand()), decisive)}
	}
	return t
}

func (p *parser) test() term {
	if p.skip("!") {
		return term{predicate: mapTruth(p.predicateOf(p.primary()), func(t truth) truth { return yes - t })}
	}
	switch t := p.sum(); {
	case comparisons[p.tokens[0]] != nil:
		holds := comparisons[p.take()]
		return term{predicate: anyPair(p.expressionOf(t), p.expressionOf(p.sum()), comparing(holds))}
	case p.skip("is"):
		p.expect("unknown")
		return term{predicate: mapTruth(p.predicateOf(t), func(t truth) truth { return truthOf(t == unknown) })}
	case p.skip("starts"):
		p.expect("with")
		return term{predicate: anyPair(p.expressionOf(t), p.expressionOf(p.primary()), startsWith)}
	case p.skip("like_regex"):
		return term{predicate: anyPair(p.expressionOf(t), constant(`""`), matching(p.pattern()))}
	default:
		return t
	}
}

func (p *parser) pattern() *regex.Regexp {
	source, flags := p.quoted(p.take()), ""
	if p.skip("flag") {
		flags = p.quoted(p.take())
	}
	if strings.Contains(flags, "x") {
		panic(sqlerr.Unsupported(`the flag "x" of like_regex`))
	}
	p.require(strings.Trim(flags, "ismq") == "")
	lines := map[[2]bool]string{{false, false}: "p", {false, true}: "n", {true, false}: "s", {true, true}: "w"}
	re, err := regex.Compile(
		source, flags+lines[[2]bool{strings.Contains(flags, "s"), strings.Contains(flags, "m")}], p.account,
	)
	if err != nil {
		panic(sqlerr.From(err))
	}
	return re
}

// quoted reads a string, in which a backslash also stands before characters that need none.
func (p *parser) quoted(token string) string {
	p.require(len(token) > 1 && token[0] == '"')
	token = escape.ReplaceAllStringFunc(token, func(e string) string {
		switch {
		case e[0] != '\\':
			return strings.Trim(jsonb.Quote(e), `"`)
		case strings.ContainsAny(e[1:], `"\bfnrtu`):
			return e
		case e[1] == 'v':
			return `\u000b`
		case e[1] == 'x':
			return `\u00`
		default:
			return e[1:]
		}
	})
	p.require(jsonb.Check(token) == nil)
	return jsonb.Text(token)
}

var escape = regexp.MustCompile(`\\.|[\x00-\x1f]`)

func (p *parser) sum() term     { return p.calculation(p.product, "+", "-") }
func (p *parser) product() term { return p.calculation(p.signed, "*", "/", "%") }

func (p *parser) calculation(operand func() term, operators ...string) term {
	t := operand()
	for slices.Contains(operators, p.tokens[0]) {
		operator := p.take()
		t = term{expression: calculate(operator, p.expressionOf(t), p.expressionOf(operand()))}
	}
	return t
}

func (p *parser) signed() term {
	if sign := p.tokens[0]; p.skip("+") || p.skip("-") {
		return term{expression: withSign(sign, p.expressionOf(p.signed()))}
	}
	t := p.primary()
	if rest := p.steps(); rest != nil {
		start := t.asExpression()
		return term{expression: func(s scope, yield sink) error {
			return start(s, func(item string) error { return rest(s, item, yield) })
		}}
	}
	return t
}

func (p *parser) enclosed() term {
	p.expect("(")
	t := p.or()
	p.expect(")")
	return t
}

func (p *parser) primary() term {
	switch next := p.tokens[0]; {
	case next == "(":
		return p.enclosed()
	case p.skip("exists"):
		return term{predicate: exists(p.expressionOf(p.enclosed()))}
	case p.skip("$"):
		return term{expression: func(s scope, yield sink) error { return yield(s.document) }}
	case p.filters > 0 && p.skip("@"):
		return term{expression: func(s scope, yield sink) error { return yield(s.current) }}
	case p.subscripts > 0 && p.skip("last"):
		return term{expression: func(s scope, yield sink) error { return yield(strconv.Itoa(s.last)) }}
	case strings.HasPrefix(next, "$"):
		return term{expression: variable(p.name(p.take()[1:]))}
	case strings.HasPrefix(next, `"`):
		return term{expression: constant(jsonb.Quote(p.quoted(p.take())))}
	default:
		value, err := jsonb.Parse(strings.TrimSuffix(leadingPoint.ReplaceAllString(next, "0."), "."))
		p.require(err == nil)
		p.take()
		return term{expression: constant(value)}
	}
}

var (
	leadingPoint = regexp.MustCompile(`^\.`)
	bareName     = regexp.MustCompile(`^[\w\x{80}-\x{10FFFF}]+$`)
)

func (p *parser) name(token string) string {
	if bareName.MatchString(token) {
		return token
	}
	return p.quoted(token)
}

// steps returns all the accessors that follow as one, or nil if there is none.
func (p *parser) steps() step {
	var first step
	forgives := false
	switch {
	case p.skip("?"):
		p.filters++
		first = filter(p.predicateOf(p.enclosed()))
		p.filters--
	case p.skip("["):
		first = p.subscript()
		p.expect("]")
	case !p.skip("."):
		return nil
	case p.skip("**"):
		first, forgives = descend(p.levels()), true
	default:
		first = p.member()
	}
	rest := p.steps()
	return func(s scope, item string, yield sink) error {
		after := s
		after.forgiving = s.forgiving || forgives
		return first(s, item, func(item string) error {
			if err := s.visit(); err != nil {
				return err
			} else if rest == nil {
				return yield(item)
			}
			return rest(after, item, yield)
		})
	}
}

func (p *parser) member() step {
	if p.skip("*") {
		return unwrapping(everyMember)
	}
	name := p.name(p.take())
	if !p.skip("(") {
		return unwrapping(member(name))
	}
	name = strings.ToLower(name)
	if name == "keyvalue" {
		panic(sqlerr.Unsupported("the jsonpath method .%s()", name))
	}
	if name == "datetime" {
		templates := isoTemplates
		if !p.skip(")") {
			templates = []string{p.quoted(p.take())}
			p.expect(")")
		}
		return unwrapping(toDatetime(templates))
	}
	p.require(methods[name] != nil)
	p.expect(")")
	return methods[name]
}

func (p *parser) subscript() step {
	if p.skip("*") {
		return everyElement
	}
	var ranges [][2]expression
	p.subscripts++
	for more := true; more; more = p.skip(",") {
		bounds := [2]expression{p.expressionOf(p.sum())}
		bounds[1] = bounds[0]
		if p.skip("to") {
			bounds[1] = p.expressionOf(p.sum())
		}
		ranges = append(ranges, bounds)
	}
	p.subscripts--
	return elements(ranges)
}

// lastLevel stands for the scalars, however deep they lie.
const lastLevel = math.MaxInt

func (p *parser) levels() (first, last int) {
	if !p.skip("{") {
		return 0, lastLevel
	}
	level := func() int {
		if p.skip("last") {
			return lastLevel
		}
		n, err := strconv.Atoi(p.take())
		p.require(err == nil)
		return n
	}
	first = level()
	last = first
	if p.skip("to") {
		last = level()
	}
	p.expect("}")
	return first, last
}
