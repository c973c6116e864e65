package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/vishvananda/netlink"
)

// stageVariable tells the test binary how far into its namespaces it is.
const stageVariable = "SLIPWAY_LAB_STAGE"

// Resolver is the only name server of an isolated suite. It is on loopback, as systemd-resolved's is.
const Resolver = "127.0.0.53"

// Isolate runs the test binary again in network, mount and PID namespaces of its
// own, and returns only there. So a suite reaches nothing outside, sees every
// process that it has started, and takes them all with it. It needs root.
func Isolate() error {
	if strings.Contains(filepath.Base(os.Args[0]), "slipway") {
		return nil // This is the command, its kubectl plugin, or one of its helpers.
	}
	switch os.Getenv(stageVariable) {
	case "":
		if os.Geteuid() != 0 {
			return errors.New("it needs root")
		}
		runtime.LockOSThread() // Pdeathsig goes by the thread.
		suite := again("init")
		suite.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
		if err := suite.Run(); suite.ProcessState == nil {
			return fmt.Errorf("making namespaces: %w", err)
		}
		os.Exit(suite.ProcessState.ExitCode())
	case "init":
		if err := runInit(); err != nil {
			fmt.Fprintln(os.Stderr, "setting up the suite's namespaces:", err)
		}
		os.Exit(1)
	}
	return nil
}

func again(stage string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: os.Args, Env: append(os.Environ(), stageVariable+"="+stage), Stdout: os.Stdout, Stderr: os.Stderr}
}

// runInit sets the namespaces up, and reaps orphans until the suite ends.
func runInit() error {
	resolver, _ := filepath.EvalSymlinks("/etc/resolv.conf") // It may lead into /run.
	err := cmp.Or(
		syscall.Mount("proc", "/proc", "proc", 0, ""),
		syscall.Mount("tmpfs", "/run", "tmpfs", 0, ""), // This machine's systemd would not know these process IDs.
		os.MkdirAll(filepath.Dir(resolver), 0o700),
		os.WriteFile("/run/resolv.conf", []byte("nameserver "+Resolver+"\n"), 0o600),
		netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}))
	if strings.HasPrefix(resolver, "/run/") {
		err = cmp.Or(err, os.WriteFile(resolver, nil, 0o600))
	}
	suite := again("suite")
	if err = cmp.Or(err, syscall.Mount("/run/resolv.conf", resolver, "", syscall.MS_BIND, ""), suite.Start()); err != nil {
		return err
	}
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid == suite.Process.Pid {
			os.Exit(status.ExitStatus())
		}
	}
}
