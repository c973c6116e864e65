// Command bench times Slipway on the simulated cloud. Each run has an embedded
// plane of its own, and gives it the commands that a user would.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/component-base/metrics/legacyregistry"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/internal/cli"
	"slipway.dev/slipway/internal/provider/sim"
)

// asSlipway is set for the processes in which this program is the slipway command, so that it always times the source beside it.
const asSlipway = "SLIPWAY_BENCH_COMMAND" //nolint:gosec // It is a name.

var (
	only     = flag.String("run", "", "run only the workloads whose names match this regular expression")
	count    = flag.Int("count", 1, "runs of each workload; each figure is their median")
	resting  = flag.Duration("rest", 25*time.Second, "how long to watch the ready clusters for writes")
	beside   = flag.String("beside", "", "another slipway binary, such as a release, to run each workload with too")
	trouble  = flag.Bool("trouble", false, "also time how long a dead kubelet, and then an outage of the cluster's API, take to show")
	profiles = flag.String("profiles", "", "folder for the plane's CPU and heap profiles")
)

func main() {
	if os.Getenv(asSlipway) != "" {
		legacyregistry.RawMustRegister(sim.Calls)
		os.Exit(cli.Main())
	}
	flag.Parse()
	log.SetLogger(logr.Discard())
	if err := bench(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	if *count < 1 || flag.NArg() > 0 {
		return errors.New("it takes only flags, and a -count of 1 or more")
	}
	var names []string
	var selected []workload
	for _, w := range workloads {
		if names = append(names, w.name); chosen.MatchString(w.name) {
			selected = append(selected, w)
		}
	}
	if selected == nil {
		return fmt.Errorf("-run %s matches none of %v", *only, names)
	}
	fmt.Printf("%d cores, %s/%s\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	printHeading()
	self, err := os.Executable()
	for _, w := range selected {
		if err == nil {
			err = w.report(ctx, w.name, program{path: self, own: true})
		}
		if err == nil && *beside != "" {
			err = w.report(ctx, "  beside", program{path: *beside})
		}
	}
	return err
}

func (w workload) report(ctx context.Context, title string, p program) (err error) {
	runs := make([]figures, *count)
	for i := range runs {
		if runs[i], err = w.run(ctx, p); err != nil {
			return fmt.Errorf("%s, with %s: %w", w.name, p.path, err)
		}
	}
	printRow(title, runs)
	return nil
}
