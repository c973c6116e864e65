package plane

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"slipway.dev/slipway/internal/plane/apiserver"
)

// Check returns what keeps the plane from starting or from growing, with the way out. It changes nothing.
func (p Plane) Check() error {
	if _, err := p.checkFolder(); err != nil {
		return err
	}
	return errors.Join(apiserver.CheckDisk(p.State), p.checkFiles())
}

func (p Plane) checkFiles() error {
	if _, err := p.storedAuthority(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A plane that runs has checked its store, and is writing to it.
	stopped := func() bool {
		pid, err := p.holder()
		return pid == 0 && err == nil
	}
	if !stopped() {
		return nil
	}
	if err := apiserver.CheckStore(p.State); stopped() {
		return err
	}
	return nil
}

// causeOfDeath asks the folder before the log, which a full disk keeps silent.
func (p Plane) causeOfDeath() error {
	if err := p.Check(); err != nil {
		return err
	}
	log, _ := os.ReadFile(p.LogPath()) // An unreadable log has no last words.
	return errors.New(lastWords(string(log)))
}

// lastWords returns the error or the panic that a log ends in, or else its last line. More lines may follow either.
func lastWords(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	const linesAfterAnError = 20
	for after := range lines {
		line := lines[len(lines)-1-after]
		if words, failed := strings.CutPrefix(line, "slipway: "); failed && after < linesAfterAnError {
			return words
		}
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			return line
		}
		if strings.HasPrefix(line, "time=") && after >= linesAfterAnError {
			break // No stack has such a line.
		}
	}
	return lines[len(lines)-1]
}

// explainingTransport says why a request got no answer, if the plane's disk is full.
type explainingTransport struct {
	plane Plane
	next  http.RoundTripper
}

func (t explainingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil && request.Context().Err() == nil && !errors.Is(err, apiserver.ErrDiskFull) {
		if full := apiserver.CheckDisk(t.plane.State); full != nil {
			return nil, fmt.Errorf("%w: %w", err, full)
		}
	}
	return response, err
}
