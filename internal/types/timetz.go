package types

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"
)

// A time with a zone is one word that sorts as PostgreSQL sorts it: by the time in UTC, and then from east to west.

func init() {
	kinds[TimeTZ] = descriptor{
		name: "time with time zone", short: "timetz", oid: 1266, arrayOID: 1270, size: 12, layout: I64,
		parse: parseTimeTZ, format: formatTimeTZ, send: sendTimeTZ, receive: receiveTimeTZ,
	}
}

// The low bits hold the zone's seconds west of UTC, with a sign.
const zoneBits = 20

// PackTimeTZ makes a value of a time of day and an offset east of UTC, both in microseconds.
func PackTimeTZ(clock, offset int64) int64 { return (clock-offset)<<zoneBits - offset/MicrosPerSecond }

// UnpackTimeTZ undoes PackTimeTZ.
func UnpackTimeTZ(packed int64) (clock, offset int64) {
	west := packed << (64 - zoneBits) >> (64 - zoneBits)
	offset = -west * MicrosPerSecond
	return (packed-west)>>zoneBits + offset, offset
}

// parseTimeTZ takes a zone's offset on the text's date, or else today.
func parseTimeTZ(l Locale, _ Type, text string) (Value, error) {
	m, err := readMoment(text, l.Order, true)
	if errors.Is(err, errMomentRange) {
		return Null, errFieldRange(text)
	}
	if err != nil || !m.HasClock || (!m.HasDate && strings.Contains(m.Zone.String(), "/")) {
		return Null, invalidText(TimeTZ, text)
	}
	if !m.HasDate {
		m.Days = DateOf(time.Now())
	}
	return IntValue(PackTimeTZ(m.Clock, m.Local()-m.Instant(l.Zone))), nil
}

func formatTimeTZ(_ Locale, dst []byte, _ Type, v Value) []byte {
	clock, offset := UnpackTimeTZ(v.Int())
	return AppendOffset(appendClock(dst, clock), offset)
}

func sendTimeTZ(dst []byte, _ Type, v Value) []byte {
	clock, offset := UnpackTimeTZ(v.Int())
	dst = binary.BigEndian.AppendUint64(dst, uint64(clock))
	return binary.BigEndian.AppendUint32(dst, uint32(-offset/MicrosPerSecond))
}

func receiveTimeTZ(t Type, raw []byte) (Value, bool) {
	const furthest = 16 * MicrosPerHour
	if len(raw) != int(t.Kind.WireSize()) {
		return Null, false
	}
	clock, offset := binary.BigEndian.Uint64(raw), -int64(int32(binary.BigEndian.Uint32(raw[8:])))*MicrosPerSecond
	return IntValue(PackTimeTZ(int64(clock), offset)), clock <= MicrosPerDay && max(offset, -offset) < furthest
}
