// Package image builds and keeps what local nodes boot from and SSH hosts are sent: a Debian root
// file system, each Kubernetes release's binaries and container images, and the controllers' own image.
package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

// Cache is a folder of node images. Running hosts read from it, so nothing that is complete in it ever changes.
type Cache string

// baseName changes with what a base holds, so that hosts on an older one keep theirs.
const baseName = "debian-1"

const releasePrefix, partialSuffix = "kubernetes-", ".partial"

func (c Cache) base() string { return filepath.Join(string(c), baseName) }

func (c Cache) release(version v1alpha1.Version) string {
	return filepath.Join(string(c), releasePrefix+string(version))
}

// Store returns the container images of all releases.
func (c Cache) Store() Store { return Store(filepath.Join(string(c), "images")) }

// Layers returns the root file systems of a node, the top one first. With no version it is bare Debian.
func (c Cache) Layers(version v1alpha1.Version) []string {
	if version == "" {
		return []string{c.base()}
	}
	if c.HasRuntime(version) {
		return []string{c.release(version), c.runtime(version), c.base()}
	}
	return []string{c.release(version), c.base()}
}

// Has reports whether nodes of a release can boot.
func (c Cache) Has(version v1alpha1.Version) bool {
	return exists(c.base()) && (version == "" || exists(c.release(version)) && (c.HasRuntime(version) || versions.Of(version).RunsOnOldRuntime))
}

// DefaultVersion is the default release, unless the cache has only others. Then it is the newest of those, which needs no network.
func (c Cache) DefaultVersion() v1alpha1.Version {
	var cached []v1alpha1.Version
	entries, _ := os.ReadDir(string(c)) // A cache that cannot be read has none.
	for _, entry := range entries {
		if version, isRelease := strings.CutPrefix(entry.Name(), releasePrefix); isRelease && !strings.HasSuffix(version, partialSuffix) && c.Has(v1alpha1.Version(version)) {
			cached = append(cached, v1alpha1.Version(version))
		}
	}
	if cached == nil || slices.Contains(cached, versions.Default()) {
		return versions.Default()
	}
	return slices.MaxFunc(cached, v1alpha1.Version.Compare)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Progress is how far a build has come. Total is zero for a step of unknown size.
type Progress struct {
	Step        string
	Done, Total int64
}

func (p Progress) String() string {
	if p.Total == 0 {
		return p.Step
	}
	return fmt.Sprintf("%s, %d%%", p.Step, p.Done*10/p.Total*10) // In tens, since each change is a write of a status.
}

// Build is a request for the node image of a release.
type Build struct {
	Version v1alpha1.Version
	// From has the folders that hold the binaries. With none, the release is downloaded.
	From   []string
	Report func(Progress)
}

// Build makes what the cache lacks of a release. Builds take turns, and one that is cut short leaves nothing in use.
func (c Cache) Build(ctx context.Context, build Build) error {
	err := c.build(ctx, build)
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("%w: free some space, or set SLIPWAY_CACHE to a folder on another disk", err)
	}
	return err
}

func (c Cache) build(ctx context.Context, build Build) error {
	var source releaseSource = newDownload(build)
	if build.From != nil {
		onDisk, err := findBinaries(ctx, build, c.base())
		if err != nil {
			return err
		}
		source = onDisk
	}
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return err
	}
	turn := flock.New(filepath.Join(string(c), "build.lock"))
	if mine, _ := turn.TryLock(); !mine { // An error comes up again below.
		build.Report(Progress{Step: "waiting for another build"})
	}
	if _, err := turn.TryLockContext(ctx, time.Second/4); err != nil {
		return err
	}
	defer turn.Close()

	below := func() error {
		if err := c.addRuntime(ctx, build); err != nil {
			return err
		}
		return complete(c.base(), func(root string) error { return c.buildBase(ctx, root, build.Report) })
	}
	if build.Version == "" || exists(c.release(build.Version)) {
		return below()
	}
	// The binaries come first, since they are the quickest to say that the release is out of reach.
	return complete(c.release(build.Version), func(root string) error {
		if err := addBinaries(ctx, source, root); err != nil {
			return err
		}
		if err := below(); err != nil {
			return err
		}
		return c.addImages(ctx, source, root, build)
	})
}

// complete fills a folder under another name, unless it exists, and then gives it its own.
func complete(dir string, fill func(dir string) error) error {
	if exists(dir) {
		return nil
	}
	partial := dir + partialSuffix
	defer os.RemoveAll(partial)
	if err := cmp.Or(os.RemoveAll(partial), mkdirForAll(partial)); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		return err
	}
	syscall.Sync() // A power cut must not leave a complete name on incomplete files.
	return os.Rename(partial, dir)
}

// mkdirForAll makes a folder of a node's file system, which its users must read whatever the umask is here.
func mkdirForAll(dir string) error {
	return cmp.Or(os.Mkdir(dir, 0o700), os.Chmod(dir, 0o755)) //nolint:gosec // The cache's own folder keeps this machine's users out.
}
