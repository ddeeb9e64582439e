package logical

import "github.com/zarrowdb/zarrow/internal/sqlerr"

// Budget counts the memory that planning one statement takes, and stops the planning once the statement
// has been cancelled or the memory is refused. A nil Budget allows everything.
type Budget struct {
	// Cancelled returns why planning must stop, or nil.
	Cancelled func() error
	// Reserve is told how many bytes planning needs in all.
	Reserve func(bytes int64) error

	spent, reserved int64
}

// About what the parts of a plan take, with the copies that rules and stages make of them.
const (
	BytesPerExpression = 256
	BytesPerColumn     = 256
	BytesPerOperator   = 1024
)

// Spend counts more bytes. It panics with a *sqlerr.Error if planning must stop.
func (b *Budget) Spend(bytes int) {
	if b == nil {
		return
	}
	const step = 256 << 10 // A small statement reserves nothing.
	err := b.Cancelled()
	b.spent += int64(bytes)
	if err == nil && b.spent > b.reserved+step {
		b.reserved = b.spent
		err = b.Reserve(b.reserved)
	}
	if err != nil {
		panic(sqlerr.From(err))
	}
}
