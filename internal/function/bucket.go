package function

import (
	"cmp"
	"math"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

var errBuckets = sqlerr.New(sqlerr.InvalidWidthBucket,
	"the count must be positive, and the bounds finite and different")

// outerBucket returns the bucket of a value that lies before the first bound or from the last on. It takes the order
// of the bounds, and how the value compares with each.
func outerBucket(direction, toFirst, toLast int, count int64) (bucket int64, isOuter bool) {
	switch {
	case direction*toFirst < 0:
		return 0, true
	case direction*toLast >= 0:
		return count + 1, true
	default:
		return 0, false
	}
}

func floatBucket(r *row) (types.Value, error) {
	x, first, last, count := r.float(0), r.float(1), r.float(2), r.int(3)
	if count <= 0 || math.IsNaN(x) || first-first != 0 || last-last != 0 || first == last {
		return types.Null, errBuckets
	}
	bucket, isOuter := outerBucket(cmp.Compare(last, first), cmp.Compare(x, first), cmp.Compare(x, last), count)
	if !isOuter { // rounded as PostgreSQL rounds it
		bucket = int64(float64(count)*(x-first)/(last-first)) + 1
	}
	return checkedInt(bucket, int4)
}

func numberBucket(r *row) (types.Value, error) {
	x, first, last, count := r.number(0), r.number(1), r.number(2), r.int(3)
	if count <= 0 || x.IsNaN() || !first.IsFinite() || !last.IsFinite() || first.Cmp(last) == 0 {
		return types.Null, errBuckets
	}
	if bucket, isOuter := outerBucket(last.Cmp(first), x.Cmp(first), x.Cmp(last), count); isOuter {
		return checkedInt(bucket, int4)
	}
	scaled, err := x.Plus(first.Neg()).Mul(numeric.New(count, 0))
	if err != nil {
		return types.Null, err
	}
	before, err := scaled.DivWhole(last.Plus(first.Neg()))
	bucket, _ := before.Int64() // It is less than the count.
	return types.IntValue(bucket + 1), err
}
