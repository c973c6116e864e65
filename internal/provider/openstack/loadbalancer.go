package openstack

import (
	"context"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/monitors"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	loadBalancerType = "load-balancer"
	balancerKey      = "load-balancer"
	driverOutput     = "driver"
	// ovn is the driver that keeps clients' addresses, has one balancing method, and filters nothing.
	ovn = "ovn"
)

func loadBalancerKind() kind {
	return kind{
		Name: loadBalancerType, Requires: octavia, Needs: []string{subnetType, routerInterfaceType},
		List: resource.Listing((*session).loadBalancers, loadBalancerItem),
		// Its listeners, pools, members and monitors go with it. No other delete works on one in ERROR.
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return loadbalancers.Delete(ctx, s.client(octavia), id, loadbalancers.DeleteOpts{Cascade: true}).ExtractErr()
		},
	}
}

func (s *session) loadBalancers(ctx context.Context, q query) ([]loadbalancers.LoadBalancer, error) {
	options := loadbalancers.ListOpts{ID: q.ID, Description: descriptionOf(q), ProjectID: s.project(q)}
	all, err := collect(ctx, loadbalancers.List(s.client(octavia), options), loadbalancers.ExtractLoadBalancers)
	return slices.DeleteFunc(all, func(balancer loadbalancers.LoadBalancer) bool {
		return balancer.ProvisioningStatus == "DELETED" || balancer.ProjectID != s.projectID()
	}), err
}

func loadBalancerItem(balancer loadbalancers.LoadBalancer) item {
	it := newItem(balancer.ID, balancer.Name, balancer.Description, balancer.CreatedAt)
	it.Outputs, it.Detail = map[string]string{provider.AddressOutput: balancer.VipAddress, portOutput: balancer.VipPortID, driverOutput: balancer.Provider}, "it is "+balancer.ProvisioningStatus
	switch balancer.ProvisioningStatus {
	case "ACTIVE":
	case "PENDING_DELETE":
		it.Status = engine.Deleting
	case "ERROR":
		it.Status, it.Detail = engine.Broken, "Octavia has it in ERROR"
	default:
		it.Status = engine.Starting
	}
	return it
}

// poolName lets a machine find the pool with no ledger but its own.
func poolName(cluster string) string { return "slipway-api-" + cluster }

// addLoadBalancer declares the API's. It may be made again if its address is a floating IP.
func (p *plan) addLoadBalancer(allowed func(*ledger) []string, dependsOn ...string) *engine.Resource {
	return p.add(loadBalancerKind(), engine.Resource{
		Key: balancerKey, Name: p.name + "-api", DependsOn: dependsOn,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			return made(loadBalancerItem)(loadbalancers.Create(ctx, p.client(octavia), loadbalancers.CreateOpts{
				Name: ref.Name, Description: markOf(ref).String(), VipSubnetID: l.ID(subnetKey),
			}).Extract())
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			if found.Status == engine.Broken {
				return found, brokenBalancer(found.ID)
			}
			if found.Status != engine.Ready {
				return found, nil
			}
			clients, method := allowed(l), pools.LBMethodRoundRobin
			if found.Outputs[driverOutput] == ovn {
				clients, method = nil, pools.LBMethodSourceIpPort // The machines' security group limits the clients.
			}
			step, err := p.equip(ctx, found.ID, l.Cluster, clients, method)
			if step != "" {
				found.Status, found.Detail = engine.Starting, "Octavia is setting up its "+step
			}
			return found, err
		},
	})
}

// equip makes one change and returns what to, since a balancer takes none while it is at another.
func (s *session) equip(ctx context.Context, balancer, cluster string, allowed []string, method pools.LBMethod) (step string, _ error) {
	client := s.client(octavia)
	listener, err := s.apiListener(ctx, balancer)
	if err != nil {
		return "", err
	}
	const idleMilliseconds = 3_600_000 // By default a quiet kubectl exec would be cut after 50 seconds.
	switch {
	case listener == nil:
		return "listener", listeners.Create(ctx, client, listeners.CreateOpts{
			Name: "api", LoadbalancerID: balancer, Protocol: listeners.ProtocolTCP, ProtocolPort: provider.APIPort, AllowedCIDRs: allowed,
			TimeoutClientData: new(idleMilliseconds), TimeoutMemberData: new(idleMilliseconds),
		}).Err
	case !slices.Equal(sortedSet(listener.AllowedCIDRs), sortedSet(allowed)):
		return "listener", listeners.Update(ctx, client, listener.ID, listeners.UpdateOpts{AllowedCIDRs: new(append([]string{}, allowed...))}).Err
	case listener.DefaultPoolID == "":
		return "pool", pools.Create(ctx, client, pools.CreateOpts{Name: poolName(cluster), ListenerID: listener.ID, Protocol: pools.ProtocolTCP, LBMethod: method}).Err
	}
	pool, err := pools.Get(ctx, client, listener.DefaultPoolID).Extract()
	if err != nil || pool.MonitorID != "" {
		return "", err
	}
	return "monitor", monitors.Create(ctx, client, monitors.CreateOpts{Name: "api", PoolID: pool.ID, Type: monitors.TypeTCP, Delay: 5, Timeout: 4, MaxRetries: 2, MaxRetriesDown: 2}).Err
}

// apiListener returns nil if the balancer has none.
func (s *session) apiListener(ctx context.Context, balancer string) (*listeners.Listener, error) {
	all, err := collect(ctx, listeners.List(s.client(octavia), listeners.ListOpts{LoadbalancerID: balancer}), listeners.ExtractListeners)
	for _, listener := range all {
		if listener.ProtocolPort == provider.APIPort && slices.Contains(listener.Loadbalancers, listeners.LoadBalancerID{ID: balancer}) {
			return &listener, nil
		}
	}
	return nil, err
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func brokenBalancer(id string) error {
	return engine.Errorf(v1alpha1.Invalid, "Octavia has the load balancer in ERROR").
		WithFix("have the cloud's operator fail it over. If its address is a floating IP, it is also made again after: openstack loadbalancer delete --cascade %s", id)
}
