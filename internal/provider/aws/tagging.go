package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	secrettypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// adoptionActions are those that only an adopted cluster needs.
var adoptionActions = map[string][]string{
	"aws": slices.Concat(actions("ec2", "DeleteTags"), actions("secretsmanager", "UntagResource"),
		actions("elasticloadbalancing", "RemoveTags DescribeInstanceHealth RegisterInstancesWithLoadBalancer DeregisterInstancesFromLoadBalancer")),
	"eks": {"ec2:DeleteTags", "eks:UntagResource", "iam:UntagOpenIDConnectProvider"},
}

// addTags needs the permission that making the resource with tags takes.
func (s *session) addTags(ctx context.Context, resourceType string, it item, t tags) (err error) {
	switch resourceType {
	case targetGroupType, loadBalancerType:
		_, err = s.elbv2.AddTags(ctx, &elbv2.AddTagsInput{ResourceArns: []string{it.ID}, Tags: t.forBalancer()})
	case classicBalancerType:
		_, err = s.elb.AddTags(ctx, &elb.AddTagsInput{
			LoadBalancerNames: []string{it.ID}, Tags: tagsAs(t, func(key, value *string) elbtypes.Tag { return elbtypes.Tag{Key: key, Value: value} }),
		})
	case roleType:
		_, err = s.iam.TagRole(ctx, &iam.TagRoleInput{RoleName: &it.ID, Tags: t.forIAM()})
	case oidcType:
		_, err = s.iam.TagOpenIDConnectProvider(ctx, &iam.TagOpenIDConnectProviderInput{OpenIDConnectProviderArn: &it.ID, Tags: t.forIAM()})
	case controlPlaneType, nodeGroupType:
		_, err = s.eks.TagResource(ctx, &eks.TagResourceInput{ResourceArn: &it.Handle, Tags: t})
	case secretType:
		_, err = s.secrets.TagResource(ctx, &secretsmanager.TagResourceInput{
			SecretId: &it.ID, Tags: tagsAs(t, func(key, value *string) secrettypes.Tag { return secrettypes.Tag{Key: key, Value: value} }),
		})
	default:
		_, err = s.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{it.ID}, Tags: t.forEC2()})
	}
	return err
}

func (s *session) removeTags(ctx context.Context, resourceType string, it item, keys []string) (err error) {
	switch resourceType {
	case targetGroupType, loadBalancerType:
		_, err = s.elbv2.RemoveTags(ctx, &elbv2.RemoveTagsInput{ResourceArns: []string{it.ID}, TagKeys: keys})
	case classicBalancerType:
		_, err = s.elb.RemoveTags(ctx, &elb.RemoveTagsInput{
			LoadBalancerNames: []string{it.ID}, Tags: resource.Map(keys, func(key string) elbtypes.TagKeyOnly { return elbtypes.TagKeyOnly{Key: &key} }),
		})
	case roleType:
		_, err = s.iam.UntagRole(ctx, &iam.UntagRoleInput{RoleName: &it.ID, TagKeys: keys})
	case oidcType:
		_, err = s.iam.UntagOpenIDConnectProvider(ctx, &iam.UntagOpenIDConnectProviderInput{OpenIDConnectProviderArn: &it.ID, TagKeys: keys})
	case controlPlaneType, nodeGroupType:
		_, err = s.eks.UntagResource(ctx, &eks.UntagResourceInput{ResourceArn: &it.Handle, TagKeys: keys})
	case secretType:
		_, err = s.secrets.UntagResource(ctx, &secretsmanager.UntagResourceInput{SecretId: &it.ID, TagKeys: keys})
	default:
		_, err = s.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{it.ID}, Tags: resource.Map(keys, func(key string) ec2types.Tag { return ec2types.Tag{Key: &key} })})
	}
	return err
}

// Tag implements provider.Adopter.
func (a account) Tag(ctx context.Context, l *v1alpha1.Ledger, placement string) error {
	return a.eachAdopted(ctx, l, func(entry v1alpha1.LedgerEntry, it item) error {
		wanted := tags{resource.OwnerTag: l.Owner, resource.KeyTag: entry.Key, resource.ClusterTag: l.Cluster, resource.AdoptedTag: l.Adoption.Name}
		if entry.Key == provider.HostKey {
			wanted[resource.PlacementTag] = placement
		}
		if entry.Type == roleType || entry.Type == oidcType {
			wanted[regionTag] = a.access.Region
		}
		if maps.DeleteFunc(wanted, func(key, value string) bool { return it.Tags[key] == value }); len(wanted) == 0 {
			return nil
		}
		return a.addTags(ctx, entry.Type, it, wanted)
	})
}

// Untag implements provider.Adopter.
func (a account) Untag(ctx context.Context, l *v1alpha1.Ledger) error {
	return a.eachAdopted(ctx, l, func(entry v1alpha1.LedgerEntry, it item) error {
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(it.Tags)), func(key string) bool { return !strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") })
		if len(keys) == 0 {
			return nil
		}
		return a.removeTags(ctx, entry.Type, it, keys)
	})
}

// eachAdopted visits those that still exist. One that fails holds back no other.
func (s *session) eachAdopted(ctx context.Context, l *ledger, visit func(v1alpha1.LedgerEntry, item) error) (first error) {
	for _, entry := range provider.AdoptedEntries(l) {
		err := patiently(ctx, func() error {
			it, err := s.lookUp(ctx, entry.Type, entry.ID, entry.Location)
			if err != nil || it == nil {
				return err
			}
			return s.explain(ignoreNotFound(visit(entry, *it)))
		})
		first = cmp.Or(first, err)
	}
	return first
}

// lookUp returns the resource with an ID, or nil.
func (s *session) lookUp(ctx context.Context, resourceType, id, location string) (*item, error) {
	items, err := s.listOnce(ctx, kindOf(resourceType), query{ID: id, Ref: engine.Ref{ID: id, Location: location}})
	if i := slices.IndexFunc(items, func(it item) bool { return (it.ID == id || it.Name == id) && it.ID != "" && !it.Ended }); i >= 0 {
		return &items[i], nil
	}
	return nil, err
}
