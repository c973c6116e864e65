package resource_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// fleet is a cloud that has a host for each of a cluster's machines, and counts its calls.
type fleet struct {
	hosts    []resource.Item
	engines  []*engine.Engine
	clock    *clocktesting.FakeClock
	calls    int
	listFail error
}

func (f *fleet) list(_ context.Context, q resource.Query) ([]resource.Item, error) {
	if f.calls++; q.Cluster != "" {
		return f.hosts, f.listFail
	}
	return f.hosts, nil
}

type hostDriver struct {
	resource.Driver[*fleet, struct{}]
}

func (hostDriver) Delete(context.Context, engine.Ref, string) error {
	return errors.New("nothing is to be deleted")
}

func newFleet(t *testing.T, machines int) *fleet {
	f := &fleet{clock: clocktesting.NewFakeClock(time.Unix(1e9, 0))}
	kind := resource.Kind[*fleet, struct{}]{Name: "host", UniqueIDs: true, PerMachine: true, List: (*fleet).list}
	driver := hostDriver{resource.Driver[*fleet, struct{}]{Kind: kind, Session: f, Explain: func(err error) error { return err }, Listings: &resource.Listings{}}}
	cloud := engine.Cloud{Drivers: map[string]engine.Driver{"host": driver}, CallTimeout: time.Minute, Recheck: time.Minute}
	for i := range machines {
		id := fmt.Sprint(i)
		f.hosts = append(f.hosts, resource.Item{Found: engine.Found{ID: id}, Tags: map[string]string{resource.OwnerTag: id, resource.KeyTag: "host"}})
		f.engines = append(f.engines, &engine.Engine{Cloud: cloud, Clock: f.clock, Ledger: &v1alpha1.Ledger{Owner: id, Cluster: "shop"}, LastObserved: engine.LastObserved{}})
	}
	f.rest(t, 2*time.Minute)
	return f
}

// rest reconciles every machine each ten seconds, and returns how many calls that took.
func (f *fleet) rest(t *testing.T, duration time.Duration) int {
	before := f.calls
	for range duration / (10 * time.Second) {
		for _, e := range f.engines {
			f.clock.Step(10 * time.Second / time.Duration(len(f.engines)))
			if _, err := e.Ensure(t.Context(), []engine.Resource{{Key: "host", Type: "host", Irreplaceable: true}}); err != nil {
				t.Fatal(err)
			}
		}
	}
	return f.calls - before
}

func TestCallsAtRestDoNotGrowWithTheMachines(t *testing.T) {
	for _, machines := range []int{1, 1000} {
		if calls := newFleet(t, machines).rest(t, 10*time.Minute); calls != 10 {
			t.Errorf("%d machines take %d calls in ten minutes", machines, calls)
		}
	}
}

func TestALostHostShowsWithinTheRecheck(t *testing.T) {
	for name, listFail := range map[string]error{"the listing works": nil, "the listing fails": errors.New("throttled")} {
		f := newFleet(t, 100)
		f.hosts, f.listFail = slices.Delete(f.hosts, 42, 43), listFail
		f.rest(t, 70*time.Second)
		for i, e := range f.engines {
			if problem := e.Ledger.Entry("host").Problem; (problem != nil) != (i == 42) || problem != nil && problem.Class != v1alpha1.Lost {
				t.Errorf("%s: machine %d has the problem %v", name, i, problem)
			}
		}
	}
}
