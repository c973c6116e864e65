package simulation

import (
	"flag"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"

	testseed "slipway.dev/slipway/test/seed"
)

var (
	seed      = testseed.Flag("the seed of the first random schedule, and of the sample of crash points")
	schedules = flag.Int("schedules", 1000, "how many random schedules to run")
	full      = flag.Bool("full", false, "try every crash point under every fault, and every case of the other sampled tests")
	trace     = flag.Bool("steps", false, "print each step of a scenario, or of the shrunk schedule of a failure")
)

func TestMain(m *testing.M) {
	// Worlds are small and short-lived, so the default would spend a third of the time collecting.
	debug.SetGCPercent(800)
	m.Run()
}

func traceOutput() io.Writer {
	if *trace {
		return os.Stdout
	}
	return nil
}

// inParallel tries the cases from 0 to count on all processors. It gives up after a few have failed.
func inParallel(t *testing.T, count int, try func(t *testing.T, i int) (passed bool)) {
	t.Helper()
	const maxFailures = 5
	var next, failures atomic.Int64
	t.Run("on", func(t *testing.T) {
		for range runtime.GOMAXPROCS(0) {
			t.Run("processor", func(t *testing.T) {
				t.Parallel()
				for i := int(next.Add(1)) - 1; i < count && failures.Load() < maxFailures; i = int(next.Add(1)) - 1 {
					if !try(t, i) {
						failures.Add(1)
					}
				}
			})
		}
	})
}
