package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/simulation/memapi"
	"slipway.dev/slipway/test/wire"
)

// Plane is the controllers, with a clock that skips the waits that only they keep. It looks at one object at a time.
type Plane struct {
	t   testing.TB
	bed Bed
	api *memapi.Server
	// User is a client of the plane's API.
	User  client.Client
	cache *memapi.Cache
	clock skippingClock
	// Calls has those that the plane has made since it was last emptied.
	Calls []wire.Call
	// Stayed has the state and the type of each resource that a finished delete has told of.
	Stayed []string

	// mishaps counts those that pass. Each is a step forwards, though what it leaves may look like the last.
	mishaps int

	// id and foreign are set for a cluster that is to be adopted.
	id      string
	foreign external.Adoption

	// These are lost in a crash.
	controllers []controller.Controller
	alive       context.Context
}

type skippingClock struct{ skipped atomic.Int64 }

func (c *skippingClock) Now() time.Time                  { return time.Now().Add(time.Duration(c.skipped.Load())) }
func (c *skippingClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// NewPlane returns a plane that has the bed's cluster, and has not acted on it yet.
func NewPlane(t testing.TB, bed Bed) *Plane {
	p := &Plane{t: t, bed: bed, api: memapi.NewServer(), cache: memapi.NewCache()}
	p.User, p.api.Watch = &memapi.Client{Server: p.api}, p.changed
	lab.Check(t, controller.AddIndexes(t.Context(), p.cache))
	lab.Check(t, p.User.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}}))
	for _, secret := range bed.Secrets {
		p.Create(secret.DeepCopy())
	}
	if bed.Foreign == nil {
		p.Create(bed.Cluster.DeepCopy())
	} else {
		p.meetForeign()
	}
	p.start()
	return p
}

// Create stores an object in the namespace default.
func (p *Plane) Create(obj client.Object) {
	obj.SetNamespace(metav1.NamespaceDefault)
	lab.Check(p.t, p.User.Create(context.Background(), obj))
}

func (p *Plane) changed(change memapi.Change) {
	if memapi.Cached(memapi.KindOf(change.Object())) {
		p.cache.Objects.Apply(change)
	}
	cluster, isCluster := change.Before.(*v1alpha1.Cluster)
	if !isCluster || change.After != nil {
		return
	}
	if len(p.Machines()) > 0 {
		p.t.Errorf("G6: the cluster went before its machines")
	}
	for _, entry := range cluster.Status.Ledger.Entries {
		if entry.State.Stays() {
			p.Stayed = append(p.Stayed, string(entry.State)+" "+entry.Type)
		}
	}
}

func (p *Plane) start() {
	alive, kill := context.WithCancel(context.Background())
	p.t.Cleanup(kill)
	p.bed.Tap.OnCrash(kill)
	unlessDead := func(_ memapi.Request, send func() error) error {
		if alive.Err() != nil {
			return errors.New("the process is dead")
		}
		return send()
	}
	turns := new(sync.Mutex)
	p.alive, p.controllers = alive, controller.All(&lifecycle.Env{
		Client: &memapi.Client{Server: p.api, Cache: p.cache, Intercept: unlessDead, Turns: turns}, Live: &memapi.Client{Server: p.api, Intercept: unlessDead, Turns: turns},
		Plane: p.id, Providers: p.bed.Start(), Events: &record.FakeRecorder{}, Clock: &p.clock, Random: rand.Reader, GenerateKeys: bootstrap.Purpose.Generate,
		// With no watches, every Secret is read anew, and each round has every Machine.
		SecretVersion: func(context.Context, client.ObjectKey) string { return "" }, WakeMachine: func(client.ObjectKey) {},
	})
}

// round gives each object one pass, and starts the controllers again if they have crashed.
func (p *Plane) round(stop func() bool) (stopped bool) {
	for _, obj := range p.objects() {
		for _, each := range p.controllers {
			if each.Kind == v1alpha1.KindOf(obj) {
				_, _ = each.Reconciler.Reconcile(p.alive, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)}) // An error is in the status too.
			}
		}
		for _, call := range p.bed.Tap.Take() {
			if p.Calls = append(p.Calls, call); call.Mishap != "" && call.Mishap != wire.Deny {
				p.mishaps++
			}
		}
		if p.alive.Err() != nil {
			p.start()
		}
		if stop() {
			return true
		}
	}
	return stop()
}

// Run lets the controllers work until done is true, and reports false if they come to rest first.
func (p *Plane) Run(done func() bool) bool {
	p.t.Helper()
	// A cloud at work gets real time. After that the clock skips, past every backoff and settle time.
	const realPatience, skip = 20 * time.Second, 21 * time.Second
	limit := 3 * time.Minute
	if p.bed.RealTime {
		limit = time.Hour
	}
	began, changed, last, skips := time.Now(), time.Now(), "", 0
	for !p.round(done) {
		switch state := p.fingerprint(); {
		case time.Since(began) > limit:
			p.t.Fatalf("the controllers neither finish nor come to rest:\n%s", p)
		case state != last:
			changed, last, skips = time.Now(), state, 0
		case p.bed.Patient && time.Since(changed) < time.Second:
			time.Sleep(100 * time.Millisecond)
		case p.cloudAtWork() && (time.Since(changed) < realPatience || p.bed.RealTime):
			time.Sleep(100 * time.Millisecond)
			p.Skip(time.Second / 4)
		case skips >= 2 && !p.inDoubt() || skips == 5:
			return false
		default:
			skips++
			p.Skip(skip)
		}
	}
	return true
}

// Round reconciles each object once.
func (p *Plane) Round() { p.round(func() bool { return false }) }

// Now returns the controllers' time.
func (p *Plane) Now() time.Time { return p.clock.Now() }

// Skip lets some time go by.
func (p *Plane) Skip(duration time.Duration) {
	if p.bed.RealTime {
		time.Sleep(duration)
	} else {
		p.clock.skipped.Add(int64(duration))
	}
}

func (p *Plane) objects() []v1alpha1.Object { return memapi.All[v1alpha1.Object](p.api.Objects) }

// Machines returns the plane's own copies, which must not be changed.
func (p *Plane) Machines() []*v1alpha1.Machine { return memapi.All[*v1alpha1.Machine](p.api.Objects) }

// Cluster returns a copy of the cluster, or nil once it is gone.
func (p *Plane) Cluster() *v1alpha1.Cluster {
	if clusters := memapi.All[*v1alpha1.Cluster](p.api.Objects); len(clusters) > 0 {
		return clusters[0].DeepCopy()
	}
	return nil
}

// Ledgers returns copies of those of the machines, then that of the cluster.
func (p *Plane) Ledgers() (ledgers []*v1alpha1.Ledger) {
	for _, machine := range p.Machines() {
		ledgers = append(ledgers, machine.Status.Ledger.DeepCopy())
	}
	if cluster := p.Cluster(); cluster != nil {
		ledgers = append(ledgers, &cluster.Status.Ledger)
	}
	return ledgers
}

func (p *Plane) cloudAtWork() bool {
	return p.has(func(entry v1alpha1.LedgerEntry) bool {
		return entry.Problem.Class == v1alpha1.Pending && !strings.HasPrefix(entry.Problem.Message, "not seen")
	})
}

// inDoubt reports whether a settle time is being waited out.
func (p *Plane) inDoubt() bool {
	return p.has(func(entry v1alpha1.LedgerEntry) bool {
		return entry.Problem.Class == v1alpha1.Pending || entry.Problem.Class == v1alpha1.Unknown
	})
}

// has looks among the resources that have a problem, and are still worked on.
func (p *Plane) has(match func(v1alpha1.LedgerEntry) bool) bool {
	return slices.ContainsFunc(p.Ledgers(), func(ledger *v1alpha1.Ledger) bool {
		return slices.ContainsFunc(ledger.Entries, func(entry v1alpha1.LedgerEntry) bool {
			return !entry.State.Stays() && entry.Problem != nil && match(entry)
		})
	})
}

// fingerprint changes with progress, and not with tries that fail alike.
func (p *Plane) fingerprint() string {
	var text strings.Builder
	fmt.Fprint(&text, p.mishaps)
	for _, obj := range p.objects() {
		fmt.Fprint(&text, obj.GetName(), obj.GetGeneration(), obj.GetProgress().ObservedGeneration)
	}
	for _, ledger := range p.Ledgers() {
		for _, entry := range ledger.Entries {
			fmt.Fprint(&text, entry.Key, entry.State, entry.ID)
			if entry.Problem != nil {
				text.WriteString(entry.Problem.Message)
			}
		}
	}
	return text.String()
}

// String says what each object waits for.
func (p *Plane) String() string {
	var text strings.Builder
	for _, obj := range p.objects() {
		if wait := obj.GetProgress().Waiting; wait != nil {
			fmt.Fprintf(&text, "%s %s: %s Fix: %s\n", v1alpha1.KindOf(obj), obj.GetName(), wait.Message, wait.Fix)
		}
	}
	return text.String()
}
