// Package meter lets code that works on values, far below any context, notice that its query has been cancelled,
// and reserve the buffers that it fills.
package meter

import (
	"errors"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Meter serves one operator, and belongs to one goroutine.
type Meter struct {
	cancelled func() error
	reserve   func(bytes int64) error
	// work counts the units since the last look at cancelled.
	work int
	// needed is the sum of the accounts.
	needed, reserved int64
}

// New returns a meter that tells reserve how many bytes it needs in all.
func New(cancelled func() error, reserve func(bytes int64) error) *Meter {
	return &Meter{cancelled: cancelled, reserve: reserve}
}

// Cancelled returns why the work must stop, or nil.
func (m *Meter) Cancelled() error { return m.cancelled() }

// Units of work, of which one is about the handling of a byte.
const (
	// PollEvery is how many pass between two looks at whether the query has been cancelled.
	PollEvery = 64 << 10
	// CostlyRow stands for a row whose cost is not known.
	CostlyRow = PollEvery / 16
)

// ErrBatchTooLarge asks for the same rows again, in smaller batches.
var ErrBatchTooLarge = errors.New("the batch is too large")

// Account is the use that one kernel or buffer makes of a meter. A nil Account allows everything.
type Account struct {
	meter *Meter
	// batchLimit, if positive, is the most bytes for a batch of several rows.
	batchLimit int64
	held       int64
}

// Account opens an account. With a positive batchLimit, its holder must deal with ErrBatchTooLarge.
func (m *Meter) Account(batchLimit int64) *Account { return &Account{meter: m, batchLimit: batchLimit} }

// Work counts some units. It panics with a *sqlerr.Error if the query has been cancelled.
func (a *Account) Work(units int) {
	if a == nil {
		return
	}
	a.meter.work += units
	if a.meter.work >= PollEvery {
		a.meter.poll()
	}
}

func (m *Meter) poll() {
	m.work = 0
	if err := m.cancelled(); err != nil {
		panic(sqlerr.From(err))
	}
}

// Admit returns ErrBatchTooLarge if rows that take so many bytes should be handled fewer at a time.
func (a *Account) Admit(bytes int64, rows int) error {
	if a != nil && rows > 1 && a.batchLimit > 0 && bytes > a.batchLimit {
		return ErrBatchTooLarge
	}
	return nil
}

// Hold reserves at least so many bytes for as long as the meter lives, since buffers are kept from batch to batch.
func (a *Account) Hold(bytes int64) error {
	if a == nil || bytes <= a.held {
		return nil
	}
	const step = 256 << 10 // An operator that needs less reserves nothing.
	m := a.meter
	needed := m.needed + bytes - a.held
	if needed > m.reserved+step {
		if err := m.reserve(needed); err != nil {
			return err
		}
		m.reserved = needed
	}
	m.needed, a.held = needed, bytes
	return nil
}
