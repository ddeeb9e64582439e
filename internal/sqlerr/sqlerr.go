// Package sqlerr is the error that reaches a client: a SQLSTATE, a message and a place in the query.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
)

// Code is a SQLSTATE.
type Code string

// The SQLSTATEs in use, named as in Appendix A of PostgreSQL's manual.
const (
	ProtocolViolation      Code = "08P01"
	FeatureNotSupported    Code = "0A000"
	CardinalityViolation   Code = "21000"
	NumericOutOfRange      Code = "22003"
	InvalidDatetimeFormat  Code = "22007"
	DatetimeOverflow       Code = "22008"
	SubstringError         Code = "22011"
	DivisionByZero         Code = "22012"
	InvalidLogarithm       Code = "2201E"
	InvalidPower           Code = "2201F"
	InvalidLimit           Code = "2201W"
	InvalidOffset          Code = "2201X"
	InvalidByteSequence    Code = "22021"
	InvalidParameterValue  Code = "22023"
	InvalidEscapeSequence  Code = "22025"
	InvalidText            Code = "22P02"
	InvalidBinary          Code = "22P03"
	InFailedTransaction    Code = "25P02"
	InvalidStatementName   Code = "26000"
	InvalidAuthorization   Code = "28000"
	InvalidPassword        Code = "28P01"
	InvalidCursorName      Code = "34000"
	InvalidCatalogName     Code = "3D000"
	SerializationFailure   Code = "40001"
	InsufficientPrivilege  Code = "42501"
	SyntaxError            Code = "42601"
	AmbiguousColumn        Code = "42702"
	UndefinedColumn        Code = "42703"
	UndefinedObject        Code = "42704"
	DuplicateAlias         Code = "42712"
	GroupingError          Code = "42803"
	DatatypeMismatch       Code = "42804"
	WrongObjectType        Code = "42809"
	CannotCoerce           Code = "42846"
	UndefinedFunction      Code = "42883"
	UndefinedTable         Code = "42P01"
	UndefinedParameter     Code = "42P02"
	DuplicateCursor        Code = "42P03"
	DuplicateStatement     Code = "42P05"
	AmbiguousAlias         Code = "42P09"
	InvalidColumnReference Code = "42P10"
	IndeterminateDatatype  Code = "42P18"
	InsufficientResources  Code = "53000"
	DiskFull               Code = "53100"
	OutOfMemory            Code = "53200"
	ProgramLimitExceeded   Code = "54000"
	StatementTooComplex    Code = "54001"
	CannotChangeParameter  Code = "55P02"
	QueryCanceled          Code = "57014"
	AdminShutdown          Code = "57P01"
	SystemError            Code = "58000"
	IOError                Code = "58030"
	UndefinedFile          Code = "58P01"
	InternalError          Code = "XX000"
	DataCorrupted          Code = "XX001"
)

// Pos is a byte offset into the query text, counted from 1. Zero means no particular place.
type Pos int

// Error is a failure that a client can act on.
type Error struct {
	Code    Code
	Message string
	Hint    string
	Pos     Pos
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
