package console

import (
	"errors"
	"fmt"
)

// The exit codes.
const (
	ExitFailed     = 1
	ExitBadInput   = 2
	ExitInProgress = 3
	ExitChanges    = 4
)

type exitError struct {
	error
	code int
}

// WithExit gives an error another exit code than ExitFailed. Nil stays nil.
func WithExit(err error, code int) error {
	if err == nil {
		return nil
	}
	return exitError{err, code}
}

// BadInput marks an error as the fault of a flag or a file.
func BadInput(err error) error { return WithExit(err, ExitBadInput) }

// BadInputf is BadInput for a new error.
func BadInputf(format string, args ...any) error { return BadInput(fmt.Errorf(format, args...)) }

// Failure is the error of a command that ran. All others are about usage.
type Failure struct{ error }

// ExitCode returns the code that the command exits with.
func (f Failure) ExitCode() int {
	if exit, ok := errors.AsType[exitError](f.error); ok {
		return exit.code
	}
	return ExitFailed
}
