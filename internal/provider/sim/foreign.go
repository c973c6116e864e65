package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

const (
	// ForeignTag has the name of a cluster that another tool made.
	ForeignTag = "sim.slipway.dev/foreign-cluster"
	// AdoptedTag is on what Slipway has adopted, and has the name that its owner came with.
	AdoptedTag = "slipway.dev/adopted"
)

// AddForeign makes a running cluster as another tool would. Its Nodes are named for their addresses, and its disks go with nothing.
func (c *Cloud) AddForeign(name string, version v1alpha1.Version, controlPlanes, workers int) error {
	return c.transact(func(s *state, now time.Time) (err error) {
		if s.foreign(name, now) != nil {
			return fmt.Errorf("the simulated cloud has a cluster %s already", name)
		}
		add := func(resource Resource, uses ...string) string {
			resource.Tags, resource.Uses = map[string]string{ForeignTag: name}, uses
			made, createErr := s.create(resource, now.Add(-s.Settings.Transition), 0)
			err = cmp.Or(err, createErr)
			return made.ID
		}
		network := add(Resource{Type: Network, Name: name})
		subnet, gateway, group := add(Resource{Type: Subnet, Name: name}, network), add(Resource{Type: Gateway, Name: name}, network), add(Resource{Type: SecurityGroup, Name: name}, network)
		balancer := add(Resource{Type: LoadBalancer, Name: name}, subnet, gateway, group)
		for i := range controlPlanes + workers {
			node := fmt.Sprintf("ip-%d.%s.internal", s.Serial, name)
			instance := Resource{Type: Instance, Name: node, Guest: &Guest{Role: bootstrap.JoinWorker, Version: version, ProviderID: "other://" + node, Ran: true}}
			if i < controlPlanes {
				instance.Balancer, instance.Guest.Role = balancer, bootstrap.JoinControlPlane
			}
			add(instance, subnet, group, add(Resource{Type: Volume, Name: node}))
		}
		return err
	})
}

// foreign returns the resources of another tool's cluster, oldest first.
func (s *state) foreign(name string, now time.Time) (all []*Resource) {
	for _, id := range slices.SortedFunc(maps.Keys(s.Resources), compareIDs) {
		if resource := s.Resources[id]; resource.Tags[ForeignTag] == name && resource.visible(now) {
			all = append(all, resource)
		}
	}
	return all
}

// Survey implements provider.Adopter.
func (p *Provider) Survey(_ context.Context, survey *provider.Survey) error {
	var resources []*Resource
	err := p.cloud.transact(func(s *state, now time.Time) error {
		resources = s.foreign(survey.Name, now)
		return nil
	})
	if err != nil || resources == nil {
		return cmp.Or(err, error(engine.Errorf(v1alpha1.NotFound, "the simulated cloud has no cluster %s of another tool's", survey.Name).WithFix("make one with slipway sim foreign %s.", survey.Name)))
	}
	survey.Origin, survey.From, survey.Created = resources[0].ID+resources[0].CreatedAt.UTC().Format(time.RFC3339Nano), "another tool's "+survey.Name, resources[0].CreatedAt
	survey.Needs = map[string][]string{Subnet: {Network}, Gateway: {Network}, SecurityGroup: {Network}, LoadBalancer: {Subnet, Gateway, SecurityGroup}, Instance: {Volume}}
	survey.HostsNeed = []string{Subnet, SecurityGroup}
	var controlPlanes, workers int32
	for _, resource := range resources {
		survey.NoteOwner(resource.Tags[ClusterTag])
		entry := v1alpha1.LedgerEntry{Key: resource.Type, Type: resource.Type, Name: resource.Name, ID: resource.ID, Outputs: resource.found(resource.ReadyAt).Outputs}
		switch resource.Type {
		case Volume:
		case Instance:
			host := &provider.RunningHost{
				Name: strings.ReplaceAll(resource.Name, ".internal", ""), Node: resource.Name, ProviderID: resource.Guest.ProviderID,
				ControlPlane: resource.Balancer != "", Version: resource.Guest.Version, Created: resource.CreatedAt,
			}
			entry.Key, survey.Cluster.Spec.Version = provider.HostKey, host.Version
			host.Resources.Own(entry)
			host.Resources.Own(v1alpha1.LedgerEntry{Key: Volume, Type: Volume, Name: resource.Name, ID: resource.Uses[len(resource.Uses)-1]})
			if survey.Hosts = append(survey.Hosts, host); host.ControlPlane {
				controlPlanes++
			} else {
				host.Pool, workers = "workers", workers+1
			}
		case LoadBalancer:
			survey.Endpoint = v1alpha1.APIEndpoint{Host: resource.Address, Port: provider.APIPort}
			fallthrough
		default:
			survey.Resources.Own(entry)
		}
	}
	survey.Cluster.Spec.ControlPlane = &v1alpha1.ControlPlaneSettings{Replicas: &controlPlanes}
	survey.Cluster.Spec.Workers = []v1alpha1.WorkerPool{{Name: "workers", Replicas: &workers}}
	// A simulated cluster checks no key.
	survey.Keys = bootstrap.PKI{}
	for _, purpose := range bootstrap.Purposes {
		if survey.Keys[purpose], err = purpose.Generate(survey.Created); err != nil {
			return err
		}
	}
	return nil
}

// Tag implements provider.Adopter. The cloud keeps Nodes and etcd members by their cluster's ID, so a host's appear with its tags.
func (p *Provider) Tag(_ context.Context, ledger *v1alpha1.Ledger, placement string) error {
	return p.retag(ledger, func(s *state, resource *Resource, key string, now time.Time) {
		isNew := resource.Tags[OwnerTag] == ""
		maps.Copy(resource.Tags, map[string]string{OwnerTag: ledger.Owner, KeyTag: key, ClusterTag: ledger.Cluster, AdoptedTag: ledger.Adoption.Name})
		if resource.Guest == nil || !isNew || ledger.DeleteOnly() {
			return
		}
		resource.Tags[PlacementTag] = placement
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: resource.Name}, Spec: corev1.NodeSpec{ProviderID: resource.Guest.ProviderID}}
		node.Status.NodeInfo.KubeletVersion = string(resource.Guest.Version)
		if s.putNode(ledger.Cluster+"/"+resource.Name, node); resource.Balancer != "" {
			s.putEtcd(ledger.Cluster, &etcd{Members: append(slices.Clone(cmp.Or(s.Etcd[ledger.Cluster], &etcd{}).Members), newMember(s, resource, now, false))})
		}
	})
}

// Untag implements provider.Adopter.
func (p *Provider) Untag(_ context.Context, ledger *v1alpha1.Ledger) error {
	return p.retag(ledger, func(s *state, resource *Resource, _ string, _ time.Time) {
		maps.DeleteFunc(resource.Tags, func(key, _ string) bool { return key != ForeignTag })
		s.forgetCluster(ledger.Cluster)
	})
}

func (p *Provider) retag(ledger *v1alpha1.Ledger, edit func(s *state, resource *Resource, key string, now time.Time)) error {
	return p.cloud.transact(func(s *state, now time.Time) error {
		for _, entry := range provider.AdoptedEntries(ledger) {
			if present := s.Resources[entry.ID]; present.visible(now) {
				edited := *present
				edited.Tags = maps.Clone(present.Tags)
				edit(s, &edited, entry.Key, now)
				s.putResource(edited.ID, &edited)
			}
		}
		return nil
	})
}
