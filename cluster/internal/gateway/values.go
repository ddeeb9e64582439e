package gateway

import (
	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/zarrowdb/zarrow/internal/charset"
	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

func typesOf(oids []uint32) ([]types.Type, error) {
	all := make([]types.Type, len(oids))
	for i, oid := range oids {
		var known bool
		all[i], known = types.ByOID(oid)
		if !known && oid != 0 {
			return nil, sqlerr.Unsupported("a parameter of the type with OID %d", oid)
		}
	}
	return all, nil
}

// checkFormats refuses a column that cannot be sent as the client asks.
func checkFormats(fields []tabular.Field, formats []int16) error {
	for i, format := range formats {
		switch t, binary := fields[i].Type, format == pgtype.BinaryFormatCode; {
		case binary && t.Alias == types.ACLItem:
			return sqlerr.New(sqlerr.UndefinedFunction, "no binary output function available for type aclitem")
		case t.Alias.IsNamed() && binary == (t.Kind.Element() == types.Text):
			return sqlerr.Unsupported("fetching the type %s in another format than its cursor's", t)
		}
	}
	return nil
}

// formatsFor gives a format for each of n values, from a list of none, one or n.
func formatsFor(codes []int16, n int) ([]int16, error) {
	if len(codes) > 1 && len(codes) != n {
		return nil, sqlerr.New(sqlerr.ProtocolViolation, "bind message has %d formats for %d values", len(codes), n)
	}
	formats := make([]int16, n)
	for i := 0; len(codes) > 0 && i < n; i++ {
		formats[i] = codes[i%len(codes)]
		if formats[i] != pgtype.TextFormatCode && formats[i] != pgtype.BinaryFormatCode {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", formats[i])
		}
	}
	return formats, nil
}

func (c *conn) decodeParam(t types.Type, format int16, raw []byte) (_ *plan.Expr, err error) {
	if set := c.charset(); set != nil && raw != nil {
		sent := t
		if format == pgtype.TextFormatCode {
			sent = types.Of(types.Text)
		}
		raw, err = pgbinary.Recode(sent, raw, set.Decode)
		if err != nil {
			return nil, err
		}
	}
	kind, value, text := t.Kind, types.Null, string(raw)
	if t.Alias.IsNamed() && format == pgtype.TextFormatCode { // the planner looks the name up
		t.Kind = types.Text | kind&types.Unknown.Array()
	}
	switch {
	case raw == nil:
		return plan.Const(t, value), nil
	case format == pgtype.TextFormatCode:
		err = pgbinary.CheckText(raw)
	case kind == types.Numeric:
		text, err = pgbinary.NumericText(raw)
	default:
		value, err = pgbinary.Parse(t, raw)
		return plan.Const(t, value), err
	}
	if err != nil {
		return nil, err
	}
	if kind == types.Numeric {
		value, t, err = types.ParseDecimalLiteral(text)
	} else {
		value, err = c.session.Locale().Parse(t, text)
	}
	return plan.Const(t, value), err
}

func (c *conn) rowDescription(fields []tabular.Field, formats []int16) pgproto3.BackendMessage {
	if fields == nil {
		return &pgproto3.NoData{}
	}
	m := &pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(fields))}
	for i, f := range fields {
		m.Fields[i] = pgproto3.FieldDescription{
			Name:        []byte(c.charset().Approximate(f.Name)),
			DataTypeOID: f.Type.OID(), DataTypeSize: f.Type.WireSize(),
			TypeModifier: f.Type.Modifier(),
		}
		if f.From.Table != 0 {
			m.Fields[i].TableOID, m.Fields[i].TableAttributeNumber = f.From.Table, uint16(f.From.Number)
		}
		if f.Computed {
			m.Fields[i].TypeModifier = -1
		}
		if formats != nil {
			m.Fields[i].Format = formats[i]
		}
	}
	return m
}

// charset returns the client's. Until it has a session, that is UTF-8.
func (c *conn) charset() *charset.Charset {
	if c.session == nil {
		return nil
	}
	return c.session.Charset()
}

// decodeSQL converts a statement's text to UTF-8.
func (c *conn) decodeSQL(sql string) (string, error) {
	set := c.charset()
	if set == nil {
		return sql, nil
	}
	decoded, err := set.Decode([]byte(sql))
	return string(decoded), err
}
