package gateway

import (
	"bytes"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var kindByOID = func() map[uint32]types.Kind {
	kinds := map[uint32]types.Kind{0: types.Unknown, pgtype.UnknownOID: types.Unknown, pgtype.VarcharOID: types.Text, pgtype.NameOID: types.Text}
	for _, k := range types.Kinds() {
		kinds[k.OID()] = k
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
	t := types.Of(kind)
	switch {
	case raw == nil:
		return plan.Const(t, types.Null), nil
	case format == pgtype.BinaryFormatCode && kind != types.Text:
		if raw, err = c.binaryToText(kind.OID(), raw); err != nil {
			return nil, sqlerr.New(sqlerr.InvalidBinary, "incorrect binary data format in a parameter of type %s: %v", kind, err)
		}
	case !utf8.Valid(raw) || bytes.IndexByte(raw, 0) >= 0:
		return nil, sqlerr.New(sqlerr.InvalidByteSequence, `invalid byte sequence for encoding "UTF8"`)
	}
	var value types.Value
	if kind == types.Numeric {
		value, t, err = types.ParseDecimalLiteral(string(raw))
	} else {
		value, err = types.Parse(t, string(raw))
	}
	return plan.Const(t, value), err
}

// binaryToText lets parameters in both formats take one way in, with one set of checks.
func (c *conn) binaryToText(oid uint32, raw []byte) (text []byte, err error) {
	defer sqlerr.Recover(&err)
	t, _ := c.formats.TypeForOID(oid)
	value, err := t.Codec.DecodeValue(c.formats, oid, pgtype.BinaryFormatCode, raw)
	if err != nil {
		return nil, err
	}
	return c.formats.Encode(oid, pgtype.TextFormatCode, value, []byte{})
}

func rowDescription(fields []plan.Field, formats []int16) pgproto3.BackendMessage {
	if fields == nil {
		return &pgproto3.NoData{}
	}
	m := &pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(fields))}
	for i, f := range fields {
		m.Fields[i] = pgproto3.FieldDescription{Name: []byte(f.Name), DataTypeOID: f.Type.Kind.OID(), DataTypeSize: f.Type.Kind.WireSize(), TypeModifier: -1}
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
	row     pgproto3.DataRow
	buffer  []byte
}

func newRowWriter(c *conn, formats []int16) *rowWriter {
	return &rowWriter{conn: c, formats: formats, buffer: []byte{}} // not nil, which would make an empty value NULL
}

func (w *rowWriter) write(b *vector.Batch, row int) (err error) {
	w.buffer, w.row.Values = w.buffer[:0], w.row.Values[:0]
	for i, v := range b.Cols {
		start := len(w.buffer)
		switch {
		case v.IsNull(row):
			w.row.Values = append(w.row.Values, nil)
			continue
		case w.formats == nil || w.formats[i] == pgtype.TextFormatCode || v.Type.Kind == types.Text:
			w.buffer = v.AppendText(w.buffer, row)
		default:
			if w.buffer, err = w.conn.formats.Encode(v.Type.Kind.OID(), pgtype.BinaryFormatCode, native(v.Type, v.Value(row)), w.buffer); err != nil {
				return err
			}
		}
		w.row.Values = append(w.row.Values, w.buffer[start:])
	}
	if w.conn.send(&w.row); w.conn.err != nil {
		return sqlerr.New(sqlerr.QueryCanceled, "cannot send to the client: %v", w.conn.err)
	}
	return nil
}

// native returns a value as pgtype takes it.
func native(t types.Type, v types.Value) any {
	switch t.Kind {
	case types.Bool:
		return v.IsTrue()
	case types.Float4:
		return float32(v.Float())
	case types.Float8:
		return v.Float()
	case types.Numeric:
		v, t, _ = types.ParseDecimalLiteral(string(types.AppendText(nil, t, v))) // with the digits that text would have
		return pgtype.Numeric{Int: v.Bits.Big(), Exp: -int32(t.Scale), Valid: true}
	case types.Bytea:
		return append([]byte{}, v.Str...)
	case types.Date:
		return types.DateTime(v.Int())
	case types.Timestamp, types.Timestamptz:
		return time.UnixMicro(v.Int()).UTC()
	case types.Interval:
		span := types.UnpackSpan(v.Bits)
		return pgtype.Interval{Months: int32(span.Months), Days: int32(span.Days), Microseconds: span.Micros, Valid: true}
	default:
		return v.Int()
	}
}
