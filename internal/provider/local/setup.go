//go:build linux

package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/host"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider"
)

// Checks looks at what the provider needs of this machine.
func Checks(in folders.Folders) []provider.Check {
	root := provider.Check{Name: "root", Found: "yes"}
	if os.Geteuid() != 0 {
		root.Err = errors.New("the local provider needs root: " + strings.TrimSuffix(rootFix, "."))
	}
	cgroups, disk := provider.Check{Name: "cgroups"}, provider.Check{Name: "disk"}
	cgroups.Found, cgroups.Err = host.CheckCgroups()
	disk.Found, disk.Err = checkSpace(in.ByProvider[providerName], "SLIPWAY_LOCAL_DIR")
	// An overlay cannot sit on another, and on btrfs the kubelet looks for a device that a host does not have.
	if kind := uint32(diskOf(in.ByProvider[providerName]).Type); kind == unix.OVERLAYFS_SUPER_MAGIC || kind == unix.BTRFS_SUPER_MAGIC { //nolint:gosec // A magic number has 32 bits.
		disk.Err = fmt.Errorf("%s is on overlayfs or btrfs, where nodes cannot run: set SLIPWAY_LOCAL_DIR to a folder on ext4 or XFS", in.ByProvider[providerName])
	}
	return []provider.Check{root, cgroups, disk, {Name: "image tools", Found: "present", Err: image.Cache(in.Cache).CheckTools()}, checkInotify()}
}

// diskOf describes the file system that a folder is on, or would be.
func diskOf(dir string) (disk unix.Statfs_t) {
	for unix.Statfs(dir, &disk) != nil && dir != "/" {
		dir = filepath.Dir(dir)
	}
	return disk
}

func checkSpace(dir, variable string) (string, error) {
	const needed = 2 << 30
	disk := diskOf(dir)
	free := disk.Bavail * uint64(disk.Bsize) //nolint:gosec // A block size is positive.
	if free < needed {
		return "", fmt.Errorf("the disk of %s is nearly full, with %d MiB free: free %d GiB, or set %s to a folder on another disk", dir, free>>20, needed>>30, variable)
	}
	return fmt.Sprintf("%d GiB free for %s", free>>30, dir), nil
}

// Inotify instances are the one kernel limit that all hosts draw on together.
const inotifyPerHost, comfortableInotify = 24, 512

func inotifyLimit() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_instances") // Unreadable counts as none.
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return limit
}

func checkInotify() provider.Check {
	limit := inotifyLimit()
	check := provider.Check{Name: "inotify instances", Found: strconv.Itoa(limit), Advice: true}
	if limit < comfortableInotify {
		check.Err = fmt.Errorf("%d is enough for about %d machines: for more, sysctl fs.inotify.max_user_instances=%d", limit, limit/inotifyPerHost, comfortableInotify)
	}
	return check
}

// Room says if the hosts of all clusters, with some more, would come near the limit of inotify instances.
func Room(in folders.Folders, more int) error {
	entries, _ := os.ReadDir(in.ByProvider[providerName]) // With no folder, there are no hosts.
	hosts, limit := more, inotifyLimit()
	for _, entry := range entries {
		if parts := folderName.FindStringSubmatch(entry.Name()); parts != nil && parts[2] == hostType {
			hosts++
		}
	}
	// This machine's own programs need a share too.
	if needed := (hosts + 1) * inotifyPerHost; more > 0 && needed > limit {
		return fmt.Errorf("%d machines may use up this machine's %d inotify instances, and kubelets then fail with \"too many open files\": sysctl fs.inotify.max_user_instances=%d",
			hosts, limit, max(2*needed, comfortableInotify))
	}
	return nil
}

// HasImage reports whether nodes of a release can boot with no download.
func HasImage(in folders.Folders, version v1alpha1.Version) bool {
	return image.Cache(in.Cache).Has(version)
}

// BuildImage builds the node image of a release: from the binaries in some folders, or with none by download.
func BuildImage(ctx context.Context, in folders.Folders, version v1alpha1.Version, from []string, report provider.Reporter) error {
	if os.Geteuid() != 0 {
		return errors.New("building a node image needs root")
	}
	if _, err := checkSpace(in.Cache, "SLIPWAY_CACHE"); err != nil && !HasImage(in, version) {
		return err
	}
	return image.Cache(in.Cache).Build(ctx, image.Build{Version: version, From: from, Report: func(p image.Progress) { report(p.Step, p.Done, p.Total) }})
}
