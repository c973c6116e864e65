package sim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

// The tags of what a simulated cluster makes for itself. They stand for its Services and PersistentVolumes too.
const (
	// MadeByTag has the cluster's cloud name.
	MadeByTag = "sim.slipway.dev/made-by"
	// PolicyTag has a volume's reclaim policy. One with none has no PersistentVolume.
	PolicyTag = "sim.slipway.dev/reclaim-policy"
)

// ReclaimPolicy is that of a volume's PersistentVolume.
type ReclaimPolicy string

// The reclaim policies, and the lack of a PersistentVolume.
const (
	ReclaimDelete ReclaimPolicy = "Delete"
	ReclaimRetain ReclaimPolicy = "Retain"
	Unclaimed     ReclaimPolicy = ""
)

// Expose makes the balancer of a Service, as a cluster's cloud controller would.
func (c *Cloud) Expose(cluster *v1alpha1.Cluster, service string) (Resource, error) {
	ledger := &cluster.Status.Ledger
	return c.addInside(cluster, Resource{Type: LoadBalancer, Name: service, Uses: []string{ledger.ID(Subnet), ledger.ID(Gateway)}}, Unclaimed)
}

// Provision makes the volume of a PersistentVolume, as a cluster's volume driver would.
func (c *Cloud) Provision(cluster *v1alpha1.Cluster, name string, policy ReclaimPolicy) (Resource, error) {
	return c.addInside(cluster, Resource{Type: Volume, Name: name}, policy)
}

func (c *Cloud) addInside(cluster *v1alpha1.Cluster, resource Resource, policy ReclaimPolicy) (added Resource, err error) {
	resource.Tags = map[string]string{MadeByTag: provider.CloudName(cluster)}
	if policy != Unclaimed {
		resource.Tags[PolicyTag] = string(policy)
	}
	err = c.transact(func(s *state, now time.Time) error {
		if !hasDrivers(cluster) || !s.apiUp(cluster.Status.Ledger.Owner, now) {
			return errors.New("no cloud drivers run in the simulated cluster")
		}
		added, err = s.create(resource, now, 0)
		return err
	})
	return added, err
}

func hasDrivers(cluster *v1alpha1.Cluster) bool {
	return cluster.Spec.Provider.Sim != nil && cluster.Spec.Provider.Sim.CloudDrivers
}

// madeBy returns what a cluster has made for itself of a type, oldest first.
func (s *state) madeBy(cluster, resourceType string, now time.Time) (made []*Resource) {
	for id := range s.index[taggedWith("", "")] {
		if resource := s.Resources[id]; resource.Type == resourceType && resource.visible(now) && provider.IsCloudName(resource.Tags[MadeByTag], cluster) {
			made = append(made, resource)
		}
	}
	slices.SortFunc(made, func(a, b *Resource) int { return cmp.Compare(a.ID, b.ID) })
	return made
}

// insideDriver also finds what a cluster made, which like what is borrowed is known by its ID alone.
type insideDriver struct{ engine.Driver }

func (d insideDriver) Observe(ctx context.Context, ref engine.Ref) ([]engine.Found, error) {
	ref.Borrowed = ref.Untagged()
	return d.Driver.Observe(ctx, ref)
}

func (p *Provider) search(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) ([]v1alpha1.LedgerEntry, error) {
	list := func(resourceType string) (made []*Resource, err error) {
		err = p.cloud.send(ctx, Call{Operation: Observe, Type: resourceType, Ref: ref}, func(s *state, now time.Time, _ time.Duration) error {
			made = s.madeBy(ref.Cluster, resourceType, now)
			return nil
		})
		if err != nil {
			return nil, err
		}
		return made, nil
	}
	findings := provider.Findings{Ledger: ledger}
	balancers, balancersErr := list(LoadBalancer)
	for _, balancer := range balancers {
		findings.Add(LoadBalancer, balancer.Name, balancer.ID, balancer.Uses...)
	}
	volumes, volumesErr := list(Volume)
	for _, volume := range volumes {
		findings.AddVolume(Volume, volume.Name, volume.ID)
	}
	err := errors.Join(
		findings.SkipIfDenied(LoadBalancer, balancersErr, len(findings.LastSeen().Services) > 0),
		findings.SkipIfDenied(Volume, volumesErr, findings.ExpectsVolumes()),
	)
	return findings.Entries, err
}

// ListInventory is the operation of a cluster's API that lists its Services and PersistentVolumes.
const ListInventory = "list-inventory"

// Inventory implements workload.OnCloud.
func (k *kubernetes) Inventory(ctx context.Context, _ workload.Drivers) (*v1alpha1.Inventory, error) {
	inventory := &v1alpha1.Inventory{}
	err := k.request(ctx, ListInventory, "", func(s *state, now time.Time) error {
		for _, balancer := range s.madeBy(k.cluster, LoadBalancer, now) {
			inventory.Services = append(inventory.Services, v1alpha1.InventoryService{Name: balancer.Name, Address: balancer.Address})
		}
		for _, volume := range s.madeBy(k.cluster, Volume, now) {
			if policy := ReclaimPolicy(volume.Tags[PolicyTag]); policy != Unclaimed {
				inventory.Volumes = append(inventory.Volumes, v1alpha1.InventoryVolume{Name: volume.Name, ID: volume.ID, Retain: policy == ReclaimRetain})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return inventory, nil
}
