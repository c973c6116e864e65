//go:build linux

package openstack_test

import (
	"slices"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"

	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
)

func TestMarks(t *testing.T) {
	t.Run("on the network", func(t *testing.T) {
		lab.Sample(t, 5)
		conformance.CheckMarks(t, newTenant(t, "endpoint: {loadBalancer: None}").Bed, nil)
	})
	t.Run("on a security group", func(t *testing.T) {
		lab.Sample(t, 5)
		p := newTenant(t, "network: {subnet: own}, endpoint: {loadBalancer: Octavia, internal: true}")
		network := lab.Must(networks.Create(ctx, p.Network, networks.CreateOpts{Name: "own"}).Extract()).ID
		subnet := lab.Must(subnets.Create(ctx, p.Network, subnets.CreateOpts{Name: "own", NetworkID: network, CIDR: "10.1.0.0/24", IPVersion: 4}).Extract()).ID
		conformance.CheckMarks(t, p.Bed, nil)
		for resourceType, id := range map[string]string{"networks": network, "subnets": subnet} {
			if tags := lab.Must(attributestags.List(ctx, p.Network, resourceType, id).Extract()); len(tags) > 0 {
				t.Errorf("the user's %s have the tags %q", resourceType, tags)
			}
		}
	})
	t.Run("beside the user's tags", func(t *testing.T) {
		lab.Sample(t, 5)
		p := newTenant(t, "endpoint: {loadBalancer: None}")
		plane := p.Plane(t).Build()
		cluster, marker := plane.Cluster(), plane.Provider()
		network := cluster.Status.Ledger.ID("network")
		lab.Check(t, attributestags.Add(ctx, p.Network, "networks", network, "team-a").ExtractErr())
		lab.Check(t, marker.WriteMark(ctx, cluster, "first"))
		lab.Check(t, marker.WriteMark(ctx, cluster, "cluster=default/shop"))
		tags := lab.Must(attributestags.List(ctx, p.Network, "networks", network).Extract())
		if slices.Sort(tags); !slices.Equal(tags, []string{"slipway.dev:holder:cluster=default:shop", "team-a"}) {
			t.Errorf("the network has the tags %q", tags)
		}
	})
}
