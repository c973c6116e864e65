//go:build linux

package local_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/test/lab"
)

// machineState is all that a cluster could leave behind on this machine, by kind.
type machineState map[string][]string

func run(program string, args ...string) (string, error) {
	return lab.Output(exec.CommandContext(context.Background(), program, args...))
}

func survey(t testing.TB, user *lab.User) machineState {
	state := machineState{}
	for kind, command := range map[string][]string{
		"links": {"ip", "-brief", "address"}, "routes": {"ip", "route", "show", "table", "all"},
		"firewall": {"nft", "--stateless", "list", "ruleset"}, "mounts": {"cat", "/proc/self/mountinfo"},
		"sysctls": {"grep", "-r", "", "/proc/sys/net/ipv4/ip_forward", "/proc/sys/net/ipv4/conf", "/proc/sys/vm/overcommit_memory",
			"/proc/sys/vm/panic_on_oom", "/proc/sys/kernel/panic", "/proc/sys/kernel/panic_on_oops", "/proc/sys/kernel/keys",
			"/proc/sys/kernel/core_pattern", "/proc/sys/kernel/pid_max", "/proc/sys/fs/file-max", "/proc/sys/fs/nr_open"},
	} {
		output, err := run(command[0], command[1:]...)
		lab.Check(t, err)
		state[kind] = strings.Split(output, "\n")
	}
	// The suite has a PID namespace of its own, so these are all the processes that it has caused.
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if commandLine, _ := os.ReadFile(process + "/cmdline"); len(commandLine) > 0 {
			state["processes"] = append(state["processes"], process+" "+string(commandLine))
		}
		namespaces, _ := filepath.Glob(process + "/ns/*")
		for _, link := range namespaces {
			if namespace, err := os.Readlink(link); err == nil {
				state["namespaces"] = append(state["namespaces"], namespace)
			}
		}
	}
	// Other programs on this machine make cgroups too.
	state["cgroups"] = foldersIn("/sys/fs/cgroup", func(name string) bool { return strings.Contains(name, "slipway") || strings.Contains(name, "kubepods") })
	state["folders"] = foldersIn(filepath.Dir(user.ByProvider["local"]), func(name string) bool { return name == filepath.Base(user.ByProvider["local"]) })
	for kind, items := range state {
		slices.Sort(items)
		state[kind] = slices.Compact(items)
	}
	return state
}

func foldersIn(root string, chosen func(name string) bool) (found []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && chosen(entry.Name()) {
			found = append(found, path)
			return fs.SkipDir
		}
		return nil
	})
	return found
}

// assertAsBefore looks once: when a delete has returned, nothing may still be on its way out.
func assertAsBefore(t testing.TB, user *lab.User, before machineState) {
	t.Helper()
	if diff := cmp.Diff(before, survey(t, user)); diff != "" {
		t.Errorf("the machine is not as it was (-before +after):\n%s", diff)
	}
}

// assertSurveySees shows that the comparison can fail, for each kind of thing that a cluster has.
func assertSurveySees(t *testing.T, before, during machineState) {
	t.Helper()
	for _, kind := range []string{"links", "routes", "mounts", "processes", "namespaces", "cgroups", "folders"} {
		if len(during[kind]) <= len(before[kind]) {
			t.Errorf("the survey does not see a running cluster's %s", kind)
		}
	}
	if diff := cmp.Diff(before["firewall"], during["firewall"]); diff != "" {
		t.Errorf("a running cluster changed this machine's firewall:\n%s", diff)
	}
}
