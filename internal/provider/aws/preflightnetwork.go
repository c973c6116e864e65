package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// checkOwnNetwork looks at a VPC of the user's for what Slipway may not mend, since it never changes that.
func (s *session) checkOwnNetwork(ctx context.Context, cluster *v1alpha1.Cluster, demands []demand) []provider.Check {
	network := siteOf(cluster).Network
	if network.VPC == "" {
		return nil
	}
	vpcs, err := s.vpcs(ctx, query{ID: string(network.VPC)})
	if len(vpcs) == 0 {
		return []provider.Check{provider.Skipped("address ranges", cmp.Or(s.explain(err), fmt.Errorf("there is no VPC %s", network.VPC)))}
	}
	subnets, _ := s.subnets(ctx, filter("subnet-id", resource.Strings(slices.Concat(network.PrivateSubnets, network.PublicSubnets))...)) // Its first look says what is wrong.
	// A VPC may have further ranges that the cluster has nothing to do with, so only those of its subnets count too.
	ranges := append(resource.Map(subnets, func(subnet types.Subnet) string { return text(subnet.CidrBlock) }), text(vpcs[0].CidrBlock))
	checks := []provider.Check{provider.RangesApart(cluster, "VPC "+string(network.VPC), ranges...), checkSubnetTags(subnets, provider.CloudName(cluster))}
	spec := cluster.Spec.Provider.AWS
	if spec == nil {
		return checks
	}
	if spec.LoadBalancer.Scheme != "Internal" {
		checks = append(checks, checkBalancerZones(network, subnets))
	}
	if spec.SecurityGroups.Nodes != "" && slices.ContainsFunc(demands, func(d demand) bool { return d.Path != "spec.controlPlane" && len(d.machine.SecurityGroups) > 0 }) {
		checks = append(checks, provider.Check{Name: "security groups", Advice: true, Err: fmt.Errorf(
			"workers have several security groups of your own, and LoadBalancer Services fail until one is the cluster's: tag %s with the key %s%s",
			spec.SecurityGroups.Nodes, cloudTagPrefix, cloudNameOr(cluster))})
	}
	if spec.LoadBalancer.AllowedCIDRs != nil && spec.LoadBalancer.Scheme != "Internal" {
		addresses, err := s.natAddressesIn(ctx, string(network.VPC))
		check := provider.Check{Name: "way to the API", Found: "the nodes come from " + strings.Join(addresses, ", "), Advice: true}
		if err != nil || addresses == nil {
			check.Err = fmt.Errorf("no NAT gateway is seen in VPC %s, so the nodes reach the API only if loadBalancer.allowedCIDRs has the address that they leave by", network.VPC)
		}
		checks = append(checks, check)
	}
	return checks
}

// checkBalancerZones looks for a zone of the machines in which a public balancer would have no subnet.
func checkBalancerZones(network v1alpha1.AWSNetwork, subnets []types.Subnet) provider.Check {
	served := map[string]bool{}
	for _, subnet := range subnets {
		zone := text(subnet.AvailabilityZone)
		served[zone] = served[zone] || slices.Contains(network.PublicSubnets, v1alpha1.EC2ID(text(subnet.SubnetId)))
	}
	check := provider.Check{Name: "balancer zones", Found: "each zone has a public subnet", Advice: true}
	for _, zone := range slices.Sorted(maps.Keys(served)) {
		if !served[zone] {
			check.Err = fmt.Errorf("network.publicSubnets has none in %s, so a control-plane machine there would get no traffic: add one", zone)
		}
	}
	return check
}

// cloudNameOr says where the name will be, for a cluster that has no ID yet.
func cloudNameOr(cluster *v1alpha1.Cluster) string {
	if cluster.Status.Ledger.Owner == "" {
		return "NAME, where NAME is the cluster's status.cloudName"
	}
	return provider.CloudName(cluster)
}

// checkSubnetTags goes by the cloud controller's rule: it takes a subnet with no cluster's tag, and none with only another's.
func checkSubnetTags(subnets []types.Subnet, cloudName string) provider.Check {
	check := provider.Check{Name: "subnet tags", Found: "LoadBalancer Services can use the subnets", Advice: true}
	var others []string
	for _, subnet := range subnets {
		tagged := ec2Tags(subnet.Tags)
		_, own := tagged[cloudTagPrefix+cloudName]
		if !own && tagged.hasKeyUnder(cloudTagPrefix) {
			others = append(others, text(subnet.SubnetId))
		}
	}
	if others != nil {
		check.Err = fmt.Errorf("LoadBalancer Services cannot use %s, which only other clusters have tagged: add the tag %sNAME=shared, where NAME is the cluster's status.cloudName",
			strings.Join(others, ", "), cloudTagPrefix)
	}
	return check
}
