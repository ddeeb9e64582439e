package function

import (
	"time"

	"github.com/zarrowdb/zarrow/internal/types"
)

func init() {
	const timetz = types.TimeTZ
	defineCast(timetz, types.Time, func(r *row) (types.Value, error) {
		clock, _ := types.UnpackTimeTZ(r.int(0))
		return intOf(clock)
	})
	defineCast(types.Time, timetz, func(r *row) (types.Value, error) {
		return intOf(types.PackTimeTZ(r.int(0), offsetNow(r.locale.Zone)))
	})
	defineCast(types.Timestamptz, timetz, func(r *row) (types.Value, error) {
		_, offset := r.locale.At(r.int(0))
		v := types.IntValue(types.PackTimeTZ(clockOf(r.int(0)+offset), offset))
		v.Null = r.infiniteSign(0) != 0
		return v, nil
	})

	moved := func(direction int64) binder {
		return strict(func(r *row) (types.Value, error) {
			clock, offset := types.UnpackTimeTZ(r.int(0))
			return intOf(types.PackTimeTZ(clockOf(clock+direction*r.span(1).Micros), offset))
		})
	}
	define("+", of(timetz, interval), timetz, CannotFail, moved(1))
	define("+", of(interval, timetz), timetz, CannotFail, swapped(moved(1)))
	define("-", of(timetz, interval), timetz, CannotFail, moved(-1))

	onDate := binary(func(days int32, packed int64) (int64, error) {
		clock, offset := types.UnpackTimeTZ(packed)
		return int64(days)*types.MicrosPerDay + clock - offset, nil
	})
	define("+", of(date, timetz), types.Timestamptz, CannotFail, onDate)
	define("+", of(timetz, date), types.Timestamptz, CannotFail, swapped(onDate))
	define("timestamptz", of(date, timetz), types.Timestamptz, 0, onDate)
	define("timestamptz", of(date, types.Time), types.Timestamptz, 0, strict(func(r *row) (types.Value, error) {
		return intOf(r.locale.Instant(r.int(0)*types.MicrosPerDay + r.int(1)))
	}))

	for _, k := range of(text, interval) {
		define("timezone", of(k, timetz), timetz, 0, inNamedZone(func(zone types.Zone, packed int64) int64 {
			clock, offset := types.UnpackTimeTZ(packed)
			return types.PackTimeTZ(clockOf(clock-offset+offsetNow(zone)), offsetNow(zone))
		}))
	}
}

// offsetNow serves for a time that has no date.
func offsetNow(zone types.Zone) int64 {
	_, offset := zone.At(time.Now().UnixMicro())
	return offset
}
