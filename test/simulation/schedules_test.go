package simulation

import (
	"flag"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var shrink = flag.Bool("shrink", true, "look for the fewest steps of a schedule that fails")

func TestGuaranteesHoldUnderRandomSchedules(t *testing.T) {
	var unfenced atomic.Int64
	defer func() {
		t.Logf("%d of %d schedules ended early, with two planes and no mark between them", unfenced.Load(), *schedules)
		if unfenced.Load() > int64(5+*schedules/100) {
			t.Error("too many schedules ended early to say much of two planes")
		}
	}()
	inParallel(t, *schedules, func(t *testing.T, i int) bool {
		schedule := NewSchedule(*seed + uint64(i))
		violation := schedule.Run(t)
		if violation == nil {
			return true
		} else if violation.Guarantee == Unfenced {
			unfenced.Add(1)
			return true
		}
		shrunk := schedule
		if *shrink {
			shrunk, violation = schedule.Shrink(t, violation)
		}
		if shrunk.Conditions.Trace = traceOutput(); *trace {
			shrunk.Run(t)
		}
		t.Errorf("%s\n\nShrunk from %d steps to %d, where %s\n\nReplay: go test ./test/simulation -run Schedules -seed=%d -schedules=1 -steps",
			violation, len(schedule.Steps), len(shrunk.Steps), shrunk, schedule.Conditions.Seed)
		return false
	})
}

func TestASeedAlwaysPlaysOutTheSame(t *testing.T) {
	play := func(seed uint64) []string {
		var steps strings.Builder
		schedule := NewSchedule(seed)
		schedule.Conditions.Trace, schedule.Conditions.CheckPatches = &steps, true
		if violation := schedule.Run(t); violation != nil && violation.Guarantee != Unfenced {
			t.Errorf("seed %d: %s", seed, violation)
		}
		return strings.Split(steps.String(), "\n")
	}
	for i := range uint64(25) {
		if diff := cmp.Diff(play(*seed+i), play(*seed+i)); diff != "" {
			t.Fatalf("seed %d played out in two ways:\n%s", *seed+i, diff)
		}
	}
	if cmp.Equal(play(*seed), play(*seed+1)) {
		t.Error("two seeds played out the same")
	}
}
