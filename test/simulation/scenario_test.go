package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// scenario tells a story with all guarantees checked, and then shows that all that it left can be deleted.
func scenario(t *testing.T, story func(*testing.T, *World)) {
	t.Helper()
	conditions := Conditions{Seed: *seed, Transition: 200 * time.Millisecond, Jitter: 20 * time.Millisecond, CheckPatches: true, Trace: traceOutput()}
	violation := Run(t, conditions, func(t *testing.T, w *World) {
		story(t, w)
		w.OnChange, w.OnCall = nil, nil
		clear(w.Tenants)
		w.Calm()
		w.DeleteEverything()
	})
	if violation != nil {
		t.Fatal(violation)
	}
}

// running returns a cluster that is ready.
func (w *World) running(controlPlanes, workers int32, edits ...func(*v1alpha1.Cluster)) *v1alpha1.Cluster {
	cluster := NewCluster("shop", controlPlanes, workers)
	for _, edit := range edits {
		edit(cluster)
	}
	w.Create(cluster)
	w.Settle()
	w.Refresh(cluster)
	return cluster
}

// firstMachine waits for the machine that runs kubeadm init.
func (w *World) firstMachine(cluster *v1alpha1.Cluster) *v1alpha1.Machine {
	w.Await("the first machine is created", func() bool { return w.ControlPlanes(cluster) != nil })
	return w.ControlPlanes(cluster)[0]
}

// newcomer waits for a machine whose name is not among the known.
func (w *World) newcomer(known []*v1alpha1.Machine) *v1alpha1.Machine {
	isNew := func(machine *v1alpha1.Machine) bool { return !slices.Contains(names(known), machine.Name) }
	w.Await("a new machine is created", func() bool { return List(w, isNew) != nil })
	return List(w, isNew)[0]
}

func (w *World) setTransition(duration time.Duration) {
	w.must(w.Cloud.Configure(func(settings *sim.Settings) { settings.Transition = duration }))
}

func (w *World) destroyHost(machine *v1alpha1.Machine) {
	w.Refresh(machine)
	if !w.RemoveByHand(hostOf(machine)) {
		w.abort(AsExpected, "Machine %s has no host to destroy", machine.Name)
	}
}

func (w *World) killKubelet(machine *v1alpha1.Machine) { w.must(w.Cloud.KillKubelet(hostOf(machine))) }

func hostOf(machine *v1alpha1.Machine) string { return machine.Status.Ledger.ID(provider.HostKey) }

func (w *World) resourceIDs() (ids []string) {
	for _, resource := range w.Resources() {
		ids = append(ids, resource.ID)
	}
	return ids
}

func (w *World) resourceTypes() (types []string) {
	for _, resource := range w.Resources() {
		types = append(types, resource.Type)
	}
	return types
}

// calls is a record of calls to the cloud and to clusters.
type calls []sim.Call

func (w *World) recordCalls() *calls {
	var record calls
	w.OnCall = func(call sim.Call) { record = append(record, call) }
	return &record
}

// of returns the calls that are among some TYPE or TYPE:OPERATION, each as TYPE:OPERATION.
func (c *calls) of(wanted ...string) (actions []string) {
	for _, call := range *c {
		if action := call.Type + ":" + call.Operation; slices.Contains(wanted, call.Type) || slices.Contains(wanted, action) {
			actions = append(actions, action)
		}
	}
	return actions
}

// recordDeletes keeps the names of the machines, in the order that their deletes are asked for.
func (w *World) recordDeletes() *[]string {
	var deleted []string
	w.OnChange = func(change memapi.Change) {
		if before, ok := change.Before.(*v1alpha1.Machine); ok && before.DeletionTimestamp == nil && (change.After == nil || change.After.GetDeletionTimestamp() != nil) {
			deleted = append(deleted, before.Name)
		}
	}
	return &deleted
}

func names(machines []*v1alpha1.Machine) (names []string) {
	for _, machine := range machines {
		names = append(names, machine.Name)
	}
	return names
}

// survivors returns the names that are in both lists.
func survivors(before, after []*v1alpha1.Machine) []string {
	return slices.DeleteFunc(names(before), func(name string) bool { return !slices.Contains(names(after), name) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func mentions(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s does not mention %q: %s", what, part, text)
		}
	}
}

// takes checks how much fake time do takes.
func takes(t *testing.T, what string, least, most time.Duration, do func()) {
	t.Helper()
	start := time.Now()
	do()
	if took := time.Since(start); took < least || took > most {
		t.Errorf("%s took %s, want from %s to %s", what, took, least, most)
	}
}
