//go:build linux

package openstack_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"

	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

func TestDNSServersCanBeSetAndChanged(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "endpoint: {loadBalancer: None}, network: {dnsServers: [192.0.2.53]}")
	plane := p.Plane(t)
	for _, servers := range [][]string{{"192.0.2.53"}, {"192.0.2.54", "192.0.2.55"}} {
		plane.Edit(func(spec *v1alpha1.ClusterSpec) { spec.Provider.OpenStack.Network.DNSServers = servers }).Build()
		if has := lab.Must(subnets.Get(ctx, p.Network, plane.Cluster().Status.Ledger.ID("subnet")).Extract()).DNSNameservers; !slices.Equal(has, servers) {
			t.Errorf("the subnet has %v, not %v", has, servers)
		}
	}
}

func TestNodesAreLetInByTheRoutersIPv4Address(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "endpoint: {allowedCIDRs: [203.0.113.0/24]}")
	const sixFirst = `"external_fixed_ips": [{"ip_address": "2001:db8::1"}, `
	p.rewrite("/routers", `"external_fixed_ips": [`, sixFirst, `"external_fixed_ips":[`, sixFirst)
	plane := p.Plane(t).Build()
	cluster := plane.Cluster()
	router := lab.Must(routers.Get(ctx, p.Network, cluster.Status.Ledger.ID("router")).Extract())
	listener := lab.Must(listeners.ExtractListeners(lab.Must(listeners.List(p.LoadBalancer, nil).AllPages(ctx))))[0]
	lab.AssertContains(t, strings.Join(listener.AllowedCIDRs, " "), router.GatewayInfo.ExternalFixedIPs[0].IPAddress+"/32", "203.0.113.0/24")
}
