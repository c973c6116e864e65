//go:build linux

// Package process runs copies of this binary that outlive their parent, and
// finds them again after a crash. A copy does nothing until it is on record,
// so none can be left running that nobody knows of.
package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Program is a part that this binary can play, given its settings.
type Program[Settings any] struct {
	// Name is the process's first argument.
	Name string
	// Main calls ready, or replaces the process, once it has started well.
	Main func(settings Settings, ready func()) error
}

// Options say how a Program is started.
type Options struct {
	// Dir holds the record of the process, and is its working directory.
	Dir string
	// Log is the file that its output is added to.
	Log string
	// Namespaces are the CLONE_NEW flags of those that it gets of its own.
	Namespaces uintptr
	// Prepare, if set, is called while the process exists and still waits.
	Prepare func(pid int) error
}

// statusFD is where a starting process writes why it failed. It is closed once it has started.
const statusFD = 3

// RunIfCalled plays the program and exits, if this process was started for that.
func (p Program[Settings]) RunIfCalled() {
	if os.Args[0] != p.Name {
		return
	}
	syscall.CloseOnExec(statusFD)
	status := os.NewFile(statusFD, "status")
	var settings Settings
	err := json.NewDecoder(os.Stdin).Decode(&settings)
	if err == nil {
		err = p.Main(settings, func() { status.Close() })
	}
	if err != nil {
		fmt.Fprint(status, err)
		fmt.Fprintln(os.Stderr, p.Name+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Start runs the program, and returns once it has started.
func (p Program[Settings]) Start(ctx context.Context, settings Settings, options Options) error {
	log, err := os.OpenFile(options.Log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	status, statusWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer status.Close()
	defer statusWriter.Close()
	command := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{p.Name, options.Dir}, Dir: options.Dir, Env: []string{},
		Stdout: log, Stderr: log, ExtraFiles: []*os.File{statusWriter},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Cloneflags: options.Namespaces},
	}
	input, err := command.StdinPipe()
	if err != nil {
		return err
	}
	defer input.Close()
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	statusWriter.Close()
	go command.Wait() //nolint:errcheck // It is only reaped here: its record tells whether it runs.

	if err := writeRecord(options.Dir, command.Process.Pid); err != nil {
		return err
	}
	if options.Prepare != nil {
		if err := options.Prepare(command.Process.Pid); err != nil {
			return errors.Join(err, Kill(context.WithoutCancel(ctx), options.Dir))
		}
	}
	if err := json.NewEncoder(input).Encode(settings); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { status.Close() })()
	failure, err := io.ReadAll(status)
	if len(failure) > 0 {
		return errors.Join(errors.New(string(failure)), Kill(ctx, options.Dir))
	}
	return err
}

// A record is "PID START-TIME BOOT-ID", which no later process can match.
const recordFile = "process"

func writeRecord(dir string, pid int) error {
	return os.WriteFile(filepath.Join(dir, recordFile), []byte(identify(pid)), 0o600)
}

// identify returns the record of a process, or "" if it has ended.
func identify(pid int) string {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return ""
	}
	// The name, in brackets, may hold anything. These are the fields after it.
	const state, threads, startTime = 0, 17, 19
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	if len(fields) <= startTime || fields[state] == "Z" && fields[threads] == "1" {
		return ""
	}
	return fmt.Sprintf("%d %s %s", pid, fields[startTime], BootID())
}

// BootID changes whenever this machine boots.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without /proc, nothing here works.
	return strings.TrimSpace(string(id))
}

// Find returns the ID of the process that is on record in dir, or 0 if it does not run.
func Find(dir string) (int, error) {
	record, err := os.ReadFile(filepath.Join(dir, recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	first, _, _ := strings.Cut(string(record), " ")
	if pid, err := strconv.Atoi(first); err == nil && identify(pid) == string(record) {
		return pid, nil
	}
	return 0, nil
}

// Kill ends the process that is on record in dir, and waits until it is gone.
func Kill(ctx context.Context, dir string) error {
	pid, err := Find(dir)
	if pid == 0 {
		return err
	}
	handle, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer handle.Release() //nolint:errcheck // Nothing depends on it.

	// The handle is taken before the record is checked again, so it cannot be to a successor with the same ID.
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		if running, err := Find(dir); running != pid {
			return true, err
		}
		if err := handle.Kill(); !errors.Is(err, os.ErrProcessDone) {
			return false, err
		}
		return false, nil
	})
}
