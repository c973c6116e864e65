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

// constructor is nil, since hosts are made of Linux namespaces.
func constructor() func(folders.Folders) provider.Provider { return nil }

// RunHelperIfCalled does nothing, since no helper is ever started.
func RunHelperIfCalled() {}

// Checks says that this is not Linux.
func Checks(folders.Folders) []provider.Check {
	return []provider.Check{{Name: "system", Err: errNotLinux}}
}

// Room has nothing to say, since no machine runs here.
func Room(folders.Folders, int) error { return nil }

// HasImage is always false.
func HasImage(folders.Folders, v1alpha1.Version) bool { return false }

// BuildImage always fails.
func BuildImage(context.Context, folders.Folders, v1alpha1.Version, []string, provider.Reporter) error {
	return errNotLinux
}
