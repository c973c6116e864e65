package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// clusterRecord is what Slipway reads of an OpenStackCluster, in v1beta1 or v1beta2.
type clusterRecord struct {
	Spec struct {
		Router, Network     *struct{}
		Subnets             []struct{}
		APIServerFloatingIP string
		APIServer           struct{ FloatingIP string }
	}
	Status struct {
		Network struct {
			ID      string
			Subnets []identified
		}
		Router                                                               identified
		APIServerLoadBalancer, APIServerManagedLoadBalancer                  struct{ ID, IP string }
		ControlPlaneSecurityGroup, WorkerSecurityGroup, BastionSecurityGroup identified
		Bastion                                                              struct{ ID, FloatingIP string }
	}
}

type identified struct{ ID string }

// survey is one look at a cluster that Cluster API made.
type survey struct {
	*session
	*provider.Survey
	record clusterRecord
	spec   *v1alpha1.OpenStackCluster
	// base is in the names and descriptions of what it made. Another management cluster may have the same.
	base string
	// ownNetwork is true if the network was made for this cluster. Ports are all that are on it.
	ownNetwork bool
	ports      []ports.Port
	// shared is true if another cluster of the same name uses its network or its groups.
	shared bool
}

// Survey implements provider.Adopter.
func (p project) Survey(ctx context.Context, found *provider.Survey) error {
	if found.Record == nil {
		return engine.Errorf(v1alpha1.Invalid, "only Cluster API's objects say which servers are a cluster's").WithFix("use --from-cluster-api.")
	}
	s := &survey{session: p.session, Survey: found, spec: found.Cluster.Spec.Provider.OpenStack, base: found.Namespace + "-" + found.Name}
	if err := json.Unmarshal(found.Record, &s.record); err != nil {
		return fmt.Errorf("reading what Cluster API has recorded: %w", err)
	}
	found.Needs = resource.NeedsOf(kinds())
	found.Needs[engine.SearchType] = []string{subnetType, routerInterfaceType, securityGroupType}
	found.Needs[floatingIPType] = []string{routerInterfaceType} // Cluster API leaves each on its port.
	found.Needs[memberType] = []string{portType, serverType}
	for _, step := range []struct {
		resourceType string
		run          func(context.Context) error
	}{
		{portType, s.findNamesake}, {networkType, s.addNetwork}, {subnetType, s.addSubnets}, {routerType, s.addRouter}, {securityGroupType, s.addGroups},
		{serverType, s.addServers}, {loadBalancerType, s.addBalancer}, {floatingIPType, s.addAddresses}, {volumeType, s.noteVolumes},
	} {
		k := kindOf(step.resourceType)
		if !s.has(k.Requires) {
			continue
		}
		err := s.explain(k.Requires, "list "+k.Name+"s", step.run(ctx))
		if s.Ending || k.Name == volumeType {
			err = s.Resources.SkipIfDenied(k.Name, err)
		}
		if err != nil {
			return err
		}
	}
	s.describe()
	return nil
}

// describe names the subnet as if it were borrowed. The ledger says what is the cluster's own.
func (s *survey) describe() {
	s.spec.Network, s.spec.ExternalNetwork, s.spec.Bastion = v1alpha1.OpenStackNetwork{}, "", nil
	if subnet := s.Resources.Entry(subnetKey); subnet != nil {
		s.spec.Network.Subnet = v1alpha1.NameOrID(subnet.ID)
	} else {
		s.Obstaclef("its subnet was not found")
	}
	switch {
	case s.Endpoint.Port != provider.APIPort:
		s.Obstaclef("its API is not on port %d", provider.APIPort)
	case s.Resources.Entry(balancerKey) != nil:
		s.spec.Endpoint = v1alpha1.OpenStackEndpoint{LoadBalancer: "Octavia", Internal: s.Resources.Entry(balancerAddressKey) == nil}
	case s.Resources.Entry(machineAddressKey) != nil:
		s.spec.Endpoint = v1alpha1.OpenStackEndpoint{LoadBalancer: "None"}
	default:
		s.Obstaclef("its API's address is neither that of a load balancer nor a floating IP, so Slipway could not put a new machine behind it")
	}
}

// madeFor reports whether a description is the one that Cluster API gives this cluster's resources.
func (s *survey) madeFor(description string) bool {
	return adoptedPattern.ReplaceAllString(description, "") == "Created by cluster-api-provider-openstack cluster "+s.base
}

func (s *survey) usualName() string { return "k8s-clusterapi-cluster-" + s.base }

const unproven = "it has the cluster's name, which another cluster may have too, and nothing else proves whose it is"

// take owns a resource, or else borrows it if it has a key, which says that the cluster relies on it.
func (s *survey) take(resourceType, key string, it item, own bool) {
	if own {
		it.Adopt(s.Survey, &s.Resources, resourceType, key)
	} else if key != "" {
		s.Resources.Borrow(v1alpha1.LedgerEntry{Key: key, Type: resourceType, Name: it.Name, ID: it.ID, Outputs: it.Outputs})
	}
}

// keepUnproven tells of a resource that has only its name to show, unless it is another of Slipway's clusters'.
func (s *survey) keepUnproven(resourceType string, it item) {
	if it.Tags[resource.OwnerTag] == "" {
		s.Resources.Keep(resourceType, it.Name, it.ID, unproven)
	}
}

func (s *survey) addNetwork(ctx context.Context) error {
	if err := s.checkSight(ctx); err != nil && s.record.Status.Network.ID != "" {
		return err
	}
	recorded, options := s.record.Status.Network.ID, networks.ListOpts{ID: s.record.Status.Network.ID}
	if recorded == "" {
		options = networks.ListOpts{Name: s.usualName(), ProjectID: s.projectID()}
	}
	all, err := collect(ctx, networks.List(s.client(neutron), options), networks.ExtractNetworks)
	for _, network := range all {
		switch it := networkItem(network); {
		case it.ID == recorded:
			s.ownNetwork = it.Name == s.usualName() && s.record.Spec.Network == nil && s.record.Spec.Subnets == nil && !s.shared
			if s.ownNetwork {
				s.take(networkType, networkKey, it, true)
			}
			s.ports, err = s.portsWith(ctx, ports.ListOpts{NetworkID: it.ID})
			return err
		case it.Name == s.usualName():
			s.keepUnproven(networkType, it)
		}
	}
	if err == nil && recorded != "" {
		s.Notef("Its network %s was not found. If Cluster API has not deleted that, these credentials are for another project.", recorded)
	}
	return err
}

func (s *survey) addSubnets(ctx context.Context) error {
	network := s.record.Status.Network
	if network.ID == "" {
		return nil
	}
	all, err := collect(ctx, subnets.List(s.client(neutron), subnets.ListOpts{NetworkID: network.ID}), subnets.ExtractSubnets)
	for _, subnet := range all {
		own, key := s.ownNetwork && s.madeFor(subnet.Description), ""
		if subnet.IPVersion == 4 && s.Resources.Entry(subnetKey) == nil && (slices.Contains(network.Subnets, identified{subnet.ID}) || own) {
			key = subnetKey
		}
		s.take(subnetType, key, subnetItem(subnet), own && subnet.NetworkID == network.ID)
	}
	return err
}

// addRouter takes the interfaces on the cluster's own subnets too, whoever's router has them.
func (s *survey) addRouter(ctx context.Context) error {
	var attached []string
	for _, port := range s.ports {
		isInterface := strings.HasPrefix(port.DeviceOwner, "network:router_interface") || port.DeviceOwner == "network:ha_router_replicated_interface"
		if isInterface && s.ownNetwork {
			s.take(routerInterfaceType, routerInterfaceKey, portItem(port), true)
			attached = append(attached, port.DeviceID)
		}
	}
	if s.record.Spec.Router != nil || s.shared {
		return nil
	}
	all, err := collect(ctx, routers.List(s.client(neutron), routers.ListOpts{Name: s.usualName(), ProjectID: s.projectID()}), routers.ExtractRouters)
	for _, router := range all {
		switch it := routerItem(router); {
		case !s.madeFor(router.Description):
		case it.ID == s.record.Status.Router.ID || slices.Contains(attached, it.ID):
			s.take(routerType, routerKey, it, true)
		case s.record.Status.Router.ID == "":
			s.keepUnproven(routerType, it)
		}
	}
	return err
}

func (s *survey) addGroups(ctx context.Context) error {
	status := s.record.Status
	keys := map[string]string{status.WorkerSecurityGroup.ID: nodesGroupKey, status.ControlPlaneSecurityGroup.ID: controlPlaneGroupKey, status.BastionSecurityGroup.ID: bastionGroupKey}
	all, err := s.securityGroups(ctx, query{})
	for _, it := range resource.Map(all, securityGroupItem) {
		named := strings.HasPrefix(it.Name, "k8s-cluster-"+s.base+"-secgroup-")
		if key := keys[it.ID]; key != "" {
			s.take(securityGroupType, key, it, named && !s.shared)
		} else if named && status.WorkerSecurityGroup.ID == "" {
			s.keepUnproven(securityGroupType, it)
		}
	}
	return err
}

func (s *survey) addBalancer(ctx context.Context) error {
	recorded := cmp.Or(s.record.Status.APIServerLoadBalancer.ID, s.record.Status.APIServerManagedLoadBalancer.ID)
	all, err := s.loadBalancers(ctx, query{})
	if err != nil && recorded != "" && !s.shared {
		s.Resources.Own(v1alpha1.LedgerEntry{Key: balancerKey, Type: loadBalancerType, ID: recorded})
	}
	for _, balancer := range all {
		if balancer.ID == recorded || recorded == "" && s.ownNetwork && s.madeFor(balancer.Description) && s.Resources.Has(balancer.VipSubnetID) {
			s.take(loadBalancerType, balancerKey, loadBalancerItem(balancer), s.madeFor(balancer.Description) && !s.shared)
		}
	}
	return err
}

// addAddresses leaves the user the one that the spec names, even if Cluster API has made it.
func (s *survey) addAddresses(ctx context.Context) error {
	status, chosen := s.record.Status, cmp.Or(s.record.Spec.APIServerFloatingIP, s.record.Spec.APIServer.FloatingIP)
	recorded := []string{s.Endpoint.Host, status.APIServerLoadBalancer.IP, status.APIServerManagedLoadBalancer.IP, status.Bastion.FloatingIP}
	all, err := s.floatingIPs(ctx, query{})
	for _, ip := range all {
		it, key := floatingIPItem(ip), ""
		switch {
		case ip.FloatingIP != s.Endpoint.Host:
		case s.Resources.Entry(balancerKey) != nil:
			key = balancerAddressKey
		default:
			key = machineAddressKey
		}
		inPlace := s.ownNetwork && slices.ContainsFunc(s.ports, func(port ports.Port) bool { return port.ID == ip.PortID })
		made := s.madeFor(ip.Description) && ip.FloatingIP != chosen
		own := made && !s.shared && (inPlace || slices.Contains(recorded, ip.FloatingIP))
		if s.take(floatingIPType, key, it, own); made && !own && ip.PortID == "" {
			s.keepUnproven(floatingIPType, it)
		}
	}
	return err
}

// noteVolumes tells of a disk that was made for a server which never came. Any other goes with its server.
func (s *survey) noteVolumes(ctx context.Context) error {
	if !slices.ContainsFunc(s.Hosts, func(host *provider.RunningHost) bool { return host.Resources.Entry(provider.HostKey) == nil }) {
		return nil
	}
	all, err := s.volumes(ctx, query{})
	for _, volume := range all {
		if len(volume.Attachments) == 0 && slices.ContainsFunc(s.Hosts, func(host *provider.RunningHost) bool { return volume.Name == host.Name+"-root" }) {
			s.Resources.Keep(volumeType, volume.Name, volume.ID, "it has the name of a machine's disk, and nothing else proves whose it is")
		}
	}
	return err
}
