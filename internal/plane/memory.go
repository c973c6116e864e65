package plane

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
)

// growthPercent is how much the heap grows between two collections.
const growthPercent = 70

// limitMemory trades some time for memory, unless the user has set the garbage collector's pace.
func limitMemory() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent)
	debug.SetMemoryLimit(softLimit(float64(live[0].Value.Uint64())))
}

// softLimit is for a large fleet's bursts. It rises with the heap, because the garbage collector would never rest under a limit that the live objects had outgrown.
func softLimit(live float64) int64 {
	const least, room = 1150 << 20, 1.4
	return int64(max(least, room*live))
}
