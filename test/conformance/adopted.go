package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/simulation/memapi"
	"slipway.dev/slipway/test/wire"
)

func (p *Plane) meetForeign() {
	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}}
	lab.Check(p.t, p.User.Create(context.Background(), system))
	p.foreign = p.bed.Foreign(p.t)
	p.id = lab.Must(move.Open(context.Background(), "the plane", p.User, all.Providers)).ID
}

// command runs a step of slipway adopt, and returns how often it has written to the plane, the source or the cloud.
// It is killed right after the write numbered dieAt, if that is not 0.
func (p *Plane) command(dieAt int, step func(context.Context, external.Adoption) error) (writes int, _ error) {
	ctx, kill := context.WithTimeout(context.Background(), 3*time.Minute)
	defer kill()
	wrote := func() {
		if writes++; writes == dieAt {
			kill()
		}
	}
	defer p.bed.Tap.OnWrite(nil)
	p.bed.Tap.OnWrite(wrote)
	api := &memapi.Client{Server: p.api, Intercept: func(request memapi.Request, send func() error) error {
		switch cluster := p.Cluster(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case request.Key.Kind == "Lease": // No leader is elected.
			return apierrors.NewNotFound(schema.GroupResource{Resource: "leases"}, "")
		case request.Verb != memapi.Read:
			defer wrote()
		case cluster != nil && move.Releasing(cluster) && cluster.Status.Ledger.ClosedFor == "": // The command waits for the controllers to let go.
			p.Round()
		}
		return send()
	}}
	a := p.foreign
	a.Plane, a.API, a.Cluster = lab.Must(move.Open(ctx, "the plane", api, all.Providers)), api, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "shop"}
	a.Providers, a.Catalog, a.Say = p.bed.Start(), all.Providers, func(string, ...any) {}
	if a.Source != nil {
		a.Source = new(*a.Source)
		a.Source.API = patchCounter{a.Source.API, wrote}
	}
	err := step(ctx, a)
	p.Calls = append(p.Calls, p.bed.Tap.Take()...)
	return writes, err
}

type patchCounter struct {
	client.Client
	wrote func()
}

func (c patchCounter) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	defer c.wrote()
	return c.Client.Patch(ctx, obj, patch, options...)
}

func adopt(ctx context.Context, a external.Adoption) error {
	if cluster, err := a.Adopted(ctx); err != nil {
		return err
	} else if cluster != nil {
		return a.Confirm(ctx)
	}
	plan, err := a.Plan(ctx)
	if err == nil {
		_, err = a.Run(ctx, plan)
	}
	return err
}

func undo(ctx context.Context, a external.Adoption) error { return a.Undo(ctx) }

// Adopt does what slipway adopt does, and is killed after the write numbered dieAt, if that is not 0.
func (p *Plane) Adopt(dieAt int) error {
	_, err := p.command(dieAt, adopt)
	return err
}

// undo runs slipway adopt --undo again if it fails, and checks that nothing of Slipway's is left.
func (p *Plane) undo(dieAt int, foreign []string) (writes int) {
	p.t.Helper()
	writes, err := p.command(dieAt, undo)
	if err != nil {
		if _, err = p.command(0, undo); err != nil && strings.Contains(err.Error(), "nothing to undo") {
			err = nil // It was killed after its last write.
		}
	}
	lab.Check(p.t, err)
	if p.bed.AssertListing(p.t, foreign); !p.Gone() {
		p.t.Errorf("the undo has left objects:\n%s", p)
	}
	return writes
}

// tryAdoption adopts another tool's cluster and hands it back, and returns the greater of their counts of writes.
func (p *Plane) tryAdoption() int {
	if p.bed.Foreign == nil {
		return 0
	}
	foreign := p.bed.List(p.t)
	writes, err := p.command(0, adopt)
	lab.Check(p.t, err)
	p.assertLeftAlone(foreign)
	return max(writes, p.undo(0, foreign))
}

// assertLeftAlone lets the controllers take an adopted cluster up, and checks that they make and delete nothing.
func (p *Plane) assertLeftAlone(foreign []string) {
	p.t.Helper()
	if !p.Run(p.Built) {
		p.t.Fatalf("the adopted cluster is not taken up:\n%s", p)
	}
	p.Round()
	identities := func(listing []string) (lines []string) {
		for _, line := range listing {
			lines = append(lines, strings.Join(strings.Fields(line)[:2], " "))
		}
		return slices.Sorted(slices.Values(lines))
	}
	if diff := cmp.Diff(identities(foreign), identities(p.bed.List(p.t))); diff != "" {
		p.t.Errorf("the adoption has made or deleted resources (-before +after):\n%s", diff)
	}
}

func (usual life) adoptionCases() []testCase {
	all := slices.DeleteFunc(usual.deleteCases(), func(c testCase) bool { return strings.HasSuffix(c.name, "noticed") }) // Its network is not mended.
	const perCase = 8
	for first := 1; first <= usual.steps; first += perCase {
		all = append(all, testCase{fmt.Sprintf("the adoption and its undo are killed at writes %d to %d", first, first+perCase-1), func(p *Plane, _ []string) {
			for dieAt, foreign := first, p.bed.List(p.t); dieAt < first+perCase; dieAt++ {
				if err := p.Adopt(dieAt); err != nil && !errors.Is(err, context.Canceled) {
					p.t.Log(err)
				}
				if p.Round(); dieAt%perCase != 0 { // Or else it is undone half way.
					lab.Check(p.t, p.Adopt(0))
					p.assertLeftAlone(foreign)
				}
				p.undo(dieAt, foreign)
			}
		}})
	}
	for _, mishap := range []wire.Mishap{wire.Throttle, wire.Fail, wire.LoseReply} {
		all = append(all, testCase{fmt.Sprintf("%s at every action of the adoption", mishap), func(p *Plane, _ []string) {
			foreign := p.bed.List(p.t)
			p.bed.Tap.Set(wire.Rule{Actions: "*", Mishap: mishap, Times: 1})
			lab.Eventually(p.t, func() error { return p.Adopt(0) })
			p.assertLeftAlone(foreign)
		}})
	}
	for _, mishap := range []wire.Mishap{wire.Throttle, wire.Fail, wire.LoseReply, wire.Crash} {
		all = append(all, testCase{fmt.Sprintf("%s at every action of the delete", mishap), func(p *Plane, _ []string) {
			p.Build().bed.Tap.Set(wire.Rule{Actions: "*", Mishap: mishap, Times: 1})
			p.Delete().Finish()
			p.assertInOrder()
		}})
	}
	return all
}
