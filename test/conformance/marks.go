package conformance

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// CheckMarks holds a provider to the contracts of provider.Marker and provider.Placement, with two clusters of one name.
// Permitted is as in Options. The bed's listing has to show tags, for a mark on what is borrowed to be found.
func CheckMarks(t *testing.T, bed Bed, permitted []string) {
	neighbour := bed.Plane(t).Build()
	own := NewPlane(t, bed)
	t.Cleanup(func() { own.Delete().Finish() })
	own.Build()
	cluster, other, ctx := own.Cluster(), neighbour.Cluster(), t.Context()
	marker := own.Provider()
	write := func(cluster *v1alpha1.Cluster, text string) {
		t.Helper()
		lab.Check(t, marker.WriteMark(ctx, cluster, text))
	}
	expect := func(when string, cluster *v1alpha1.Cluster, want string) {
		t.Helper()
		if got, err := own.Provider().ReadMark(ctx, cluster); got != want || err != nil {
			t.Errorf("%s, the mark is %q, with the error %v; want %q", when, got, err, want)
		}
	}
	expectNothingToMark := func(when string, cluster *v1alpha1.Cluster) {
		t.Helper()
		if err := marker.WriteMark(ctx, cluster, "astray"); !errors.Is(err, provider.ErrNothingToMark) {
			t.Errorf("%s, a write gives: %v", when, err)
		}
		expect(when, cluster, "")
	}

	// A plane that finds another's mark stands down, so each gets its own back for the delete.
	restore := func(cluster *v1alpha1.Cluster) func() {
		was := lab.Must(marker.ReadMark(ctx, cluster))
		return func() { write(cluster, was) }
	}
	func() {
		defer restore(cluster)()
		defer restore(other)()
		longest := "holder=0f-AZ/12 cluster=a.b/c " + strings.Repeat("x", 170)
		write(other, "holder=neighbour/3")
		write(cluster, longest)
		expect("after a write", cluster, longest)
		write(cluster, "holder=earlier/1")
		expect("after a second write", cluster, "holder=earlier/1")

		restored := withBareLedger(cluster, cluster.Status.Ledger.Owner)
		expect("with no entries", restored, "holder=earlier/1")
		write(restored, "holder=later/2")
		expectNothingToMark("for a namesake that has nothing", withBareLedger(cluster, "namesake0with0no0vpc"))

		builder := engine.Engine{Cloud: marker.Cloud(), Clock: &own.clock, Ledger: cluster.Status.Ledger.DeepCopy(), WriteAhead: func(context.Context) error {
			return errors.New("it would make a resource again")
		}}
		lab.Must(builder.Ensure(ctx, marker.ClusterResources(cluster)))
		expect("after a write with no entries, and an update of each resource", cluster, "holder=later/2")
		expect("next door", other, "holder=neighbour/3")

		for _, around := range []*v1alpha1.Cluster{restored, withBareLedger(cluster, "")} {
			marks, err := marker.Marks(ctx, around)
			if err != nil || len(marks) != 2 || marks[cluster.Status.Ledger.Owner] != "holder=later/2" || marks[other.Status.Ledger.Owner] != "holder=neighbour/3" {
				t.Errorf("the marks are %v, with the error %v", marks, err)
			}
		}
		bed.Tap.Take() // A command, which has no ID, may look further than one provider's permissions reach.
		write(cluster, "holder=last/4")
		lab.Must(marker.Marks(ctx, restored))
	}()
	inventory := lab.Must(provider.InventoryAround(ctx, marker, cluster))
	own.assertPlacements(inventory)
	for _, call := range bed.Tap.Take() {
		if permitted != nil && !slices.Contains(permitted, call.Action) {
			t.Errorf("%s is called, and users are not told to grant it", call.Action)
		}
	}
	foreign := func(resource provider.Tagged) bool { return resource.Cluster != cluster.Status.Ledger.Owner }
	whole := lab.Must(provider.InventoryAround(ctx, marker, withBareLedger(cluster, "")))
	if got, want := len(slices.DeleteFunc(inventory, foreign)), len(slices.DeleteFunc(whole, foreign)); got != want {
		t.Errorf("the cluster's own listing has %d of its resources, and the listing of all has %d", got, want)
	}

	own.Delete().Finish()
	expectNothingToMark("after the delete", cluster)
	assertDenialIsClassified(t, neighbour)
}

// Provider returns the cluster's provider, as a new process has it.
func (p *Plane) Provider() provider.Provider {
	cluster := p.bed.Cluster
	ledger := v1alpha1.Ledger{Provider: cluster.Spec.Provider.Name(), Access: cluster.Spec.Provider.Access()}
	chosen, _, err := p.bed.Start().Open(context.Background(), p.User, metav1.NamespaceDefault, &ledger)
	lab.Check(p.t, err)
	return chosen
}

func withBareLedger(cluster *v1alpha1.Cluster, owner string) *v1alpha1.Cluster {
	bare := cluster.DeepCopy()
	bare.Status = v1alpha1.ClusterStatus{}
	bare.Status.Ledger = v1alpha1.Ledger{Owner: owner, Access: cluster.Status.Ledger.Access}
	return bare
}

// assertPlacements checks that the first machine's host says where it belongs, and that nothing else of the cluster does.
func (p *Plane) assertPlacements(inventory []provider.Tagged) {
	p.t.Helper()
	cluster := p.Cluster()
	var got, want []string
	for _, resource := range inventory {
		if placement := provider.ParsePlacement(resource.Placement); resource.Cluster == cluster.Status.Ledger.Owner && resource.Placement != "" {
			got = append(got, strings.Join([]string{resource.Owner, resource.Key, placement.Role, string(placement.Version)}, " "))
		}
	}
	for _, machine := range p.Machines() {
		if machine.Status.Ledger.ID(provider.HostKey) != "" {
			want = append(want, machine.Status.Ledger.Owner+" host first "+string(cluster.Spec.Version))
		}
	}
	if !slices.Equal(got, want) || want == nil && !cluster.Spec.Provider.Managed() {
		p.t.Errorf("the placements are %q; want %q", got, want)
	}
}

// assertDenialIsClassified checks that a read which is denied does not pass for a cluster with no mark.
func assertDenialIsClassified(t *testing.T, p *Plane) {
	marker, cluster := p.Provider(), p.Cluster()
	lab.Must(marker.ReadMark(t.Context(), cluster)) // It has signed in.
	p.bed.Tap.Set(wire.Rule{Actions: "*", Mishap: wire.Deny})
	defer p.bed.Tap.Set()
	if _, err := marker.ReadMark(t.Context(), cluster); engine.ClassOf(err) != v1alpha1.Denied {
		t.Errorf("a denied read gives: %v", err)
	}
}

// ReadMark is tapped as mark:observe.
func (p tapped) ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (text string, _ error) {
	err := p.call(ctx, "mark:observe", false, func() (err error) {
		text, err = p.Provider.ReadMark(ctx, cluster)
		return err
	})
	return text, err
}

// WriteMark is tapped as mark:write.
func (p tapped) WriteMark(ctx context.Context, cluster *v1alpha1.Cluster, text string) error {
	return p.call(ctx, "mark:write", true, func() error { return p.Provider.WriteMark(ctx, cluster, text) })
}
