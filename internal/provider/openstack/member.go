package openstack

import (
	"context"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// memberType is a control-plane machine's place in the API's pool. Its name is its mark.
// In an adopted cluster, its location is the balancer's ID.
const memberType = "member"

func memberKind() kind {
	return kind{
		Name: memberType, Requires: octavia, Untagged: true, List: (*session).members,
		Remove: func(s *session, ctx context.Context, ref engine.Ref, id string) error {
			pool, err := s.apiPool(ctx, ref)
			if pool == nil {
				return err
			}
			return pools.DeleteMember(ctx, s.client(octavia), pool.ID, id).ExtractErr()
		},
	}
}

// apiPool returns nil if the cluster has none.
func (s *session) apiPool(ctx context.Context, member engine.Ref) (*pools.Pool, error) {
	if member.Location != "" {
		return s.poolBehind(ctx, member.Location)
	}
	cluster := member.Cluster
	all, err := collect(ctx, pools.List(s.client(octavia), pools.ListOpts{Name: poolName(cluster), ProjectID: s.projectID()}), pools.ExtractPools)
	if i := slices.IndexFunc(all, func(pool pools.Pool) bool { return pool.Name == poolName(cluster) && len(pool.Loadbalancers) > 0 }); i >= 0 {
		return &all[i], nil
	}
	return nil, err
}

// poolBehind returns the pool that a balancer sends the API's port to, or nil.
func (s *session) poolBehind(ctx context.Context, balancer string) (*pools.Pool, error) {
	listener, err := s.apiListener(ctx, balancer)
	if listener == nil || listener.DefaultPoolID == "" {
		return nil, err
	}
	pool, err := pools.Get(ctx, s.client(octavia), listener.DefaultPoolID).Extract()
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return pool, nil
}

// members returns none of a balancer in ERROR. That takes no change, so no machine is made to wait for one.
func (s *session) members(ctx context.Context, q query) (items []item, _ error) {
	pool, err := s.apiPool(ctx, q.Ref)
	if pool == nil {
		return nil, err
	}
	balancer, err := loadbalancers.Get(ctx, s.client(octavia), pool.Loadbalancers[0].ID).Extract()
	if err != nil || balancer.ProvisioningStatus == "ERROR" {
		return nil, ignoreNotFound(err)
	}
	all, err := collect(ctx, pools.ListMembers(s.client(octavia), pool.ID, nil), pools.ExtractMembers)
	for _, member := range all {
		if it := memberItem(member); it.Tags[resource.OwnerTag] == q.Ref.Owner || it.ID == q.Ref.ID {
			items = append(items, it)
		}
	}
	return items, ignoreNotFound(err)
}

func memberItem(member pools.Member) item {
	it := newItem(member.ID, member.Name, member.Name, member.CreatedAt)
	switch it.Detail = "it is " + member.ProvisioningStatus; member.ProvisioningStatus {
	case "ACTIVE":
	case "PENDING_DELETE":
		it.Status = engine.Deleting
	default:
		it.Status = engine.Starting
	}
	// A driver with no monitor says NO_MONITOR, and then nothing more can be known.
	if it.Status == engine.Ready && member.OperatingStatus == "ERROR" {
		it.Status, it.Detail = engine.Starting, "it does not pass the balancer's health check yet"
	}
	return it
}

func (p *plan) addMember(subnet string, shared *ledger) {
	var balancer string
	if shared.Adoption != nil {
		balancer = shared.ID(balancerKey)
	}
	p.add(memberKind(), engine.Resource{
		Key: provider.BalancerMemberKey, Name: p.name, Location: balancer, DependsOn: []string{portKey, provider.HostKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			pool, err := p.apiPool(ctx, ref)
			if err == nil && pool == nil {
				err = engine.Errorf(v1alpha1.Pending, "the cluster's load balancer is not in place")
			}
			if err != nil {
				return engine.Found{}, err
			}
			if p.ledger.Adoption != nil { // It has one from before, with no mark.
				all, err := collect(ctx, pools.ListMembers(p.client(octavia), pool.ID, nil), pools.ExtractMembers)
				if i := slices.IndexFunc(all, func(member pools.Member) bool { return member.Address == l.Output(portKey, provider.AddressOutput) }); i >= 0 {
					return memberItem(all[i]).Found, nil
				} else if err != nil {
					return engine.Found{}, err
				}
			}
			return made(memberItem)(pools.CreateMember(ctx, p.client(octavia), pool.ID, pools.CreateMemberOpts{
				Name: p.name + " " + markOf(ref).String(), Address: l.Output(portKey, provider.AddressOutput), ProtocolPort: provider.APIPort, SubnetID: subnet,
			}).Extract())
		},
	})
}
