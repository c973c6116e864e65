package provider

import (
	"errors"
	"fmt"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/folders"
)

// Examination is what a provider's doctor is given.
type Examination struct {
	Folders folders.Folders
	// Version is the release that a new cluster gets.
	Version v1alpha1.Version
	// Credentials returns the cluster that the flags describe, as far as they do, and its credentials.
	Credentials func() (*v1alpha1.Cluster, Credentials, error)
}

// Report is what a doctor found.
type Report struct {
	Checks []Check
	// Document, such as a policy, is the command's data if it is set. Caption introduces it.
	Caption, Document string
}

// Check is one thing that a provider needs.
type Check struct {
	Name, Found string
	// Err says what is wrong, and how to mend it.
	Err error
	// Advice is true if a small cluster works even with the error.
	Advice bool
	// Skipped is true if it could not be made. Found then says why.
	Skipped bool
}

// WithFix adds a provider's advice to its error, for a command to print.
func WithFix(err error) error {
	if _, classified := errors.AsType[*engine.Error](err); classified && engine.FixFor(err) != "" {
		return fmt.Errorf("%w: %s", err, engine.FixFor(err))
	}
	return err
}
