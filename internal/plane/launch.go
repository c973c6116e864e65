package plane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/internal/build"
	"slipway.dev/slipway/internal/plane/apiserver"
)

const (
	pollInterval = 10 * time.Millisecond
	startTimeout = 2 * time.Minute
	stopTimeout  = 10 * time.Second
)

// Connect returns the settings of a client of the plane. It starts the plane if
// need be, and so does the client whenever it finds the plane gone.
func (p Plane) Connect(ctx context.Context) (*rest.Config, error) {
	if _, err := p.ensure(ctx); err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", p.KubeconfigPath())
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or missing (%w). The next start writes it again: slipway plane stop", p.KubeconfigPath(), err)
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return explainingTransport{p, next} })
	caller := apiserver.Caller()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return callerTransport{caller, next} })
	config.Dial = func(ctx context.Context, network, _ string) (conn net.Conn, err error) {
		// A plane that is on its way out holds its lock for a moment after it has stopped listening.
		pollErr := wait.PollUntilContextTimeout(ctx, 5*pollInterval, stopTimeout, true, func(context.Context) (bool, error) {
			record, ensureErr := p.ensure(ctx)
			if ensureErr != nil {
				return false, ensureErr
			}
			conn, err = new(net.Dialer).DialContext(ctx, network, record.Address)
			return err == nil, nil
		})
		return conn, errors.Join(pollErr, err)
	}
	return config, nil
}

// callerTransport tells the plane who asks, for the history.
type callerTransport struct {
	caller string
	next   http.RoundTripper
}

func (t callerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(apiserver.CallerHeader, t.caller)
	return t.next.RoundTrip(request)
}

// Revive starts the plane again if it has died, and fails if that is of no use.
func (p Plane) Revive(ctx context.Context) error {
	if record, err := p.Status(); record != nil || err != nil {
		return err
	}
	// It might start, only to die of the next write.
	if err := apiserver.CheckDisk(p.State); err != nil {
		return fmt.Errorf("the embedded plane has stopped: %w", err)
	}
	_, err := p.ensure(ctx)
	return err
}

// ensure returns the record of a plane that is ready, and no older than this binary.
func (p Plane) ensure(ctx context.Context) (_ *Record, err error) {
	defer func() {
		if errors.Is(err, syscall.ENOSPC) {
			err = cmp.Or(apiserver.CheckDisk(p.State), err)
		}
	}()
	usable := func() *Record {
		if record, _ := p.Status(); record != nil && !build.Current().NewerThan(record.Build) { // An error comes up again below.
			return record
		}
		return nil
	}
	// Even a plane that runs is not used if its folder is a later release's.
	if err := p.prepare(); err != nil {
		return nil, err
	}
	if record := usable(); record != nil {
		return record, nil
	}
	turn := flock.New(p.path(startLockFile))
	if _, err := turn.TryLockContext(ctx, pollInterval); err != nil {
		return nil, fmt.Errorf("waiting for another command to start the plane: %w", err)
	}
	defer turn.Close()

	var exited <-chan error
	err = wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-exited:
			return false, fmt.Errorf("the embedded plane did not start: %w\nIts log is %s", p.causeOfDeath(), p.LogPath())
		default:
		}
		pid, err := p.holder()
		switch {
		case err != nil || usable() != nil:
			return true, err
		case pid == 0 && exited == nil:
			exited, err = p.start()
		case pid != 0 && pid == p.lastRecord().PID && usable() == nil:
			err = p.Stop(ctx)
		}
		return false, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return nil, fmt.Errorf("the embedded plane is not ready after %s. Its log is %s", startTimeout, p.LogPath())
	} else if err != nil {
		return nil, err
	}
	return new(p.lastRecord()), nil
}

// start runs the plane in a session of its own, so that it outlives this command and its terminal.
func (p Plane) start() (<-chan error, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := p.openLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(binary, "plane", "run", "--background") //nolint:noctx // It must outlive any context here.
	command.Dir, command.Env = p.State, append(os.Environ(), p.Environ()...)
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting the embedded plane: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- command.Wait() }()
	return exited, nil
}

// Stop ends the plane, if it runs. Clusters run on without it.
func (p Plane) Stop(ctx context.Context) error {
	pid, err := p.holder()
	if pid == 0 {
		return err
	}
	// The plane is crash-only, so one that is slow to go can be killed.
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("stopping the plane, process %d: %w", pid, err)
		}
		err = wait.PollUntilContextTimeout(ctx, pollInterval, stopTimeout, true, func(context.Context) (bool, error) {
			holder, err := p.holder()
			return holder != pid, err
		})
		if !wait.Interrupted(err) || ctx.Err() != nil {
			break
		}
	}
	return err
}
