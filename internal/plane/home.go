// Package plane is the embedded management plane: a Kubernetes API server and
// Slipway's controllers, in one background process that the first command starts.
package plane

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"slipway.dev/slipway/internal/build"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/plane/apiserver"
)

// Plane is the embedded plane of one state folder, whether or not it runs.
type Plane struct {
	folders.Folders
	// CloudEnvironment stands for the variables of this process that a cloud's SDK finds credentials by.
	CloudEnvironment string
	// Capacity is how many bytes Serve may hold before users can add no more.
	Capacity int64
}

// The files of the state folder, besides etcd's.
const (
	formatFile     = "format"
	runLockFile    = "plane.lock"
	startLockFile  = "start.lock"
	recordFile     = "plane.json"
	logFile        = "plane.log"
	authorityFile  = "ca.json"
	kubeconfigFile = "kubeconfig"
	pointerFolder  = "clusters"
)

// format is the layout of the state folder that this binary writes.
const format = 1

func (p Plane) path(name string) string { return filepath.Join(p.State, name) }

// LogPath returns the file that the plane logs to.
func (p Plane) LogPath() string { return p.path(logFile) }

// SpoolPath returns the folder in which a command leaves a snapshot for a restore.
func (p Plane) SpoolPath() string { return p.path("restores") }

// KubeconfigPath returns the file that gives access to the plane.
func (p Plane) KubeconfigPath() string { return p.path(kubeconfigFile) }

// prepare makes the state folder, which holds every cluster's keys, and checks that this binary can read it.
func (p Plane) prepare() error {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return fmt.Errorf("making the state folder (SLIPWAY_HOME chooses another): %w", err)
	}
	if marked, err := p.checkFolder(); marked || err != nil {
		return err
	}
	return errors.Join(os.Chmod(p.State, 0o700), writeFile(p.path(formatFile), fmt.Appendln(nil, format))) //nolint:gosec // A folder needs its x bit.
}

// checkFolder refuses a folder that is not this binary's to write to, and reports whether it is marked with its format.
func (p Plane) checkFolder() (marked bool, _ error) {
	// The list comes first: another command writes the format before all else.
	files, err := os.ReadDir(p.State)
	var text []byte
	if err == nil {
		text, err = os.ReadFile(p.path(formatFile))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("reading the state folder (SLIPWAY_HOME chooses another): %w", err)
	}
	marked = err == nil
	found, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch foreign := slices.IndexFunc(files, p.isForeign); {
	case err == nil && found > format:
		return true, fmt.Errorf("%s has format %d, and this Slipway reads up to %d: use a newer Slipway", p.State, found, format)
	case err == nil:
		return true, nil
	case foreign >= 0 && !p.hasRun():
		return false, fmt.Errorf("%s holds files that are not Slipway's, such as %q, so it is left as it is. Set SLIPWAY_HOME to a new or empty folder, such as %s",
			p.State, files[foreign].Name(), p.path(".slipway"))
	case marked:
		return true, fmt.Errorf("%s is damaged: it should hold the number of the folder's format, which for this Slipway is %d", p.path(formatFile), format)
	}
	return false, nil
}

// hasRun tells a state folder that has lost its format from a folder of the user's.
func (p Plane) hasRun() bool {
	_, lockErr := os.Stat(p.path(runLockFile))
	_, storeErr := os.Stat(p.path(apiserver.StoreFolder))
	return lockErr == nil && storeErr == nil
}

// isForeign is false for what a state folder can hold before its first plane.
func (p Plane) isForeign(file fs.DirEntry) bool {
	name := file.Name()
	holdsFolder := func(folder string) bool { return strings.HasPrefix(folder+"/", p.path(name)+"/") }
	switch {
	case name == "lost+found", name == ".DS_Store", strings.HasPrefix(name, "."+formatFile): // The last is another command's, half written.
		return false
	case name == pointerFolder && file.IsDir():
		inside, _ := fs.Glob(os.DirFS(p.path(name)), "*") // The patterns are sound.
		backups, _ := fs.Glob(os.DirFS(p.path(name)), "*/*.backup")
		return len(inside) > 0 && len(backups) == 0
	}
	return !slices.ContainsFunc(slices.AppendSeq([]string{p.Cache}, maps.Values(p.ByProvider)), holdsFolder)
}

func writeFile(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// Record is what a plane writes of itself once it is ready.
type Record struct {
	PID     int        `json:"pid"`
	Address string     `json:"address"`
	Started time.Time  `json:"started"`
	Build   build.Info `json:"build"`
	// CloudEnvironment stands for the variables that the plane finds its own cloud credentials by.
	CloudEnvironment string `json:"cloudEnvironment,omitempty"`
}

// lastRecord returns the record of the plane that was last ready, or an empty one.
func (p Plane) lastRecord() (record Record) {
	if text, err := os.ReadFile(p.path(recordFile)); err == nil && json.Unmarshal(text, &record) != nil {
		return Record{}
	}
	return record
}

// The running plane holds a POSIX lock. The kernel frees it at any death, and
// names its holder, so no process is ever taken for the plane by a stale ID.

func (p Plane) lock() (*os.File, error) {
	file, err := os.OpenFile(p.path(runLockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK, Whence: io.SeekStart}); err != nil {
		file.Close()
		return nil, fmt.Errorf("another plane is running in %s: %w", p.State, err)
	}
	return file, nil
}

// holder returns the ID of the plane's process, or 0.
func (p Plane) holder() (int, error) {
	file, err := os.Open(p.path(runLockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_RDLCK, Whence: io.SeekStart}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil || lock.Type == syscall.F_UNLCK {
		return 0, err
	}
	if lock.Pid <= 0 {
		return 0, fmt.Errorf("a plane is running in %s, but in another PID namespace", p.State)
	}
	return int(lock.Pid), nil
}

// Status returns the record of the plane, or nil unless it is running and ready.
func (p Plane) Status() (*Record, error) {
	pid, err := p.holder()
	if record := p.lastRecord(); pid != 0 && record.PID == pid {
		return &record, nil
	}
	return nil, err
}
