package sqlerr

import (
	"log/slog"
	"runtime/debug"
)

// Recover is deferred to turn a panic into *err, so that a bug fails one query and not the process.
// A panic with an *Error is how deep tree walks report bad SQL, and is passed on as it is.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		slog.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
		*err = New(InternalError, "internal error: %v", cause)
	}
}
