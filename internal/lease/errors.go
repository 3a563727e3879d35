package lease

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/snowflake/snowflake/store"
)

// The kinds of failure. Package snowflake exports and documents them.
var (
	ErrClosed         = errors.New("the generator is closed")
	ErrClockBackward  = errors.New("the clock is behind")
	ErrNodeInUse      = errors.New("the node is in use")
	ErrNoFreeNode     = errors.New("no node is free")
	ErrLeaseExpired   = errors.New("the node's window has run out")
	ErrLayoutMismatch = errors.New("the store belongs to another layout")
	ErrEpochExhausted = errors.New("the layout has run out of time")
	ErrInvalidOption  = errors.New("an option is invalid")

	errUnreadable = errors.New("a record cannot be read")
	// errOutrun is a conflict with another holder: nothing is wrong with the store.
	errOutrun = errors.New("another holder wrote first")
)

// Errorf returns an error that matches kind, and says only what its format says.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Errorf(format, args...)}
}

type kindError struct{ kind, cause error }

func (e *kindError) Error() string   { return e.cause.Error() }
func (e *kindError) Unwrap() []error { return []error{e.kind, e.cause} }

// Stamp shows a time in an error, a record or a report.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Rounded shows a duration in an error.
func Rounded(d time.Duration) time.Duration {
	if d.Abs() < time.Millisecond {
		return d
	}
	return d.Round(time.Millisecond)
}

func nameOf(s store.Store) string {
	if named, ok := s.(fmt.Stringer); ok {
		return named.String()
	}
	return "the store"
}

func storeError(s store.Store, verb string, err error) error {
	if strings.Contains(err.Error(), nameOf(s)) {
		return err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, nameOf(s), err)
}
