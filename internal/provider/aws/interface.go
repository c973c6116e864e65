package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// interfaceType is a network interface that a pod network made. Slipway makes none but its instances' own.
const interfaceType = "network-interface"

func interfaceKind() kind {
	return kind{
		Name: interfaceType, UniqueIDs: true,
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.NetworkInterface, error) {
			return s.interfaces(ctx, filtersOf(q, "network-interface-id")...)
		}, func(eni types.NetworkInterface) item { return ec2Item(eni.NetworkInterfaceId, eni.TagSet) }),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &id})
			return err
		},
	}
}

func (s *session) interfaces(ctx context.Context, filters ...types.Filter) ([]types.NetworkInterface, error) {
	return collect(ctx, ec2.NewDescribeNetworkInterfacesPaginator(s.ec2, &ec2.DescribeNetworkInterfacesInput{Filters: filters}),
		func(page *ec2.DescribeNetworkInterfacesOutput) []types.NetworkInterface {
			return page.NetworkInterfaces
		})
}

func groupsOf(eni types.NetworkInterface) []string {
	return resource.Map(eni.Groups, func(group types.GroupIdentifier) string { return text(group.GroupId) })
}

// leftByPodNetwork reports whether an interface is detached, and has the cluster's
// own tag, or else a pod network's description and one of the cluster's own groups.
func leftByPodNetwork(eni types.NetworkInterface, made func(tags) bool, ownGroups []string) bool {
	if eni.Status != types.NetworkInterfaceStatusAvailable || aws.ToBool(eni.RequesterManaged) {
		return false
	}
	description := text(eni.Description)
	fromPodNetwork := strings.HasPrefix(description, "aws-K8S-") || strings.HasPrefix(description, "Cilium-CNI")
	return made(ec2Tags(eni.TagSet)) ||
		fromPodNetwork && slices.ContainsFunc(groupsOf(eni), func(id string) bool { return slices.Contains(ownGroups, id) })
}

// deleteStrayInterfaces is for an EKS cluster that may still be running, so it takes only those whose instance is gone.
func (s *session) deleteStrayInterfaces(ctx context.Context, cluster string) error {
	groups, err := s.securityGroups(ctx, madeByClusterFilter(cluster))
	if err != nil {
		return err
	}
	groups = slices.DeleteFunc(groups, func(group types.SecurityGroup) bool { return !madeByCluster(ec2Tags(group.Tags), cluster) })
	detached, err := s.interfaces(ctx, filter("status", string(types.NetworkInterfaceStatusAvailable)))
	for _, eni := range detached {
		if !leftByPodNetwork(eni, func(t tags) bool { return madeByCluster(t, cluster) }, resource.Map(groups, func(group types.SecurityGroup) string { return text(group.GroupId) })) {
			continue
		}
		// A living node's new interface is detached too, for a moment.
		if instance, named := strings.CutPrefix(text(eni.Description), "aws-K8S-"); named {
			alive, err := s.driver(instanceKind()).Observe(ctx, engine.Ref{ID: instance, Inside: true})
			if err != nil {
				return err
			}
			if alive != nil {
				continue
			}
		}
		if err := interfaceKind().Remove(s, ctx, engine.Ref{}, text(eni.NetworkInterfaceId)); ignoreNotFound(err) != nil {
			return err
		}
	}
	return err
}
