//go:build linux

package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

const cgroupRoot = "/sys/fs/cgroup"

// hierarchy is one cgroup tree, and this process's place in it.
type hierarchy struct {
	// Controllers is empty for cgroup v2.
	Controllers string
	Mount, Own  string
}

func onlyV2(hierarchies []hierarchy) bool { return hierarchies[0].Mount == cgroupRoot }

func ownHierarchies() (hierarchies []hierarchy, _ error) {
	var root unix.Statfs_t
	if unix.Statfs(cgroupRoot, &root) == nil && root.Type == unix.CGROUP2_SUPER_MAGIC {
		return []hierarchy{{Mount: cgroupRoot}}, nil
	}
	memberships, err := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount := filepath.Join(cgroupRoot, cmp.Or(strings.TrimPrefix(fields[1], "name="), "unified"))
		if _, err := os.Stat(mount + "/cgroup.procs"); err == nil {
			hierarchies = append(hierarchies, hierarchy{Controllers: fields[1], Mount: mount, Own: fields[2]})
		}
	}
	if err == nil && hierarchies == nil {
		err = errors.New("no cgroups are mounted at " + cgroupRoot)
	}
	return hierarchies, err
}

// runsSystemd reports whether systemd owns this machine's cgroups.
func runsSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}

// CheckCgroups says which cgroups hosts would get, or why a kubelet could not run in them.
func CheckCgroups() (string, error) {
	hierarchies, err := ownHierarchies()
	if err != nil {
		return "", err
	}
	version, offered, fix := "v1", "", "mount it under "+cgroupRoot
	for _, h := range hierarchies {
		offered += " " + strings.ReplaceAll(h.Controllers, ",", " ")
	}
	if onlyV2(hierarchies) {
		file := cgroupRoot + "/cgroup.subtree_control"
		if version, fix = "v2", "enable it in "+file; runsSystemd() {
			file, fix = cgroupRoot+"/cgroup.controllers", "boot with it enabled"
		}
		text, err := os.ReadFile(file)
		if offered = string(text); err != nil {
			return "", err
		}
	}
	for _, needed := range []string{"cpu", "cpuset", "memory", "pids"} {
		if !slices.Contains(strings.Fields(offered), needed) {
			return "", fmt.Errorf("the kubelet needs the cgroup controller %s: %s", needed, fix)
		}
	}
	return version, nil
}

// enterCgroups gives a process cgroups of its own, which are put on record before they are made.
func (h Host) enterCgroups(ctx context.Context, hierarchies []hierarchy, pid int) error {
	name := "slipway-" + filepath.Base(string(h))
	if onlyV2(hierarchies) && runsSystemd() {
		if err := h.recordCgroups([]string{cgroupRoot + "/system.slice/" + name + ".scope"}); err != nil {
			return err
		}
		return delegate(ctx, name+".scope", pid)
	}
	// In v1 they go below this process's own, so that its limits hold. In v2 only the root may have both processes and children.
	var cgroups []string
	for _, tree := range hierarchies {
		cgroups = append(cgroups, filepath.Join(tree.Mount, tree.Own, name))
	}
	if err := h.recordCgroups(cgroups); err != nil {
		return err
	}
	for i, cgroup := range cgroups {
		if err := os.Mkdir(cgroup, 0o755); err != nil { //nolint:gosec // The host's own users must read it.
			return err
		}
		if slices.Contains(strings.Split(hierarchies[i].Controllers, ","), "cpuset") {
			if err := errors.Join(inherit(cgroup, "cpuset.cpus"), inherit(cgroup, "cpuset.mems")); err != nil {
				return err
			}
		}
		if err := os.WriteFile(cgroup+"/cgroup.procs", []byte(strconv.Itoa(pid)), 0); err != nil {
			return err
		}
	}
	return nil
}

func inherit(cgroup, setting string) error {
	value, err := os.ReadFile(filepath.Join(filepath.Dir(cgroup), setting))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(cgroup, setting), value, 0)
}

// delegate asks systemd for a scope that it leaves to the host, and forgets once that is empty.
func delegate(ctx context.Context, scope string, pid int) error {
	connection, err := systemd.NewSystemdConnectionContext(ctx)
	if err != nil {
		return fmt.Errorf("calling systemd: %w", err)
	}
	defer connection.Close()
	result := make(chan string, 1)
	_, err = connection.StartTransientUnitContext(ctx, scope, "fail", []systemd.Property{
		systemd.PropDescription("Slipway host"), systemd.PropSlice("system.slice"), systemd.PropPids(uint32(pid)), //nolint:gosec // Process IDs fit.
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "TasksMax", Value: dbus.MakeVariant(^uint64(0))},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
		{Name: "KillSignal", Value: dbus.MakeVariant(int32(haltSignal))},
	}, result)
	if err != nil {
		return err
	}
	select {
	case outcome := <-result:
		if outcome != "done" {
			return fmt.Errorf("systemd's start of %s: %s", scope, outcome)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// haltSignal is SIGRTMIN+3. A systemd shuts down on that, and not on SIGTERM.
const haltSignal = 37

func (h Host) recordCgroups(cgroups []string) error {
	text, err := json.Marshal(cgroups)
	return cmp.Or(err, renameio.WriteFile(h.path(cgroupsFile), text, 0o600, renameio.WithTempDir(string(h))))
}

func (h Host) cgroups() (cgroups []string, _ error) {
	text, err := os.ReadFile(h.path(cgroupsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &cgroups)
	return cgroups, err
}

// descendants lists the cgroups and all below them, parents first.
func descendants(cgroups []string) (all []string) {
	for _, cgroup := range cgroups {
		// One that vanishes meanwhile needs no listing.
		_ = filepath.WalkDir(cgroup, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				all = append(all, path)
			}
			return nil
		})
	}
	return all
}

// keepThawed lets processes die that runc had frozen for a moment: in v1, a frozen process outlasts SIGKILL.
func keepThawed(ctx context.Context, cgroups []string) {
	freezers := slices.DeleteFunc(slices.Clone(cgroups), func(cgroup string) bool { return !strings.HasPrefix(cgroup, cgroupRoot+"/freezer/") })
	wait.UntilWithContext(ctx, func(context.Context) {
		for _, cgroup := range descendants(freezers) {
			_ = os.WriteFile(cgroup+"/freezer.state", []byte("THAWED"), 0) // One that is gone holds nothing.
		}
	}, 100*time.Millisecond)
}

func removeCgroups(ctx context.Context, cgroups []string) error {
	var busy error
	// The kernel takes a moment to see that a cgroup is empty.
	err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		busy = nil
		for _, cgroup := range slices.Backward(descendants(cgroups)) {
			if err := os.Remove(cgroup); !errors.Is(err, fs.ErrNotExist) {
				busy = cmp.Or(busy, err)
			}
		}
		return busy == nil, nil
	})
	return cmp.Or(busy, err)
}
