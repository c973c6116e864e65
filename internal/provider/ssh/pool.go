package ssh

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// sighting is what a host said, or why it said nothing.
type sighting struct {
	facts
	err error
	at  time.Time
}

const (
	// sightingLifetime spares a pool a survey for each of the machines that are placed together.
	sightingLifetime = 3 * time.Second
	surveysAtOnce    = 32
)

func (s *session) look(ctx context.Context, at server) *sighting {
	ctx, cancel := context.WithTimeout(ctx, 2*loginTimeout)
	defer cancel()
	f, err := s.ask(ctx, at, callOf("survey"))
	seen := &sighting{f, err, time.Now()}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sightings[at] = seen
	return seen
}

// recall returns a recent sighting. A host that was silent is tried again on the side, so that it slows no other.
func (s *session) recall(ctx context.Context, at server) *sighting {
	s.mutex.Lock()
	last := s.sightings[at]
	stale := last == nil || time.Since(last.at) > sightingLifetime
	silent := last != nil && last.err != nil
	if stale && silent {
		s.sightings[at] = &sighting{err: last.err, at: time.Now().Add(2 * loginTimeout)}
		go s.look(context.WithoutCancel(ctx), at)
	}
	s.mutex.Unlock()
	if stale && !silent {
		return s.look(ctx, at)
	}
	return last
}

// forget drops what is known of a host whose claim has changed.
func (s *session) forget(host server) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for at := range s.sightings {
		if at.address == host.address {
			delete(s.sightings, at)
		}
	}
}

// survey returns a sighting of each host, in their order.
func survey(ctx context.Context, hosts []v1alpha1.SSHHost, see func(context.Context, server) *sighting) []*sighting {
	sightings := make([]*sighting, len(hosts))
	var group errgroup.Group
	group.SetLimit(surveysAtOnce)
	for i, host := range hosts {
		group.Go(func() error {
			if at, err := serverOf(host.SSHServer); err != nil {
				sightings[i] = &sighting{err: err}
			} else {
				sightings[i] = see(ctx, at)
			}
			return nil
		})
	}
	_ = group.Wait() // Each error is in its sighting.
	return sightings
}

// Inventory implements provider.Provider. Hosts are listed nowhere but in a cluster's spec.
func (*Provider) Inventory(context.Context) ([]provider.Tagged, error) {
	return nil, errors.New("SSH hosts cannot be listed: name them with --hosts")
}

// InventoryOf implements provider.Pool.
func (p *Provider) InventoryOf(ctx context.Context, cluster *v1alpha1.Cluster) (all []provider.Tagged, _ error) {
	var errs []error
	for _, host := range survey(ctx, cluster.Spec.Provider.SSH.Hosts, p.session.look) {
		if host.err != nil {
			errs = append(errs, errors.New(host.err.Error())) // Its advice is for a machine, and there may be none.
		}
		var dependsOn []string
		for _, kind := range kinds {
			if host.claim.Owner == "" || !kind.exists(host.facts) {
				break
			}
			all = append(all, provider.Tagged{
				Ref: engine.Ref{
					Owner: host.claim.Owner, Key: kind.key, Cluster: host.claim.Cluster,
					ID: host.seen.String(), Name: host.claim.Name, Location: host.seen.location(),
				},
				Type: kind.name, DependsOn: dependsOn, Created: host.claim.Created, AdoptedAs: host.claim.Node,
			})
			if kind.key == provider.HostKey {
				all[len(all)-1].Placement = host.claim.Placement
			}
			dependsOn = []string{kind.key}
		}
	}
	return all, errors.Join(errs...)
}

// Verdict is whether a host of a pool could become a node.
type Verdict struct {
	Host, Key string
	// Unfit says why a host that answered could not.
	Unfit string
	Err   error
}

// Check looks at each host of a pool, and changes none.
func (*Provider) Check(ctx context.Context, credentials provider.Credentials, cluster *v1alpha1.Cluster) (verdicts []Verdict) {
	hosts := cluster.Spec.Provider.SSH.Hosts
	for i, host := range survey(ctx, hosts, newSession(credentials).look) {
		verdicts = append(verdicts, Verdict{string(hosts[i].Address), string(host.seen.key), host.unfit(cluster.Spec.Version, cluster.Spec.Provider.SSH.SharedKernel), host.err})
	}
	return verdicts
}
