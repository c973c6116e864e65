package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/provider/sim"
)

// program is a build of Slipway: this source, or another to compare it with.
type program struct {
	path string
	own  bool
}

// bed is a running plane and a simulated cloud, in a temporary folder.
type bed struct {
	program program
	dir     string
	plane   plane.Plane
	cloud   *sim.Cloud
	api     client.Client
	server  rest.Interface
	// commandsCPU is what the commands have used so far.
	commandsCPU time.Duration
}

func newBed(ctx context.Context, p program) (*bed, error) {
	dir, err := os.MkdirTemp("", "slipway-bench-")
	if err != nil {
		return nil, err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	b := &bed{program: p, dir: dir, cloud: sim.Open(in("sim"))}
	b.plane.Folders = folders.Folders{State: in("state"), ByProvider: map[string]string{"sim": in("sim"), "local": in("local")}, Cache: in("cache")}
	if err := b.start(ctx); err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

func (b *bed) start(ctx context.Context) error {
	if err := b.slipway(ctx, "", "get", "clusters"); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", b.plane.KubeconfigPath())
	if err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	b.server = server.RESTClient()
	b.api, err = kinds.NewClient(config)
	return err
}

func (b *bed) close() error {
	return errors.Join(b.plane.Stop(context.Background()), os.RemoveAll(b.dir))
}

// slipway runs a command to its end.
func (b *bed) slipway(ctx context.Context, stdin string, args ...string) error {
	var output bytes.Buffer
	command := exec.CommandContext(ctx, b.program.path, args...)
	command.Env = slices.Concat(os.Environ(), b.plane.Environ(), []string{asSlipway + "=true", "SLIPWAY_KUBECONFIG="})
	command.Stdin, command.Stderr = strings.NewReader(stdin), &output
	if err := command.Run(); err != nil {
		const shown = 2000
		return fmt.Errorf("slipway %s: %w\n%s", strings.Join(args, " "), err, output.Bytes()[max(0, output.Len()-shown):])
	}
	b.commandsCPU += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return nil
}
