//go:build linux

// Package host runs isolated hosts on this Linux machine. Each has its own
// network, mount, UTS, IPC, PID and cgroup namespaces, and systemd as its first
// process, so it takes user data as a cloud's machine does.
//
// A host shares the kernel and runs as root. It is kept from changing the
// machine by accident; it is no defence against one that means to.
package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"slipway.dev/slipway/internal/process"
)

// Host is the folder that holds what is known of a running host. The caller makes and removes it.
type Host string

// Spec is what a host boots from.
type Spec struct {
	Name string
	Disk Disk
	// Shared has folders of this machine, by the path at which the host sees them.
	Shared map[string]string
	// Connect gives the host its network, before anything runs in it. The path is that of its network namespace.
	Connect func(namespace string) error
}

// The files of a host's folder.
const (
	bootedFile  = "booted"
	cgroupsFile = "cgroups.json"
	initLogFile = "init.log"
)

func (h Host) path(name string) string { return filepath.Join(string(h), name) }

// State is whether a host runs.
type State int

// The states of a host.
const (
	// Off hosts have not booted since this machine did.
	Off State = iota
	Running
	// Dead hosts have booted, and their first process has ended.
	Dead
)

// State looks at the host.
func (h Host) State() (State, error) {
	bootID, err := os.ReadFile(h.path(bootedFile))
	if errors.Is(err, os.ErrNotExist) || err == nil && string(bootID) != process.BootID() {
		return Off, nil
	} else if err != nil {
		return Off, err
	}
	pid, err := process.Find(string(h))
	if pid == 0 {
		return Dead, err
	}
	return Running, nil
}

// Boot starts a host that is off. It outlives this process.
func (h Host) Boot(ctx context.Context, spec Spec) error {
	if err := h.Destroy(ctx); err != nil { // An earlier boot may have been cut short.
		return err
	}
	hierarchies, err := ownHierarchies()
	if err != nil {
		return err
	}
	settings := initSettings{Name: spec.Name, Disk: spec.Disk, Shared: spec.Shared, Hierarchies: hierarchies, Booted: h.path(bootedFile)}
	err = initProgram.Start(ctx, settings, process.Options{
		Dir: string(h), Log: h.path(initLogFile),
		Namespaces: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWPID,
		Prepare: func(pid int) error {
			if err := h.enterCgroups(ctx, hierarchies, pid); err != nil {
				return fmt.Errorf("making its cgroups: %w", err)
			}
			return spec.Connect(fmt.Sprintf("/proc/%d/ns/net", pid))
		},
	})
	if err != nil {
		return fmt.Errorf("booting host %s: %w", spec.Name, err)
	}
	return nil
}

// Run returns what a bash script prints in a running host. It needs util-linux's nsenter.
func (h Host) Run(ctx context.Context, script string) (string, error) {
	pid, err := process.Find(string(h))
	if pid == 0 {
		return "", cmp.Or(err, errors.New("its host does not run"))
	}
	command := exec.CommandContext(ctx, "nsenter", "--target", strconv.Itoa(pid), "--all", "/bin/bash", "-c", script)
	command.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin"}
	output, err := command.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(failure.Stderr))
	}
	return string(output), err
}

// Destroy ends all that runs in the host. Its mounts and namespaces go with its
// last process, and its disk stays.
func (h Host) Destroy(ctx context.Context) error {
	cgroups, err := h.cgroups()
	if err != nil {
		return err
	}
	thawing, stopThawing := context.WithCancel(ctx)
	defer stopThawing()
	go keepThawed(thawing, cgroups)
	if err := process.Kill(ctx, string(h)); err != nil {
		return fmt.Errorf("ending the host's processes: %w", err)
	}
	return removeCgroups(ctx, cgroups)
}

// RunInitIfCalled becomes a host's first process, if this one was started for that. Main must call it first.
func RunInitIfCalled() { initProgram.RunIfCalled() }
