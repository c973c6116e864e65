package simulation

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// mishaps lie in wait for the controllers' next calls.
type mishaps struct {
	recordsRefused bool
	// points counts the points that were reached. There is one before and one after each write and each call.
	points  int
	atPoint map[int]func(*worker)
	// failedWrites do nothing. lostReplies are stored, and fail all the same.
	failedWrites, lostReplies int
}

// Start starts the controllers, unless they run.
func (w *World) Start() {
	if w.process == nil {
		w.tracef("the controllers start")
		w.process = startProcess(w)
	}
}

// Kill is kill -9 for the controllers.
func (w *World) Kill() {
	if w.process != nil {
		w.tracef("the controllers are killed")
		w.process.kill()
		w.process = nil
	}
}

// Points returns how many points the controllers have reached.
func (w *World) Points() int { return w.mishaps.points }

// KillAt kills the controllers at the nth point from now. Whatever is to happen next is up to then.
func (w *World) KillAt(n int, then func()) {
	w.atPoint(n, func(caller *worker) {
		w.timeline.at(time.Time{}, func() {
			w.Kill()
			then()
		})
		caller.suspend()
	})
}

// CrashAt kills the controllers at the nth point from now, and starts them again after a while.
func (w *World) CrashAt(n int, downtime time.Duration) {
	w.KillAt(n, func() { w.timeline.after(downtime, w.Start) })
}

// StallAt holds up the pass that reaches the nth point from now, while all else goes on.
func (w *World) StallAt(n int, duration time.Duration) {
	w.atPoint(n, func(caller *worker) {
		w.tracef("stalls for %s", duration)
		caller.sleep(duration)
	})
}

func (w *World) atPoint(n int, strike func(*worker)) {
	if w.mishaps.atPoint == nil {
		w.mishaps.atPoint = map[int]func(*worker){}
	}
	w.mishaps.atPoint[w.mishaps.points+n] = strike
}

// HoldCache keeps all news of a kind from the controllers' cache for a while.
func (w *World) HoldCache(kind string, duration time.Duration) {
	if w.process != nil {
		w.process.holdCache(kind, duration)
	}
}

// FailWrites makes the API fail the controllers' next writes.
func (w *World) FailWrites(count int) { w.mishaps.failedWrites = count }

// LoseReplies makes the API store the controllers' next writes, and drop the connection.
func (w *World) LoseReplies(count int) { w.mishaps.lostReplies = count }

// SetFault makes the cloud's calls go wrong.
func (w *World) SetFault(fault sim.Fault) {
	w.must(w.Cloud.Configure(func(settings *sim.Settings) { settings.Faults = append(settings.Faults, fault) }))
}

// ClearFault ends one fault.
func (w *World) ClearFault(fault sim.Fault) {
	w.tracef("the fault %q ends", fault)
	w.must(w.Cloud.Configure(func(settings *sim.Settings) {
		settings.Faults = slices.DeleteFunc(settings.Faults, func(set sim.Fault) bool { return set == fault })
	}))
}

// Calm ends all faults and mishaps, and starts the controllers if they are down.
func (w *World) Calm() {
	w.tracef("all faults end")
	w.store.mend()
	w.must(w.Cloud.Configure(func(settings *sim.Settings) { settings.Faults = nil }))
	for _, plane := range w.planes {
		plane.mishaps = mishaps{points: plane.mishaps.points}
		plane.mendCredentials()
		plane.Start()
	}
}

func (w *World) reachPoint() {
	caller := w.moving
	w.mishaps.points++
	if strike := w.mishaps.atPoint[w.mishaps.points]; strike != nil {
		strike(caller)
	}
	caller.sleep(w.jitter())
}

var errConnectionLost = errors.New("the connection to the API dropped")

func (w *World) callAPI(request memapi.Request, send func() error) (err error) {
	caller := w.moving
	if request.Verb == memapi.Read {
		caller.sleep(w.jitter())
		return send()
	}
	w.reachPoint()
	w.Writes++
	if w.mishaps.recordsRefused && request.Key.Kind == "Record" {
		err = apierrors.NewServiceUnavailable("the API takes no records")
	} else if w.mishaps.failedWrites > 0 {
		w.mishaps.failedWrites--
		err = apierrors.NewServiceUnavailable("the API is overloaded")
	} else if err = send(); w.mishaps.lostReplies > 0 {
		w.mishaps.lostReplies--
		err = errConnectionLost
	}
	if err != nil {
		caller.pass.disturbed = true
		w.audit.noteFailedWrite(request, err)
		w.tracef("cannot %s: %v", request, err)
	}
	w.reachPoint()
	return err
}

func (w *World) callCloud(call sim.Call, send func() error) error {
	if w.moving == nil {
		return send() // The user's own call.
	}
	w = w.moving.process.world
	if w.OnCall != nil {
		w.OnCall(call)
	}
	w.audit.calling(call)
	w.reachPoint()
	err := w.audit.send(call, send)
	w.traceCall(call, err)
	w.reachPoint()
	return err
}
