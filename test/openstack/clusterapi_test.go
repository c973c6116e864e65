//go:build linux

package openstack_test

import (
	"encoding/base64"
	"errors"
	"strings"
	"text/template"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/groups"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"

	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/openstacklab"
)

// capo makes the Cluster default/shop in the order of Cluster API's OpenStack provider, with its names and descriptions.
// Like that provider, it stops at the first refusal.
type capo struct {
	p                                                    *tenant
	CloudsYAML, Image, Flavor                            string
	External, Network, Subnet, Router, Balancer, Address string
	// Failed has the server of a machine that never became ready, and its port.
	Failed          struct{ Server, Port string }
	Groups, Servers map[string]string
	Deleting        bool
}

const (
	capoName        = "k8s-clusterapi-cluster-default-shop"
	capoDescription = "Created by cluster-api-provider-openstack cluster default-shop"
)

func (p *tenant) runCAPO(externalNetwork string) *capo {
	c := &capo{
		p: p, External: externalNetwork, Groups: map[string]string{}, Servers: map[string]string{},
		CloudsYAML: base64.StdEncoding.EncodeToString(p.CloudsYAML()), Image: openstacklab.Image, Flavor: openstacklab.Flavor,
	}
	if networks.Get(ctx, p.Network, externalNetwork).Err != nil {
		return c
	}
	c.addNetwork()
	if p.noBalancerRole { // The lab's own client has it.
		return c
	}
	balancer, err := loadbalancers.Create(ctx, p.LoadBalancer, loadbalancers.CreateOpts{Name: capoName + "-kubeapi", Description: capoDescription, VipSubnetID: c.Subnet}).Extract()
	lab.Check(p.t, err)
	c.Balancer = balancer.ID
	c.awaitBalancer()
	c.Address = lab.Must(floatingips.Create(ctx, p.Network, floatingips.CreateOpts{FloatingNetworkID: c.External, PortID: balancer.VipPortID, Description: capoDescription}).Extract()).FloatingIP
	name := balancer.Name + "-6443"
	listener := lab.Must(listeners.Create(ctx, p.LoadBalancer, listeners.CreateOpts{Name: name, LoadbalancerID: c.Balancer, Protocol: listeners.ProtocolTCP, ProtocolPort: 6443}).Extract())
	c.awaitBalancer()
	pool := lab.Must(pools.Create(ctx, p.LoadBalancer, pools.CreateOpts{Name: name, ListenerID: listener.ID, Protocol: pools.ProtocolTCP, LBMethod: pools.LBMethodRoundRobin}).Extract())
	c.awaitBalancer()
	address := c.addServer("shop-control-plane-x", "controlplane").FixedIPs[0].IPAddress
	lab.Must(pools.CreateMember(ctx, p.LoadBalancer, pool.ID, pools.CreateMemberOpts{Name: name + "-shop-control-plane-x", Address: address, ProtocolPort: 6443}).Extract())
	c.addServer("shop-md-0-x", "worker")
	c.awaitBalancer()
	return c
}

func (c *capo) addNetwork() {
	api := c.p.Network
	c.Network = lab.Must(networks.Create(ctx, api, networks.CreateOpts{Name: capoName}).Extract()).ID
	c.Subnet = lab.Must(subnets.Create(ctx, api, subnets.CreateOpts{Name: capoName, Description: capoDescription, NetworkID: c.Network, IPVersion: 4, CIDR: "10.6.0.0/24"}).Extract()).ID
	c.Router = lab.Must(routers.Create(ctx, api, routers.CreateOpts{Name: capoName, Description: capoDescription, GatewayInfo: &routers.GatewayInfo{NetworkID: c.External}}).Extract()).ID
	lab.Must(routers.AddInterface(ctx, api, c.Router, routers.AddInterfaceOpts{SubnetID: c.Subnet}).Extract())
	for _, role := range []string{"controlplane", "worker"} {
		c.Groups[role] = lab.Must(groups.Create(ctx, api, groups.CreateOpts{Name: "k8s-cluster-default-shop-secgroup-" + role, Description: "Cluster API managed group"}).Extract()).ID
	}
}

func (c *capo) awaitBalancer() {
	lab.Eventually(c.p.t, func() error {
		if status := lab.Must(loadbalancers.Get(ctx, c.p.LoadBalancer, c.Balancer).Extract()).ProvisioningStatus; status != "ACTIVE" {
			return errors.New(status)
		}
		return nil
	})
}

func (c *capo) addPort(name, role string) *ports.Port {
	return lab.Must(ports.Create(ctx, c.p.Network, ports.CreateOpts{Name: name, Description: capoDescription, NetworkID: c.Network, SecurityGroups: &[]string{c.Groups[role]}}).Extract())
}

func (c *capo) addServer(name, role string) *ports.Port {
	p, port := c.p, c.addPort(name+"-0", role)
	options := servers.CreateOpts{Name: name, Networks: []servers.Network{{Port: port.ID}}}
	for _, flavor := range lab.Must(flavors.ExtractFlavors(lab.Must(flavors.ListDetail(p.Compute, nil).AllPages(ctx)))) {
		if flavor.Name == c.Flavor {
			options.FlavorRef = flavor.ID
		}
	}
	options.ImageRef = lab.Must(images.ExtractImages(lab.Must(images.List(p.Image, images.ListOpts{Name: c.Image}).AllPages(ctx))))[0].ID
	c.Servers[name] = lab.Must(servers.Create(ctx, p.Compute, options, nil).Extract()).ID
	lab.Check(p.t, servers.WaitForStatus(p.t.Context(), p.Compute, c.Servers[name], "ACTIVE"))
	return port
}

// objects returns what the management cluster would have.
func (c *capo) objects() string {
	var text strings.Builder
	lab.Check(c.p.t, template.Must(template.ParseFiles("testdata/clusterapi.yaml")).Execute(&text, c))
	return text.String()
}
