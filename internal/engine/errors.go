package engine

import (
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// Error is a provider's error, with its class and what the user can do.
type Error struct {
	Class v1alpha1.ProblemClass
	Err   error
	// Fix replaces the class's usual advice.
	Fix string
	// Zonal is true if the same call may succeed in another failure domain.
	Zonal bool
}

// Errorf returns an error of a class.
func Errorf(class v1alpha1.ProblemClass, format string, args ...any) *Error {
	return &Error{Class: class, Err: fmt.Errorf(format, args...)}
}

// WithFix sets the advice.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// ClassOf returns the class of err. Whatever a provider did not classify, such
// as a timeout or a dropped connection, is unknown.
func ClassOf(err error) v1alpha1.ProblemClass {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.Class
	}
	return v1alpha1.Unknown
}

// refusals are the classes that a provider gives only to a call which has left nothing behind.
var refusals = []v1alpha1.ProblemClass{
	v1alpha1.Denied, v1alpha1.CredentialsInvalid, v1alpha1.Quota, v1alpha1.Throttled,
	v1alpha1.Invalid, v1alpha1.NotFound, v1alpha1.InUse, v1alpha1.Pending, v1alpha1.Lost,
}

// IsRefusal reports whether err proves that a call had no effect.
func IsRefusal(err error) bool { return slices.Contains(refusals, ClassOf(err)) }

// FixFor returns what the user can do about err.
func FixFor(err error) string {
	if classified, ok := errors.AsType[*Error](err); ok && classified.Fix != "" {
		return classified.Fix
	}
	return usualFix[ClassOf(err)]
}

var usualFix = map[v1alpha1.ProblemClass]string{
	v1alpha1.NotFound:           "correct the name in the spec, or create what it names.",
	v1alpha1.Denied:             "grant that permission.",
	v1alpha1.CredentialsInvalid: "renew the credentials.",
	v1alpha1.Quota:              "raise the quota, or free some of it.",
	v1alpha1.Invalid:            "correct the spec.",
	v1alpha1.Lost:               "it cannot be made again, so delete what it was made for.",
}
