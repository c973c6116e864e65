package conformance

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// List returns the cloud's own listing.
func (b Bed) List(t testing.TB) (lines []string) {
	t.Helper()
	lab.Eventually(t, func() (err error) {
		lines, err = b.Listing(context.Background())
		return err
	})
	return lines
}

// AssertListing fails unless the cloud has just what it had before.
func (b Bed) AssertListing(t testing.TB, before []string) {
	t.Helper()
	if diff := cmp.Diff(before, b.List(t)); diff != "" {
		t.Errorf("G2 or G3: the cloud is not as it was (-before +after):\n%s", diff)
	}
}

// Plane returns controllers that have the bed's cluster. When the test ends it is deleted, and the cloud must be as it is now.
func (b Bed) Plane(t testing.TB) *Plane {
	before, p := b.List(t), NewPlane(t, b)
	t.Cleanup(func() {
		b.Tap.Set()
		p.Delete().Finish()
		b.AssertListing(t, before)
	})
	return p
}

// Built reports whether the cluster's resources are ready, and those of its first machine. No node has to join.
func (p *Plane) Built() bool {
	ready := func(obj v1alpha1.Object) bool {
		return obj.GetDeletionTimestamp() == nil && meta.IsStatusConditionTrue(obj.GetProgress().Conditions, v1alpha1.InfrastructureReadyCondition)
	}
	cluster := p.Cluster()
	return cluster.Status.Ledger.DeleteOnly() || ready(cluster) && cluster.Status.ObservedGeneration == cluster.Generation &&
		(cluster.Spec.Provider.Managed() || slices.ContainsFunc(p.Machines(), func(m *v1alpha1.Machine) bool { return ready(m) }))
}

// Gone reports whether the plane has no object left.
func (p *Plane) Gone() bool { return len(p.objects()) == 0 }

// Build runs until the cluster is built. One of another tool's is adopted first.
func (p *Plane) Build() *Plane {
	p.t.Helper()
	if p.bed.Foreign != nil {
		lab.Check(p.t, p.Adopt(0))
	}
	if !p.Run(p.Built) {
		p.t.Fatalf("the cluster is not built:\n%s", p)
	}
	return p
}

// Stall runs until the controllers come to rest, and returns what they say.
func (p *Plane) Stall() string {
	p.t.Helper()
	p.Run(func() bool { return false })
	return p.String()
}

// Edit changes the cluster's spec.
func (p *Plane) Edit(change func(*v1alpha1.ClusterSpec)) *Plane {
	cluster := p.Cluster()
	change(&cluster.Spec)
	lab.Check(p.t, p.User.Update(context.Background(), cluster))
	return p
}

// Delete asks for the cluster's delete, and empties Calls.
func (p *Plane) Delete() *Plane {
	if cluster := p.Cluster(); cluster != nil {
		lab.Check(p.t, p.User.Delete(context.Background(), cluster))
	}
	p.Calls = nil
	return p
}

// Finish runs until a delete is through.
func (p *Plane) Finish() {
	p.t.Helper()
	if !p.Run(p.Gone) {
		p.t.Fatalf("G1: the delete does not finish:\n%s", p)
	}
}

// Actions returns the distinct actions of the calls that match, in order.
func (p *Plane) Actions(match func(wire.Call) bool) (actions []string) {
	for _, call := range p.Calls {
		if match(call) {
			actions = append(actions, call.Action)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

func (p *Plane) assertInOrder() {
	p.t.Helper()
	if refused := p.Actions(func(call wire.Call) bool { return call.InUse }); refused != nil && !p.bed.RealTime {
		p.t.Errorf("G6: the cloud refused %v, as something still depended on it", refused)
	}
}

// assertExplained checks that a stall is put down to a denial, with advice.
func (p *Plane) assertExplained() {
	p.t.Helper()
	for _, ledger := range p.Ledgers() {
		for _, entry := range ledger.Entries {
			if problem := entry.Problem; problem != nil && problem.Class == v1alpha1.Denied && problem.Fix != "" && strings.Contains(p.String(), problem.Message) {
				return
			}
		}
	}
	p.t.Errorf("G9: nothing tells of the denial:\n%s", p)
}

// assertKeptGoing checks that all that is left in a stalled delete is blocked, or held back by what is.
func (p *Plane) assertKeptGoing() {
	p.t.Helper()
	ledgers := p.Ledgers()
	if machines := len(p.Machines()); machines > 0 {
		ledgers = ledgers[:machines]
	}
	for i, ledger := range ledgers {
		if machines := p.Machines(); i < len(machines) && machines[i].IsControlPlane() && slices.ContainsFunc(machines, isWorker) {
			continue // The workers go first.
		}
		var excused []string
		for _, entry := range ledger.Entries {
			if entry.Problem != nil && entry.State.MayExist() {
				excused = append(append(excused, entry.Key), engine.HeldBack(ledger, entry.Key)...)
			}
		}
		for _, entry := range ledger.Entries {
			if entry.State.MayExist() && entry.Type != engine.SearchType && !slices.Contains(excused, entry.Key) {
				p.t.Errorf("G5: %s %s is left, and nothing holds it back:\n%s", entry.Type, entry.Name, p)
			}
		}
	}
}

func isWorker(machine *v1alpha1.Machine) bool { return !machine.IsControlPlane() }

// census counts the lines of each type that a listing has gained.
func census(before, after []string) map[string]int {
	counts := map[string]int{}
	for _, line := range after {
		if !slices.Contains(before, line) {
			resourceType, _, _ := strings.Cut(line, " ")
			counts[resourceType]++
		}
	}
	return counts
}
