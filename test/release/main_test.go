//go:build linux

// Package release_test holds this source to the promises of the latest release: what
// that stored opens whole, no machine is replaced, and what was written for it still runs.
package release_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/test/lab"
)

// commit is the latest release.
const commit = "c5dcf87e74f7e81c948d35ea8aa9fe64dc645160"

var (
	errNoHistory = errors.New("the release is not in this git history, as in a shallow clone or a source archive")

	releaseDir            string
	notBuilt, notIsolated error
)

func TestMain(m *testing.M) {
	// The build comes first, since it may have to download modules.
	if !strings.Contains(filepath.Base(os.Args[0]), "slipway") {
		releaseDir, notBuilt = buildRelease(context.Background())
	}
	notIsolated = lab.Isolate()
	lab.Main(m)
}

// buildRelease returns a folder with the release's source, and its binary as slipway. The folder is kept for the next run.
func buildRelease(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	tools := cmp.Or(os.Getenv("SLIPWAY_TOOLS"), filepath.Join(cache, "slipway-tools"))
	dir := filepath.Join(tools, "release-"+commit)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	archive, err := lab.Output(exec.CommandContext(ctx, "git", "-C", "../..", "archive", "--format=zip", commit))
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoHistory, err)
	}
	source, err := zip.NewReader(bytes.NewReader([]byte(archive)), int64(len(archive)))
	if err = errors.Join(err, os.MkdirAll(tools, 0o700)); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(tools, "release-partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := os.CopyFS(partial, source); err != nil {
		return "", err
	}
	if _, err := lab.Output(exec.CommandContext(ctx, "go", "build", "-C", partial, "-buildvcs=false", "-o", "slipway", "./cmd/slipway")); err != nil {
		return "", err
	}
	// Of two binaries with no version, the one with the later time takes over the plane.
	if err := os.Chtimes(filepath.Join(partial, "slipway"), time.Time{}, time.Unix(1, 0)); err != nil {
		return "", err
	}
	if err := os.Rename(partial, dir); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return dir, nil
}

// inRelease returns the path of one of the release's files.
func inRelease(t *testing.T, name string) string {
	t.Helper()
	if errors.Is(notBuilt, errNoHistory) {
		lab.Missing(t, "%v", notBuilt)
	}
	lab.Check(t, notBuilt)
	return filepath.Join(releaseDir, name)
}

// users returns one user twice: with the release, and with this source.
func users(t *testing.T, env ...string) (then, now *lab.User) {
	binary := inRelease(t, "slipway")
	now = lab.NewUser(t)
	now.Env = env
	then = now.For(t)
	then.Binary = binary
	return then, now
}
