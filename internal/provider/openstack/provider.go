// Package openstack runs clusters on Nova servers. Each type of resource has a
// file, with how it is found, made and deleted. cluster.go and machine.go declare
// which ones a cluster has, and search.go finds those that it made itself.
package openstack

import (
	"context"
	"errors"
	"net/http"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
	"slipway.dev/slipway/internal/workload"
)

// Register adds the provider to a registry. Wrap, if not nil, stands between it and the cloud.
func Register(registry provider.Registry, wrap func(http.RoundTripper) http.RoundTripper) {
	registry["openstack"] = project{sessions: &provider.Sessions[*session]{}, wrap: wrap}
}

// project is the provider.
type project struct {
	*session
	sessions *provider.Sessions[*session]
	wrap     func(http.RoundTripper) http.RoundTripper
}

// Connect implements provider.Connector.
func (p project) Connect(credentials provider.Credentials) provider.Provider {
	p.session = p.sessions.Get(credentials, func() *session { return newSession(credentials, p.wrap) })
	return p
}

const callTimeout = 30 * time.Second

// Cloud implements provider.Provider.
func (p project) Cloud() engine.Cloud {
	drivers := map[string]engine.Driver{}
	for _, k := range kinds() {
		drivers[k.Name] = p.driver(k)
	}
	return engine.Cloud{
		Drivers: drivers, Account: p.identify, Search: p.search, GoWithCluster: []string{memberType, addressHolderType},
		// Reads are consistent, so this settle time is only for a call that a busy service is still at.
		CallTimeout: callTimeout, Settle: 20 * time.Second, Poll: time.Second, Recheck: time.Minute,
	}
}

// Prepare implements provider.Provider. Hosts download their own release.
func (project) Prepare(v1alpha1.Version) *v1alpha1.Wait { return nil }

// Workload implements provider.Provider.
func (project) Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error) {
	return workload.Connect(cluster.Status.ControlPlaneEndpoint, pki, time.Now())
}

// Inventory implements provider.Provider.
func (s *session) Inventory(ctx context.Context) (all []provider.Tagged, _ error) {
	if _, err := s.identify(ctx); err != nil {
		return nil, err
	}
	var errs []error
	for _, k := range kinds() {
		if k.Untagged || !s.has(k.Requires) {
			continue
		}
		items, err := k.List(s, ctx, query{})
		errs = append(errs, s.explain(k.Requires, "list "+k.Name+"s", err))
		for _, it := range items {
			if it.Tags[resource.OwnerTag] != "" {
				all = append(all, it.Tagged(k.Name))
			}
		}
	}
	resource.Order(all, kinds())
	return all, errors.Join(errs...)
}
