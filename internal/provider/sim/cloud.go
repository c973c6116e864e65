// Package sim is a simulated cloud, and the provider that builds clusters in
// it. The cloud has the shape of a real one: it refuses to delete what is in
// use, does not keep names unique, and takes latency and faults. It runs
// nothing, and its nodes and etcd members are simulated too.
package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// The types of resource.
const (
	Network       = "network"
	Subnet        = "subnet"
	Gateway       = "gateway"
	SecurityGroup = "securitygroup"
	LoadBalancer  = "loadbalancer"
	Instance      = "instance"
	Volume        = "volume"
)

// Types lists the types of resource.
var Types = []string{Network, Subnet, Gateway, SecurityGroup, LoadBalancer, Instance, Volume}

// The tags that Slipway gives its resources.
const (
	OwnerTag   = "slipway.dev/owner"
	KeyTag     = "slipway.dev/key"
	ClusterTag = "slipway.dev/cluster"
	// HolderTag has a cluster's mark, and PlacementTag an instance's place in its cluster.
	HolderTag    = "slipway.dev/holder"
	PlacementTag = "slipway.dev/placement"
)

const (
	// CallTimeout is how long a caller waits for the cloud.
	CallTimeout = 3 * time.Second
	// Settle is the cloud's promise: a call has its effect within this time, or never.
	Settle = time.Second
	// lateness is how long a call that lands late takes to.
	lateness = Settle * 8 / 10
)

// Resource is a simulated resource.
type Resource struct {
	ID   string            `json:"id"`
	Type string            `json:"type"`
	Name string            `json:"name"`
	Tags map[string]string `json:"tags,omitempty"`
	// Account is that of the credentials that it was made with, if any.
	Account string `json:"account,omitempty"`
	// Uses has the IDs of the resources that cannot be deleted before this one.
	Uses    []string `json:"uses,omitempty"`
	Address string   `json:"address,omitempty"`
	// Balancer is the ID of the load balancer that an instance is a target of.
	Balancer string `json:"balancer,omitempty"`
	// Guest is what runs on an instance.
	Guest *Guest `json:"guest,omitempty"`

	// A resource is seen from CreatedAt, is ready from ReadyAt, and once
	// deleted is seen until GoneAt and holds what it uses until FreedAt.
	CreatedAt time.Time `json:"createdAt"`
	ReadyAt   time.Time `json:"readyAt"`
	GoneAt    time.Time `json:"goneAt,omitzero"`
	FreedAt   time.Time `json:"freedAt,omitzero"`
}

func (r *Resource) visible(now time.Time) bool {
	return r != nil && !now.Before(r.CreatedAt) && (r.GoneAt.IsZero() || now.Before(r.GoneAt))
}

// Cloud is a simulated cloud. Several processes may have the same folder open.
type Cloud struct {
	// Clock is the cloud's time.
	Clock clock.PassiveClock
	// Sleep waits out latency and hangs.
	Sleep func(context.Context, time.Duration)
	// Intercept, if set, stands between the caller and each call.
	Intercept func(call Call, send func() error) error

	mutex   sync.Mutex
	state   *state
	journal *journal
	// watches is keyed by cluster ID.
	watches map[string][]*nodeWatch
}

// New returns an empty cloud that lives in memory.
func New() *Cloud {
	return &Cloud{Clock: clock.RealClock{}, Sleep: sleep, state: newState(), watches: map[string][]*nodeWatch{}}
}

// Open returns the cloud that is kept in a folder. The folder is made by the first change.
func Open(dir string) *Cloud {
	cloud := New()
	cloud.journal = &journal{dir: dir}
	return cloud
}

func sleep(ctx context.Context, duration time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	<-ctx.Done()
}

// transact runs do on the present state, and stores what it changed, even if it fails.
func (c *Cloud) transact(do func(s *state, now time.Time) error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	defer c.notifyWatches()
	run := func(s *state) error {
		now := c.Clock.Now()
		s.reap(now)
		return do(s, now)
	}
	if c.journal != nil {
		return c.journal.transact(&c.state, run)
	}
	defer c.state.takeChanges()
	return run(c.state)
}

// List returns every resource, even those that the cloud does not show yet, oldest first.
func (c *Cloud) List() (resources []Resource, err error) {
	err = c.transact(func(s *state, now time.Time) error {
		for _, id := range slices.SortedFunc(maps.Keys(s.Resources), compareIDs) {
			if resource := s.Resources[id]; resource.GoneAt.IsZero() || now.Before(resource.GoneAt) {
				resources = append(resources, *resource)
			}
		}
		return nil
	})
	return resources, err
}

// compareIDs orders IDs by their serial number.
func compareIDs(a, b string) int {
	return strings.Compare(a[strings.LastIndex(a, "-"):], b[strings.LastIndex(b, "-"):])
}

// Add makes a resource by hand, as a user or a stranger would, past any fault.
func (c *Cloud) Add(resource Resource) (added Resource, err error) {
	err = c.transact(func(s *state, now time.Time) error {
		added, err = s.create(resource, now, 0)
		return err
	})
	return added, err
}

// Remove deletes a resource by hand, at once and past any fault. It must not be in use.
func (c *Cloud) Remove(id string) error {
	return c.transact(func(s *state, now time.Time) error {
		if err := s.checkDelete(id, now); err != nil {
			return err
		}
		s.erase(id)
		return nil
	})
}

func (s *state) create(resource Resource, now time.Time, delay time.Duration) (Resource, error) {
	for _, id := range resource.Uses {
		if used := s.Resources[id]; !used.visible(now) || !used.GoneAt.IsZero() {
			return Resource{}, engine.Errorf(v1alpha1.NotFound, "the simulated cloud has no resource %q", id)
		}
	}
	serial := s.nextSerial()
	resource.ID = fmt.Sprintf("%s-%08d", resource.Type, serial)
	resource.CreatedAt = now.Add(delay)
	resource.ReadyAt = resource.CreatedAt.Add(s.Settings.Transition)
	switch resource.Type {
	case Instance:
		resource.Address = fmt.Sprintf("10.%d.%d.%d", serial>>16&0xff, serial>>8&0xff, serial&0xff)
	case LoadBalancer:
		resource.Address = resource.ID + ".sim.invalid"
	}
	s.putResource(resource.ID, &resource)
	return resource, nil
}

func (s *state) checkDelete(id string, now time.Time) error {
	if !s.Resources[id].visible(now) {
		return engine.Errorf(v1alpha1.NotFound, "the simulated cloud has no resource %q", id)
	}
	if users := s.lookUp(usedBy(id)); len(users) > 0 {
		return engine.Errorf(v1alpha1.InUse, "%s is in use by %s (%s)", id, users[0].ID, users[0].Name)
	}
	return nil
}

func (s *state) delete(id string, now time.Time, delay time.Duration) error {
	if err := s.checkDelete(id, now); err != nil {
		return err
	}
	resource := *s.Resources[id]
	if !resource.GoneAt.IsZero() {
		return engine.Errorf(v1alpha1.Invalid, "%s is already being deleted", id)
	}
	resource.GoneAt = now.Add(delay + s.Settings.Transition)
	resource.FreedAt = resource.GoneAt
	if resource.Type == LoadBalancer { // Its interfaces linger, as on real clouds.
		resource.FreedAt = resource.GoneAt.Add(s.Settings.Transition)
	}
	s.putResource(id, &resource)
	s.reap(now)
	return nil
}

// reap erases the resources whose delete is complete.
func (s *state) reap(now time.Time) {
	for _, resource := range s.lookUp(beingDeleted) {
		if !now.Before(resource.FreedAt) {
			s.erase(resource.ID)
		}
	}
}

// erase removes a resource, and with the last one of a cluster all that ran in it.
func (s *state) erase(id string) {
	cluster := s.Resources[id].Tags[ClusterTag]
	s.putResource(id, nil)
	if cluster != "" && len(s.index[inCluster(cluster)]) == 0 {
		s.forgetCluster(cluster)
	}
}
