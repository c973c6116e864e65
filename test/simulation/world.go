package simulation

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// Conditions are what stays the same throughout a run.
type Conditions struct {
	// Seed decides names, delays and the order of whatever is concurrent.
	Seed uint64
	// Transition is how long a cloud resource takes to start, and to go.
	Transition time.Duration
	// Jitter is the longest that a call or a watch event is delayed. With none, no pass is overtaken.
	Jitter time.Duration
	// CheckPatches is memapi.Client's.
	CheckPatches bool
	// Trace, if set, gets a line for each step.
	Trace io.Writer
}

// World is one plane's controllers and all that is around them. Its methods are what a
// user, or bad luck, can do. When a check fails, they do not return.
type World struct {
	*surroundings
	API    *memapi.Server
	Events Events
	// OnChange, if set, is called after each write to the API.
	OnChange func(memapi.Change)
	// OnCall, if set, is called before each call to the cloud or to a cluster.
	OnCall func(sim.Call)
	// Writes counts the controllers' requests to change the API.
	Writes int

	// id is the plane's, as a cluster names its holder.
	id   string
	user *memapi.Client
	// process is nil while the controllers are down.
	process    *process
	collecting bool
	mishaps    mishaps
	audit      audit
}

// surroundings is what the planes of a story share.
type surroundings struct {
	Cloud *sim.Cloud
	// Tenants is what runs on the nodes, by node name.
	Tenants map[string]Tenants

	store      *bucket
	planes     []*World
	conditions Conditions
	began      time.Time
	timeline   timeline
	chance     *rand.Rand
	names      io.Reader
	// moving is nil outside of a pass.
	moving *worker
	// passes counts those that have ended.
	passes    int
	violation *Violation
}

// Run tells a story in a new world, and returns the first check that failed, or nil.
func Run(t *testing.T, conditions Conditions, story func(*testing.T, *World)) (violation *Violation) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(conditions)
		defer func() {
			for _, plane := range w.planes {
				plane.Kill()
			}
			violation = w.violation
			if cause := recover(); cause != nil && cause != w.violation {
				panic(cause)
			}
		}()
		w.Start()
		story(t, w)
	})
	return violation
}

func newWorld(conditions Conditions) *World {
	var nameSeed [32]byte
	binary.LittleEndian.PutUint64(nameSeed[:], conditions.Seed)
	w := addPlane("", newEvidence(), &surroundings{
		Cloud: sim.New(), Tenants: map[string]Tenants{}, conditions: conditions, began: time.Now(),
		chance: rand.New(rand.NewPCG(conditions.Seed, 1)), names: rand.NewChaCha8(nameSeed),
	})
	w.store = &bucket{world: w, objects: map[string][]byte{}}
	w.Cloud.Intercept = w.callCloud
	w.Cloud.Sleep = func(_ context.Context, duration time.Duration) { w.moving.sleep(duration) }
	w.must(w.Cloud.Configure(func(settings *sim.Settings) { settings.Transition = conditions.Transition }))
	return w
}

func addPlane(name string, seen *evidence, around *surroundings) *World {
	w := &World{surroundings: around, API: memapi.NewServer()}
	w.API.Name, w.user, w.audit = name, &memapi.Client{Server: w.API}, audit{w, seen}
	home := NewNamespace(metav1.NamespaceDefault)
	w.must(w.user.Create(context.Background(), home))
	w.id, w.API.Watch, around.planes = string(home.UID), w.changed, append(around.planes, w)
	return w
}

// Pass lets time go by.
func (w *World) Pass(duration time.Duration) { w.Within(duration, func() bool { return false }) }

// Within lets time go by until done is true, and reports whether that came within the limit.
func (w *World) Within(limit time.Duration, done func() bool) bool {
	for deadline, checked := time.Now().Add(limit), -1; ; {
		if checked != w.passes && done() {
			return true
		}
		if checked = w.passes; !w.step(deadline) {
			return done()
		}
	}
}

func (w *World) step(limit time.Time) bool {
	stepped := w.timeline.step(limit)
	if w.violation != nil {
		panic(w.violation)
	}
	return stepped
}

func (w *World) changed(change memapi.Change) {
	w.traceChange(change)
	w.audit.changed(change)
	w.supplyCredentials(change)
	if w.process != nil {
		w.process.inform(change)
	}
	if change.Before == nil || change.After == nil || change.After.GetDeletionTimestamp() != nil {
		w.wakeCollector()
	}
	if w.OnChange != nil {
		// What the story does is not the doing of the pass that made the change.
		interrupted := w.moving
		w.moving = nil
		w.OnChange(change)
		w.moving = interrupted
	}
}

func (w *World) wakeCollector() {
	if !w.collecting {
		w.collecting = true
		w.timeline.after(time.Millisecond+w.jitter(), func() {
			if w.collecting = false; w.API.Collect() {
				w.wakeCollector()
			}
		})
	}
}

func (w *World) passEnded(ended *pass, requeued bool, err error) {
	w.passes++
	if err != nil {
		w.tracef("fails: %v", err)
	}
	w.audit.passEnded(ended, requeued)
}

// jitter returns no delay as a rule, so that a pass is overtaken at a few of its calls and not at all of them.
func (w *World) jitter() time.Duration {
	if w.conditions.Jitter == 0 || w.chance.IntN(8) > 0 {
		return 0
	}
	return time.Duration(w.chance.Int64N(int64(w.conditions.Jitter))).Truncate(time.Millisecond)
}

// violate records the first check that fails. The story ends with the present step.
func (w *World) violate(guarantee Guarantee, format string, args ...any) {
	if w.violation == nil {
		w.violation = &Violation{Guarantee: guarantee, At: time.Since(w.began), Detail: fmt.Sprintf(format, args...)}
		w.tracef("%s", w.violation)
	}
}

// abort ends the story at once.
func (w *World) abort(guarantee Guarantee, format string, args ...any) {
	w.violate(guarantee, format, args...)
	panic(w.violation)
}

func (w *World) must(err error) {
	if err != nil {
		w.abort(AsExpected, "the story cannot go on: %v", err)
	}
}
