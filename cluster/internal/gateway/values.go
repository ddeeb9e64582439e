package gateway

import (
	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var kindByOID = func() map[uint32]types.Kind {
	kinds := map[uint32]types.Kind{
		0: types.Unknown, pgtype.UnknownOID: types.Unknown, pgtype.VarcharOID: types.Text, pgtype.NameOID: types.Text,
		pgtype.VarcharArrayOID: types.Text.Array(), pgtype.NameArrayOID: types.Text.Array(),
	}
	for _, k := range types.Kinds() {
		kinds[k.OID()], kinds[k.Array().OID()] = k, k.Array()
	}
	return kinds
}()

func kindsOf(oids []uint32) (kinds []types.Kind, err error) {
	for _, oid := range oids {
		kind, ok := kindByOID[oid]
		if !ok {
			return nil, sqlerr.Unsupported("a parameter of the type with OID %d", oid)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

// spreadFormats gives a format for each of n values, from a list of none, one or n.
func spreadFormats(codes []int16, n int) ([]int16, error) {
	if len(codes) > 1 && len(codes) != n {
		return nil, sqlerr.New(sqlerr.ProtocolViolation, "bind message has %d formats for %d values", len(codes), n)
	}
	formats := make([]int16, n)
	for i := 0; len(codes) > 0 && i < n; i++ {
		if formats[i] = codes[i%len(codes)]; formats[i] != pgtype.TextFormatCode && formats[i] != pgtype.BinaryFormatCode {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", formats[i])
		}
	}
	return formats, nil
}

func (c *conn) decodeParam(kind types.Kind, format int16, raw []byte) (_ *plan.Expr, err error) {
	t, value, text := types.Of(kind), types.Null, string(raw)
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
		value, err = c.session.Zone().Parse(t, text)
	}
	return plan.Const(t, value), err
}

func rowDescription(fields []plan.Field, formats []int16) pgproto3.BackendMessage {
	if fields == nil {
		return &pgproto3.NoData{}
	}
	m := &pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(fields))}
	for i, f := range fields {
		m.Fields[i] = pgproto3.FieldDescription{Name: []byte(f.Name), DataTypeOID: f.Type.OID(), DataTypeSize: f.Type.Kind.WireSize(), TypeModifier: f.Type.Modifier()}
		if f.Computed {
			m.Fields[i].TypeModifier = -1
		}
		if formats != nil {
			m.Fields[i].Format = formats[i]
		}
	}
	return m
}

// rowWriter sends rows, reusing its buffers.
type rowWriter struct {
	conn    *conn
	formats []int16
	zone    types.Zone
	row     pgproto3.DataRow
	buffer  []byte
}

func newRowWriter(c *conn, formats []int16) *rowWriter {
	return &rowWriter{conn: c, formats: formats, zone: c.session.Zone(), buffer: []byte{}} // not nil, which would make an empty value NULL
}

func (w *rowWriter) write(b *vector.Batch, row int) error {
	w.buffer, w.row.Values = w.buffer[:0], w.row.Values[:0]
	for i, v := range b.Cols {
		start := len(w.buffer)
		switch {
		case v.IsNull(row):
			w.row.Values = append(w.row.Values, nil)
			continue
		case w.formats == nil || w.formats[i] == pgtype.TextFormatCode || v.Type.Kind == types.Text:
			w.buffer = v.AppendText(w.buffer, row, w.zone)
		default:
			w.buffer = pgbinary.Append(w.buffer, v.Type, v.Peek(row))
		}
		w.row.Values = append(w.row.Values, w.buffer[start:])
	}
	w.conn.send(&w.row)
	return w.conn.failure()
}
