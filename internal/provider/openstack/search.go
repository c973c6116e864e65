package openstack

import (
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// The cloud controller marks what it makes by its description alone, with the Service and the cluster's cloud name.
var (
	balancerDescription = regexp.MustCompile(`^Kubernetes external service (\S+) from cluster (\S+)$`)
	addressDescription  = regexp.MustCompile(`^Floating IP for Kubernetes external service (\S+) from cluster (\S+)$`)
	groupDescription    = regexp.MustCompile(`^Security Group for (\S+) Service LoadBalancer in cluster (\S+)$`)
)

// volumeClusterKey has the cloud name in the metadata of a volume that the driver made.
const volumeClusterKey = "cinder.csi.openstack.org/cluster"

// search is one look for what a cluster made for itself.
type search struct {
	*session
	provider.Findings
	cluster string
}

func (s *session) search(ctx context.Context, ref engine.Ref, l *ledger) ([]v1alpha1.LedgerEntry, error) {
	look := &search{session: s, Findings: provider.Findings{Ledger: l}, cluster: ref.Cluster}
	hasServices := len(look.LastSeen().Services) > 0
	var onNetwork []ports.Port
	var portsErr error
	if network := l.Output(subnetKey, networkOutput); network != "" {
		onNetwork, portsErr = s.portsWith(ctx, ports.ListOpts{NetworkID: network})
	}
	balancers, balancersErr := look.addBalancers(ctx, onNetwork)
	err := errors.Join(
		look.SkipIfDenied(portType, s.explain(neutron, "list ports", portsErr), hasServices),
		look.SkipIfDenied(loadBalancerType, s.explain(octavia, "list load-balancers", balancersErr), hasServices || look.showBalancer(onNetwork)),
		look.SkipIfDenied(securityGroupType, s.explain(neutron, "list security-groups", look.addGroups(ctx)), hasServices),
		look.SkipIfDenied(volumeType, s.explain(cinder, "list volumes", look.addVolumes(ctx)), look.ExpectsVolumes()),
	)
	if err == nil { // Until the balancers are known, an address cannot be told from one to keep.
		err = look.SkipIfDenied(floatingIPType, s.explain(neutron, "list floating-ips", look.addAddresses(ctx, balancers)), hasServices)
	}
	return look.Entries, err
}

// serviceOf returns the Service that a description names, as the inventory has it, and whether the description has this cluster's cloud name.
func (s *search) serviceOf(pattern *regexp.Regexp, description string) (service v1alpha1.InventoryService, ours bool) {
	parts := pattern.FindStringSubmatch(description)
	if parts == nil {
		return service, false
	}
	for _, known := range s.LastSeen().Services {
		if known.Name == parts[1] {
			service = known
		}
	}
	return service, provider.IsCloudName(parts[2], s.cluster)
}

func (s *search) addBalancers(ctx context.Context, onNetwork []ports.Port) (own []loadbalancers.LoadBalancer, _ error) {
	if !s.has(octavia) {
		return nil, nil
	}
	all, err := s.loadBalancers(ctx, query{})
	for _, balancer := range all {
		if _, ours := s.serviceOf(balancerDescription, balancer.Description); !ours && !s.servesAdopted(ctx, balancer) {
			continue
		}
		uses := []string{balancer.VipSubnetID, balancer.VipPortID, s.Ledger.ID(routerInterfaceKey)}
		// Octavia may leave the port of a balancer that has failed. One that the user supplied has another name.
		if i := slices.IndexFunc(onNetwork, func(port ports.Port) bool {
			return port.ID == balancer.VipPortID && isPortOf(port, balancer.ID)
		}); i >= 0 {
			s.Add(portType, onNetwork[i].Name, balancer.VipPortID, uses...)
		}
		s.Add(loadBalancerType, balancer.Name, balancer.ID, uses...)
		own = append(own, balancer)
	}
	// These are found by a second search, when the balancers are gone and the subnet is still in use.
	if api := s.Ledger.Entry(balancerKey); err == nil && own == nil && api != nil && !api.State.MayExist() && api.State != v1alpha1.Abandoned && api.State != v1alpha1.Borrowed {
		subnet := s.Ledger.ID(subnetKey)
		monitorsNothing := s.Ledger.Entry(networkKey) != nil && !slices.ContainsFunc(all, func(b loadbalancers.LoadBalancer) bool { return b.VipSubnetID == subnet })
		for _, port := range onNetwork {
			if isPortOf(port, api.ID) || monitorsNothing && port.Name == "ovn-lb-hm-"+subnet {
				s.Add(portType, port.Name, port.ID, subnet)
			}
		}
	}
	return own, err
}

// servesAdopted goes by place, since the name of an adopted cluster proves nothing: the balancer of a
// Service is on the cluster's own subnet, or has the address that the cluster showed for that Service.
func (s *search) servesAdopted(ctx context.Context, balancer loadbalancers.LoadBalancer) bool {
	if s.Ledger.Adoption == nil || !balancerDescription.MatchString(balancer.Description) {
		return false
	}
	service, _ := s.serviceOf(balancerDescription, balancer.Description)
	if subnet := s.Ledger.Entry(subnetKey); subnet != nil && subnet.ID == balancer.VipSubnetID && (subnet.Adopted || service.Address == balancer.VipAddress) {
		return true
	}
	if _, err := netip.ParseAddr(service.Address); err != nil {
		return false
	}
	ips, _ := s.floatingIPs(ctx, query{Name: service.Address}) // If they cannot be listed, that fails the search later.
	return slices.ContainsFunc(ips, func(ip floatingips.FloatingIP) bool {
		return ip.FloatingIP == service.Address && ip.PortID == balancer.VipPortID
	})
}

func isPortOf(port ports.Port, balancer string) bool {
	return port.Name == "octavia-lb-"+balancer || port.Name == "ovn-lb-vip-"+balancer
}

// showBalancer reports whether a network that Slipway made has the port of a balancer other than the API's.
func (s *search) showBalancer(onNetwork []ports.Port) bool {
	return s.Ledger.Entry(networkKey) != nil && slices.ContainsFunc(onNetwork, func(port ports.Port) bool {
		return port.DeviceOwner == "Octavia" && port.ID != s.Ledger.Output(balancerKey, portOutput)
	})
}

// addAddresses keeps an address that no Service is known to have: one that is gone may have asked for that.
func (s *search) addAddresses(ctx context.Context, balancers []loadbalancers.LoadBalancer) error {
	all, err := s.floatingIPs(ctx, query{})
	for _, ip := range all {
		service, ours := s.serviceOf(addressDescription, ip.Description)
		ours = ours || s.Ledger.Adoption != nil && onOneOf(ip, balancers)
		// A later Service may have taken the address over, which its description does not tell.
		keeps := func(other v1alpha1.InventoryService) bool { return other.KeepAddress && other.Address == ip.FloatingIP }
		switch {
		case !ours || s.Declared(ip.ID):
		case service.KeepAddress || slices.ContainsFunc(s.LastSeen().Services, keeps):
			s.Keep(floatingIPType, ip.FloatingIP, ip.ID, "its Service asks for it to be kept")
		case service.Address == ip.FloatingIP || onOneOf(ip, balancers):
			s.Add(floatingIPType, ip.FloatingIP, ip.ID)
		default:
			s.Keep(floatingIPType, ip.FloatingIP, ip.ID, "no Service is known to have it, so an earlier one may have asked for it to be kept")
		}
	}
	return err
}

// onOneOf reports whether an address is on the balancer that it was made for.
func onOneOf(ip floatingips.FloatingIP, balancers []loadbalancers.LoadBalancer) bool {
	return slices.ContainsFunc(balancers, func(balancer loadbalancers.LoadBalancer) bool {
		return ip.PortID != "" && balancer.VipPortID == ip.PortID && ip.Description == "Floating IP for "+balancer.Description
	})
}

func (s *search) addGroups(ctx context.Context) error {
	all, err := s.securityGroups(ctx, query{})
	for _, group := range all {
		if _, ours := s.serviceOf(groupDescription, group.Description); ours {
			s.Add(securityGroupType, group.Name, group.ID)
		}
	}
	return err
}

// addVolumes takes those with the cloud name, and those that a driver made for a PersistentVolume in the inventory, and named for it.
func (s *search) addVolumes(ctx context.Context) error {
	if !s.has(cinder) {
		return nil
	}
	claimed := func(volume volumes.Volume) bool {
		return volume.Metadata[volumeClusterKey] != "" && s.Claims(volume.Name, volume.ID)
	}
	all, err := s.volumes(ctx, query{})
	for _, volume := range all {
		if volume.Status != "deleting" && (provider.IsCloudName(volume.Metadata[volumeClusterKey], s.cluster) || claimed(volume)) {
			s.AddVolume(volumeType, volume.Name, volume.ID)
		}
	}
	return err
}
