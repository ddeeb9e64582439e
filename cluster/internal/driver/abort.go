package driver

import (
	"context"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file stops queries from outside the goroutines that own them.

// Abort stops all of a query's work at once, even if nobody is reading it. Its reader then gets cause.
// Any goroutine may call it.
func (r *Result) Abort(cause error) {
	if r.driver != nil {
		r.driver.step(func() { r.abort(cause) })
	}
}

// abort needs the lock. The statement ends at once, since its session may be stuck behind a client that does not read.
func (r *Result) abort(cause error) {
	if r.driver.active[r.id] == r && r.aborted.CompareAndSwap(nil, &cause) {
		r.driver.scheduler.Cancel(r.id, cause)
		r.driver.aborted = append(r.driver.aborted, r)
	}
}

func (r *Result) abortCause() error {
	if cause := r.aborted.Load(); cause != nil {
		return *cause
	}
	return nil
}

// Cancel stops a statement, if it has not ended and the viewer sees it.
func (d *Driver) Cancel(viewer history.Viewer, id int64) {
	cause := sqlerr.From(context.Canceled)
	d.step(func() {
		record := d.open[id]
		if record == nil || record.statement.HasEnded() || viewer.View(&record.statement) == nil {
			return
		}
		if record.isAttended.Load() && record.sender.Interrupt != nil {
			record.sender.Interrupt(cause)
		}
		for _, r := range d.active {
			if r.record == record {
				r.abort(cause)
			}
		}
	})
}

// CancelCursors stops those of an idle session's queries that have tasks running.
func (d *Driver) CancelCursors(session int32, cause error) {
	d.step(func() {
		for id, r := range d.active {
			if r.record.sender.Session == session && d.scheduler.IsBusy(id) {
				r.abort(cause)
			}
		}
	})
}

// ErrTimeout ends a statement that has taken too long.
var ErrTimeout = sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to statement timeout")

// timeOutCursors applies the statement timeout to the work that goes on behind a cursor between two statements.
// It needs the lock.
func (d *Driver) timeOutCursors() {
	for id, r := range d.active {
		unread := r.unreadSince.Load()
		isLate := r.options.Timeout > 0 && unread != 0 &&
			time.Since(d.started)-time.Duration(unread) > r.options.Timeout
		if isLate && d.scheduler.IsBusy(id) {
			r.abort(ErrTimeout)
		}
	}
}
