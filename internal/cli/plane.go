package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/plane"
)

func (a *app) planeCommand() *cobra.Command {
	var output string
	var follow, background, inCluster bool
	var shareIdentity []string
	status := a.embeddedCommand("status", "Say whether it runs, and check its state folder", func(context.Context) error { return a.planeStatus(output) })
	status.Flags().StringVarP(&output, "output", "o", "", "json or yaml")
	logs := a.embeddedCommand("logs", "Print its log", func(ctx context.Context) error {
		return a.printLog(ctx, follow, func() (string, error) {
			log, err := os.ReadFile(a.plane().LogPath())
			if errors.Is(err, fs.ErrNotExist) {
				return "", nil
			}
			return string(log), err
		})
	})
	logs.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing what is added")
	var metricsAddress string
	run := console.Plain("run", "Run it in the foreground, or with --kubeconfig run the controllers against that cluster",
		func(ctx context.Context) error {
			setLogger(logr.FromSlogHandler(withoutChatter{slog.NewTextHandler(a.Stderr, nil)}))
			switch {
			case metricsAddress != "" && (inCluster || a.embedded()):
				return console.BadInputf("--metrics-address goes with --kubeconfig")
			case inCluster:
				return a.runInPod(ctx, shareIdentity)
			case !a.embedded() && !background:
				return a.runControllers(ctx, shareIdentity, metricsAddress)
			default:
				return a.runPlane(ctx, background)
			}
		})
	run.Annotations = map[string]string{logsItself: "true"}
	run.Flags().BoolVar(&inCluster, "in-cluster", false, "run the controllers in a pod, as install does")
	run.Flags().StringSliceVar(&shareIdentity, "share-identity", nil, "in a cluster, the "+shareIdentityUsage)
	run.Flags().StringVar(&metricsAddress, "metrics-address", "", "with --kubeconfig, serve /metrics there, such as 127.0.0.1:8080")
	run.Flags().BoolVar(&background, "background", false, "stop when there is nothing to manage")
	run.Flags().Lookup("background").Hidden = true
	return console.Group("plane", "Look after the embedded management plane", status, logs, run,
		a.embeddedCommand("stop", "Stop it; clusters run on, and the next command starts it again", a.stopPlane),
		a.embeddedCommand("kubeconfig", "Start it, and print a kubeconfig for kubectl", a.planeKubeconfig))
}

func (a *app) embeddedCommand(use, short string, run func(context.Context) error) *cobra.Command {
	return console.Plain(use, short, func(ctx context.Context) error {
		if !a.embedded() {
			a.Sayf("This is about the embedded plane, not the cluster of %s, whose controllers are run by: slipway plane run", a.kubeconfig)
		}
		return run(ctx)
	})
}

// planeState is the output of plane status.
type planeState struct {
	Running bool   `json:"running"`
	Folder  string `json:"folder"`
	// Problem is what keeps it from starting or from growing.
	Problem string `json:"problem,omitempty"`
	*plane.Record
}

func (a *app) planeStatus(output string) error {
	if err := console.CheckOutput(output, "json", "yaml"); err != nil {
		return err
	}
	record, err := a.plane().Status()
	if err != nil {
		return err
	}
	state, problem := planeState{Running: record != nil, Folder: a.Folders.State, Record: record}, a.plane().Check()
	if problem != nil {
		state.Problem = problem.Error()
	}
	if output != "" {
		return errors.Join(a.PrintData(output, state), problem)
	}
	headline := "The plane is not running."
	if record != nil {
		headline = fmt.Sprintf("The plane is running: pid %d, at https://%s, for %s, version %s.",
			record.PID, record.Address, view.Elapsed(time.Now(), record.Started), record.Build.Version)
	} else if problem == nil {
		headline += " The next command that needs it starts it."
	}
	return errors.Join(a.Print(fmt.Sprintf("%s\nIts state is in %s\n", headline, a.Folders.State)), problem)
}

func (a *app) stopPlane(ctx context.Context) error {
	if err := a.plane().Stop(ctx); err != nil {
		return err
	}
	a.Sayf("The plane is stopped. Clusters run on, but nothing is healed or deleted until the next command starts it.")
	return nil
}

func (a *app) planeKubeconfig(ctx context.Context) error {
	if _, err := a.plane().Connect(ctx); err != nil {
		return err
	}
	kubeconfig, err := os.ReadFile(a.plane().KubeconfigPath())
	return errors.Join(err, a.Print(string(kubeconfig)))
}

const defaultIdleTimeout = "5m"

func (a *app) runPlane(ctx context.Context, background bool) (err error) {
	served := a.plane()
	if text := os.Getenv("SLIPWAY_CAPACITY"); text != "" {
		capacity, err := resource.ParseQuantity(text)
		if err != nil || capacity.Sign() <= 0 {
			return console.BadInputf("SLIPWAY_CAPACITY must be a size, such as 4Gi")
		}
		served.Capacity = capacity.Value()
	}
	var idleAfter time.Duration
	if background {
		if idleAfter, err = time.ParseDuration(cmp.Or(os.Getenv("SLIPWAY_IDLE_TIMEOUT"), defaultIdleTimeout)); err != nil {
			return console.BadInputf("SLIPWAY_IDLE_TIMEOUT must be a duration, such as 10m: %w", err)
		}
	}
	return served.Serve(ctx, a.providers(), idleAfter)
}
