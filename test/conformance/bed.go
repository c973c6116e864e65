// Package conformance holds a provider to the guarantees. It runs the real
// controllers over an API in memory, learns which calls a cluster's life takes,
// makes each go wrong in each way, and judges by the cloud's own listing.
package conformance

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/test/wire"
)

// Bed is a provider and its cloud. One case at a time runs on it.
type Bed struct {
	// Tap sees every call of the providers that Start returns.
	Tap *wire.Tap
	// Start returns the providers as a new process has them.
	Start func() provider.Registry
	// Cluster should have each type of resource. It is created in the namespace default, after Secrets.
	Cluster *v1alpha1.Cluster
	Secrets []*corev1.Secret
	// Foreign, if set, makes a cluster shop as another tool would, and says where an adoption finds it. It takes the place of Cluster.
	Foreign func(testing.TB) external.Adoption
	// Listing asks the cloud itself what it has. Each line starts with a type and a space.
	Listing func(context.Context) ([]string, error)
	// Imitate, if set, makes resources with no owner that have the names of those in a ledger.
	Imitate func(testing.TB, *v1alpha1.Ledger)
	// RealTime is for a cloud whose calls may land late, so that no wait can be skipped.
	RealTime bool
	// Patient is for a cloud whose reads lag by less than a second, so that a wait can be skipped after that.
	Patient bool
}

// AtDrivers puts a tap between the engine and a provider that has no wire. Its actions are TYPE:create, TYPE:observe and TYPE:delete.
func AtDrivers(inner provider.Provider, tap *wire.Tap) provider.Provider { return tapped{inner, tap} }

type tapped struct {
	provider.Provider
	tap *wire.Tap
}

func (p tapped) call(ctx context.Context, action string, writes bool, send func() error) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	switch p.tap.Pass(action, writes, func() bool { err = send(); return engine.ClassOf(err) == v1alpha1.InUse }) {
	case wire.Deny:
		return engine.Errorf(v1alpha1.Denied, "%s was denied", action)
	case wire.Throttle:
		return engine.Errorf(v1alpha1.Throttled, "%s was throttled", action)
	case wire.Fail, wire.LoseReply, wire.Crash:
		return errors.New(action + " got no answer")
	}
	return err
}

func (p tapped) Cloud() engine.Cloud {
	cloud, drivers := p.Provider.Cloud(), map[string]engine.Driver{}
	for resourceType, driver := range cloud.Drivers {
		drivers[resourceType] = tappedDriver{p, driver, resourceType}
	}
	cloud.Drivers = drivers
	return cloud
}

func (p tapped) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	return p.creates(p.Provider.ClusterResources(cluster))
}

func (p tapped) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	return p.creates(p.Provider.MachineResources(cluster, machine, data))
}

func (p tapped) creates(resources []engine.Resource) []engine.Resource {
	for i, resource := range resources {
		resources[i].Create = func(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (found engine.Found, _ error) {
			err := p.call(ctx, resource.Type+":create", true, func() (err error) {
				found, err = resource.Create(ctx, ref, ledger)
				return err
			})
			return found, err
		}
	}
	return resources
}

type tappedDriver struct {
	provider     tapped
	inner        engine.Driver
	resourceType string
}

func (d tappedDriver) Observe(ctx context.Context, ref engine.Ref) (found []engine.Found, _ error) {
	err := d.provider.call(ctx, d.resourceType+":observe", false, func() (err error) {
		found, err = d.inner.Observe(ctx, ref)
		return err
	})
	return found, err
}

func (d tappedDriver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	return d.provider.call(ctx, d.resourceType+":delete", true, func() error { return d.inner.Delete(ctx, ref, id) })
}
