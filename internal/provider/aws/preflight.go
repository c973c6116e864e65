package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// preflightActions are for checks alone. One that is denied is skipped.
var preflightActions = []string{"ec2:DescribeInstanceTypeOfferings", "servicequotas:GetServiceQuota"}

// demand is some like instances that a new cluster starts with.
type demand struct {
	provider.Group
	sizes   []v1alpha1.AWSInstanceType
	spot    bool
	amiType string
	// machine is what a launch is rehearsed with. On EKS it has only an image of the user's own.
	machine v1alpha1.AWSMachine
}

func demandsOf(cluster *v1alpha1.Cluster) (demands []demand) {
	for _, group := range provider.Groups(cluster) {
		d := demand{Group: group}
		if cluster.Spec.Provider.Managed() {
			nodes := nodesOf(&group.MachineSettings)
			d.sizes, d.spot, d.amiType, d.machine.Image.ID = nodes.InstanceTypes, nodes.Spot, nodes.AMIType, nodes.Image
		} else {
			if group.Provider != nil && group.Provider.AWS != nil {
				d.machine = *group.Provider.AWS
			}
			d.sizes, d.spot = []v1alpha1.AWSInstanceType{cmp.Or(d.machine.InstanceType, defaultInstanceType)}, d.machine.Spot
		}
		if group.Count > 0 {
			demands = append(demands, d)
		}
	}
	return demands
}

func siteOf(cluster *v1alpha1.Cluster) *v1alpha1.AWSSite {
	if cluster.Spec.Provider.Managed() {
		return &cluster.Spec.Provider.EKS.AWSSite
	}
	return &cluster.Spec.Provider.AWS.AWSSite
}

// Preflight implements provider.Preflighter.
func (a account) Preflight(ctx context.Context, cluster *v1alpha1.Cluster) (checks []provider.Check) {
	if _, err := a.identify(ctx); err != nil {
		return []provider.Check{provider.Skipped("preflight", err)}
	}
	network, demands := siteOf(cluster).Network, demandsOf(cluster)
	var ofNetwork, ofQuotas []provider.Check
	atOnce(
		func() {
			zones, zonesErr := a.zonesOf(ctx, network)
			checked := map[string]bool{}
			for _, d := range demands {
				if like := fmt.Sprint(d.sizes, d.amiType, d.FailureDomain, d.machine.Image, d.machine.SSHKey); !checked[like] {
					checked[like] = true
					checks = slices.Concat(checks, []provider.Check{a.checkOffering(ctx, d, zones, zonesErr)},
						a.checkArchitecture(ctx, d), a.checkLaunch(ctx, d, network, cluster.Spec.Provider.Managed()))
				}
			}
		},
		func() { ofNetwork = a.checkOwnNetwork(ctx, cluster, demands) },
		func() { ofQuotas = a.checkQuotas(ctx, network, demands) },
	)
	return slices.Concat(checks, ofNetwork, ofQuotas)
}

// zonesOf returns the zones that a network has, or will have.
func (s *session) zonesOf(ctx context.Context, network v1alpha1.AWSNetwork) ([]string, error) {
	if network.VPC != "" {
		subnets, err := s.subnets(ctx, filter("subnet-id", resource.Strings(network.PrivateSubnets)...))
		return resource.Map(subnets, func(subnet types.Subnet) string { return text(subnet.AvailabilityZone) }), err
	}
	if len(network.Zones) > 0 {
		return network.Zones, nil
	}
	return s.defaultZones(ctx)
}

// zonesOffering returns the zones that have any of some instance types.
func (s *session) zonesOffering(ctx context.Context, sizes []v1alpha1.AWSInstanceType) ([]string, error) {
	input := &ec2.DescribeInstanceTypeOfferingsInput{LocationType: types.LocationTypeAvailabilityZone, Filters: []types.Filter{filter("instance-type", resource.Strings(sizes)...)}}
	zones, err := collect(ctx, ec2.NewDescribeInstanceTypeOfferingsPaginator(s.ec2, input), func(page *ec2.DescribeInstanceTypeOfferingsOutput) []string {
		return resource.Map(page.InstanceTypeOfferings, func(offering types.InstanceTypeOffering) string { return text(offering.Location) })
	})
	return slices.Compact(slices.Sorted(slices.Values(zones))), err
}

func (s *session) checkOffering(ctx context.Context, d demand, zones []string, zonesErr error) provider.Check {
	const name = "instance type"
	offering, err := s.zonesOffering(ctx, d.sizes)
	if err = cmp.Or(err, zonesErr); err != nil || len(zones) == 0 {
		return provider.Skipped(name, cmp.Or(s.explain(err), errors.New("the subnets are not there")))
	}
	if d.FailureDomain != "" {
		zones = []string{d.FailureDomain}
	}
	sizes := strings.Join(resource.Strings(d.sizes), " or ")
	lacking := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return slices.Contains(offering, zone) })
	check := provider.Check{Name: name, Found: sizes + " is offered in " + strings.Join(zones, ", ")}
	switch {
	case len(offering) == 0:
		check.Err = fmt.Errorf("region %s offers no %s: choose another instance type for %s", s.access.Region, sizes, d.Path)
	case len(lacking) == len(zones):
		check.Err = fmt.Errorf("%s is offered in %s, and not in %s: choose another instance type for %s, or other zones", sizes, strings.Join(offering, ", "), strings.Join(zones, ", "), d.Path)
	case len(lacking) > 0:
		check.Advice, check.Err = true, fmt.Errorf("%s is not offered in %s, so %s runs in the other zones", sizes, strings.Join(lacking, ", "), d.Path)
	}
	return check
}

// checkArchitecture fails for a node group whose one image could not run on all of its instance types.
func (s *session) checkArchitecture(ctx context.Context, d demand) []provider.Check {
	const name = "architecture"
	if len(d.sizes) == 1 && d.amiType == "" {
		return nil
	}
	isARM, chosenBy := strings.Contains(d.amiType, "ARM_64"), d.amiType
	for _, size := range d.sizes {
		switch architecture, err := s.architectureOf(ctx, types.InstanceType(size)); {
		case err != nil:
			return []provider.Check{provider.Skipped(name, s.explain(err))}
		case chosenBy == "":
			isARM, chosenBy = architecture == types.ArchitectureTypeArm64, string(size)
		case isARM != (architecture == types.ArchitectureTypeArm64):
			return []provider.Check{{Name: name, Err: fmt.Errorf("%s is %s, and %s is not: keep %s to one architecture", size, architecture, chosenBy, d.Path)}}
		}
	}
	return nil
}

// hopelessLaunch matches the refusals of a rehearsal that the real launch would get too.
var hopelessLaunch = regexp.MustCompile(`^InvalidKeyPair[.]|Free Tier|does not match the architecture`)

// checkLaunch looks the image up, and rehearses a launch, which is the only way to learn what an account's plan refuses.
func (s *session) checkLaunch(ctx context.Context, d demand, network v1alpha1.AWSNetwork, managed bool) (checks []provider.Check) {
	size := types.InstanceType(d.sizes[0])
	image, err := s.findImage(ctx, d.machine.Image, size)
	switch {
	case managed && d.machine.Image.ID == "" && err != nil: // Any image would have done for the rehearsal.
		return []provider.Check{provider.Skipped("launch", s.explain(err))}
	case managed && d.machine.Image.ID == "":
	case engine.ClassOf(err) == v1alpha1.NotFound:
		return []provider.Check{{Name: "image", Err: fmt.Errorf("%w: correct the image of %s", err, d.Path)}}
	case err != nil:
		return []provider.Check{provider.Skipped("image", s.explain(err))}
	default:
		checks = []provider.Check{{Name: "image", Found: text(image.ImageId) + " is " + text(image.Name)}}
	}
	input := &ec2.RunInstancesInput{DryRun: new(true), MinCount: aws.Int32(1), MaxCount: aws.Int32(1), ImageId: image.ImageId, InstanceType: size, KeyName: optional(d.machine.SSHKey)}
	if len(network.PrivateSubnets) > 0 { // Otherwise it takes a default VPC, and is skipped if there is none.
		input.SubnetId = new(string(network.PrivateSubnets[0]))
	}
	switch _, err := s.ec2.RunInstances(ctx, input); {
	case err == nil || codeOf(err) == "DryRunOperation":
		return append(checks, provider.Check{Name: "launch", Found: "a dry run with " + string(size) + " passes"})
	case hopelessLaunch.MatchString(codeOf(err) + " " + messageOf(err)):
		return append(checks, provider.Check{Name: "launch", Err: fmt.Errorf("AWS would refuse the instances of %s: %s", d.Path, messageOf(err))})
	default:
		return append(checks, provider.Skipped("launch", s.explain(err)))
	}
}
