// Package sqlerr is the error that reaches a client: a SQLSTATE, a message and a place in the query.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
)

// Pos is a byte offset into the query text, counted from 1. Zero means no particular place.
type Pos int

// Error is a failure that a client can act on.
type Error struct {
	Code    Code
	Message string
	Hint    string
	Pos     Pos
	// These are set for a key that is violated. Detail shows its values.
	Detail, Table, Constraint string
}

func (e *Error) Error() string { return e.Message }

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported refuses a feature by name.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

// At returns a copy that points at pos, unless the error already has a place.
func (e *Error) At(pos Pos) *Error {
	placed := *e
	if placed.Pos == 0 {
		placed.Pos = pos
	}
	return &placed
}

// WithHint returns a copy that carries advice.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// From gives any error a SQLSTATE. One that has none is an internal error.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) {
		return New(QueryCanceled, "canceling statement due to user request")
	}
	return New(InternalError, "%v", err)
}

// In returns err with its place in front of its message, and its code and hint kept.
func In(err error, format string, args ...any) *Error {
	placed := *From(err)
	placed.Message = fmt.Sprintf(format, args...) + ": " + placed.Message
	return &placed
}
