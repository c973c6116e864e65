package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/provider/sim"
)

// User runs slipway with folders of their own.
type User struct {
	T testing.TB
	folders.Folders
	// Binary is the slipway to run.
	Binary string
	// Env is added to the commands' environment.
	Env []string
}

// FoldersIn returns a set of Slipway's folders inside another.
func FoldersIn(dir string) folders.Folders {
	return folders.Folders{State: dir + "/state", ByProvider: map[string]string{"sim": dir + "/sim", "local": dir + "/local"}, Cache: dir + "/cache"}
}

// NewUser returns a user whose plane is stopped when the test ends.
func NewUser(t testing.TB) *User {
	u := &User{T: t, Folders: FoldersIn(t.TempDir()), Binary: "slipway"}
	t.Cleanup(func() { Check(t, u.Plane().Stop(context.Background())) })
	return u
}

// For returns the same user, for a subtest.
func (u *User) For(t testing.TB) *User {
	same := *u
	same.T = t
	return &same
}

// Plane returns the user's embedded plane.
func (u *User) Plane() plane.Plane { return plane.Plane{Folders: u.Folders} }

// Cloud returns the user's simulated cloud.
func (u *User) Cloud() *sim.Cloud { return sim.Open(u.ByProvider["sim"]) }

// Command returns a slipway command that has not been started.
func (u *User) Command(args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), u.Binary, args...)
	command.Env = slices.Concat(os.Environ(), u.Environ(), []string{"SLIPWAY_KUBECONFIG="}, u.Env)
	return command
}

// Try runs a command line, whose words are split at spaces, and returns its stdout.
func (u *User) Try(format string, args ...any) (string, error) {
	return Output(u.Command(strings.Fields(fmt.Sprintf(format, args...))...))
}

// Run is Try for a command that must succeed.
func (u *User) Run(format string, args ...any) string {
	u.T.Helper()
	output, err := u.Try(format, args...)
	Check(u.T, err)
	return output
}

// Apply applies a manifest.
func (u *User) Apply(manifest string, flags ...string) {
	u.T.Helper()
	command := u.Command(append([]string{"apply", "-f", "-"}, flags...)...)
	command.Stdin = strings.NewReader(manifest)
	_, err := Output(command)
	Check(u.T, err)
}

// Await waits until a command prints all of some phrases, and returns what it printed.
func (u *User) Await(commandLine string, phrases ...string) (output string) {
	u.T.Helper()
	Eventually(u.T, func() (err error) {
		if output != "" {
			time.Sleep(400 * time.Millisecond) // Each command takes a processor from what is awaited.
		}
		output, err = u.Try("%s", commandLine)
		if i := slices.IndexFunc(phrases, func(phrase string) bool { return !strings.Contains(output, phrase) }); err == nil && i >= 0 {
			return fmt.Errorf("slipway %s does not say %q:\n%s", commandLine, phrases[i], output)
		}
		return err
	})
	return output
}

// Machines lists the machines that some flags of get select.
func (u *User) Machines(flags string) []v1alpha1.Machine {
	u.T.Helper()
	var list v1alpha1.MachineList
	Check(u.T, json.Unmarshal([]byte(u.Run("get machines -o json %s", flags)), &list))
	return list.Items
}

// KillPlane ends the plane as a crash would.
func (u *User) KillPlane() {
	u.T.Helper()
	record, err := u.Plane().Status()
	if err != nil || record == nil {
		u.T.Fatalf("there is no plane to kill: %v", err)
	}
	Check(u.T, syscall.Kill(record.PID, syscall.SIGKILL))
	Eventually(u.T, u.PlaneIsDown)
}

// PlaneIsDown fails while the plane runs.
func (u *User) PlaneIsDown() error {
	record, err := u.Plane().Status()
	if record != nil {
		return fmt.Errorf("the plane runs, as process %d", record.PID)
	}
	return err
}

// SaveKubeconfig writes what a command prints to a file, and returns the file and its settings.
func (u *User) SaveKubeconfig(commandLine string) (string, *rest.Config) {
	u.T.Helper()
	path := filepath.Join(u.T.TempDir(), "kubeconfig")
	Check(u.T, os.WriteFile(path, []byte(u.Run("%s", commandLine)), 0o600))
	config, err := clientcmd.BuildConfigFromFlags("", path)
	Check(u.T, err)
	config.QPS = -1
	return path, config
}

// Output runs a command and returns its stdout. An error has its stderr.
func Output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(command.Args, " "), err, stdout, &stderr)
	}
	return string(stdout), err
}

// Cluster returns the cluster of a name.
func (u *User) Cluster(name string) *v1alpha1.Cluster {
	u.T.Helper()
	var list v1alpha1.ClusterList
	Check(u.T, json.Unmarshal([]byte(u.Run("get clusters %s -o json", name)), &list))
	return &list.Items[0]
}

// TimeAfterGrant waits until a blocked delete has just failed at its longest backoff, which is the worst moment for a grant. It times the rest.
func (u *User) TimeAfterGrant(b *testing.B, grant func()) {
	u.Await("why cluster shop", "(8 tries")
	grant()
	b.ResetTimer()
	u.AwaitNoClusters()
	b.StopTimer()
}

// AwaitNoClusters waits until all deletes are through.
func (u *User) AwaitNoClusters() {
	u.T.Helper()
	u.Await("get clusters -o json", `"items": []`)
}
