//go:build !linux

package local

import (
	"context"
	"errors"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
)

var errNotLinux = errors.New("the local provider needs Linux: try --provider sim, which runs anywhere")

// Register adds nothing, since hosts are made of Linux namespaces.
func Register(provider.Registry, folders.Folders) {}

// RunHelperIfCalled does nothing, since no helper is ever started.
func RunHelperIfCalled() {}

// Checks says that this is not Linux.
func Checks(folders.Folders) []Check { return []Check{{Name: "system", Err: errNotLinux}} }

// HasImage is always false.
func HasImage(folders.Folders, v1alpha1.Version) bool { return false }

// BuildImage always fails.
func BuildImage(context.Context, folders.Folders, v1alpha1.Version, []string, Reporter) error {
	return errNotLinux
}
