package plane

import (
	"math"
	"runtime/debug"
	"testing"
)

func TestTheCollectorAlwaysHasRoomAboveTheLiveHeap(t *testing.T) {
	for live := float64(1 << 20); live < 64<<30; live *= 1.1 {
		goal := min(live*(1+growthPercent/100.0), float64(softLimit(live)))
		if goal < 1.3*live {
			t.Fatalf("with %.0f MiB live, the heap may grow only to %.0f MiB", live/(1<<20), goal/(1<<20))
		}
	}
}

func TestTheCollectorIsPacedUnlessTheUserDoesIt(t *testing.T) {
	for name, environment := range map[string]struct {
		gogc, limit string
		paced       bool
	}{
		"neither":    {paced: true},
		"GOGC":       {gogc: "100"},
		"GOMEMLIMIT": {limit: "8GiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOGC", environment.gogc)
			t.Setenv("GOMEMLIMIT", environment.limit)
			percentBefore, limitBefore := debug.SetGCPercent(100), debug.SetMemoryLimit(math.MaxInt64)
			limitMemory()
			percent, limit := debug.SetGCPercent(percentBefore), debug.SetMemoryLimit(limitBefore)
			if (percent != 100) != environment.paced || (limit != math.MaxInt64) != environment.paced {
				t.Errorf("the pace is %d%% and the limit %d bytes; paced should be %t", percent, limit, environment.paced)
			}
		})
	}
}
