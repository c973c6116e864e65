package openstack

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/limits"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/quotas"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Preflight implements provider.Preflighter.
func (p project) Preflight(ctx context.Context, cluster *v1alpha1.Cluster) []provider.Check {
	if _, err := p.identify(ctx); err != nil {
		return []provider.Check{provider.Skipped("preflight", err)}
	}
	checks, needed := p.checkServers(ctx, cluster)
	return append(checks, p.checkComputeQuota(ctx, needed), p.checkNetworkQuota(ctx, cluster), p.checkSubnet(ctx, cluster))
}

// verdict fails a check for a name that is wrong, and skips it for any other error.
func verdict(name, found string, err error) provider.Check {
	if class := engine.ClassOf(err); err != nil && class != v1alpha1.NotFound && class != v1alpha1.Invalid {
		return provider.Skipped(name, err)
	}
	return provider.Check{Name: name, Found: found, Err: provider.WithFix(err)}
}

// demand is what a new cluster's servers take of Nova's quota.
type demand struct{ servers, cores, ramMiB int }

func (s *session) checkServers(ctx context.Context, cluster *v1alpha1.Cluster) (checks []provider.Check, needed demand) {
	sizes, images := map[v1alpha1.NameOrID]flavors.Flavor{}, map[v1alpha1.NameOrID]bool{}
	for _, group := range provider.Groups(cluster) {
		if group.Provider == nil || group.Provider.OpenStack == nil || group.Count == 0 {
			continue
		}
		settings := group.Provider.OpenStack
		if !images[settings.Image] {
			id, err := s.findImage(ctx, settings.Image)
			checks, images[settings.Image] = append(checks, verdict("image", fmt.Sprintf("%s is %s", settings.Image, id), err)), true
		}
		size, known := sizes[settings.Flavor]
		if !known {
			var err error
			size, err = s.findFlavor(ctx, settings.Flavor)
			checks = append(checks, verdict("flavor", fmt.Sprintf("%s has %d cores and %d MiB", settings.Flavor, size.VCPUs, size.RAM), err))
			sizes[settings.Flavor] = size
		}
		count := int(group.Count)
		needed = demand{needed.servers + count, needed.cores + count*size.VCPUs, needed.ramMiB + count*size.RAM}
	}
	return checks, needed
}

// shortOf says what a quota lacks, or is nil. A negative limit is none.
func shortOf(what string, needed, used, limit int) error {
	if limit < 0 || needed == 0 || used+needed <= limit {
		return nil
	}
	return fmt.Errorf("the project's quota of %s is %d, of which %d are in use, and the cluster needs %d: raise it, or free some", what, limit, used, needed)
}

// checkComputeQuota only advises: a cluster whose last workers wait for quota runs meanwhile.
func (s *session) checkComputeQuota(ctx context.Context, needed demand) provider.Check {
	const name = "compute quota"
	answer, err := limits.Get(ctx, s.client(nova), nil).Extract()
	if err != nil {
		return provider.Skipped(name, s.explain(nova, "read the quota", err))
	}
	has := answer.Absolute
	return provider.Check{Name: name, Found: "there is room", Advice: true, Err: cmp.Or(
		shortOf("instances", needed.servers, has.TotalInstancesUsed, has.MaxTotalInstances),
		shortOf("cores", needed.cores, has.TotalCoresUsed, has.MaxTotalCores),
		shortOf("MiB of memory", needed.ramMiB, has.TotalRAMUsed, has.MaxTotalRAMSize))}
}

// checkNetworkQuota counts what the cluster itself declares, without any of which no machine is made.
func (p project) checkNetworkQuota(ctx context.Context, cluster *v1alpha1.Cluster) provider.Check {
	const name = "network quota"
	has, err := quotas.GetDetail(ctx, p.client(neutron), p.projectID()).Extract()
	if err != nil {
		return provider.Skipped(name, p.explain(neutron, "read the quota", err))
	}
	needed := map[string]int{}
	for _, declared := range p.ClusterResources(cluster) {
		if declared.Borrow == "" {
			needed[declared.Type]++
		}
	}
	lacks := func(resourceType string, quota quotas.QuotaDetail) error {
		return shortOf(resourceType+"s", needed[resourceType], quota.Used, quota.Limit)
	}
	return provider.Check{Name: name, Found: "there is room", Err: cmp.Or(
		lacks(networkType, has.Network), lacks(subnetType, has.Subnet), lacks(routerType, has.Router),
		lacks(floatingIPType, has.FloatingIP), lacks(securityGroupType, has.SecurityGroup))}
}

func (s *session) checkSubnet(ctx context.Context, cluster *v1alpha1.Cluster) provider.Check {
	own := cluster.Spec.Provider.OpenStack.Network.Subnet
	if own == "" {
		return provider.Check{Name: "address ranges", Found: "the cluster gets a subnet of its own"}
	}
	subnet, err := s.driver(subnetKind()).resolve(ctx, string(own))
	if err != nil {
		return provider.Skipped("address ranges", err) // The first look for it says what is wrong, and makes nothing.
	}
	return provider.RangesApart(cluster, "subnet "+string(own), subnet.Outputs[cidrOutput])
}
