package awslab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logstypes "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

func eksTags(tags map[string]string) string {
	return detail("tags", slices.Collect(maps.Keys(tags)), func(key string) string { return key + "=" + tags[key] })
}

func (l *listing) clusters(ctx context.Context) error {
	client := eks.NewFromConfig(l.config)
	names, err := collect(ctx, eks.NewListClustersPaginator(client, nil), func(p *eks.ListClustersOutput) []string { return p.Clusters })
	for _, name := range names {
		found, err := client.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
		if err != nil {
			return err
		}
		l.add("eks-cluster", &name, eksTags(found.Cluster.Tags))
		err = errors.Join(l.nodegroups(ctx, client, name), l.addons(ctx, client, name), l.podIdentities(ctx, client, name))
		if access := found.Cluster.AccessConfig; access != nil && access.AuthenticationMode != types.AuthenticationModeConfigMap {
			err = errors.Join(err, l.accessEntries(ctx, client, name))
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (l *listing) nodegroups(ctx context.Context, client *eks.Client, owner string) error {
	names, err := collect(ctx, eks.NewListNodegroupsPaginator(client, &eks.ListNodegroupsInput{ClusterName: &owner}),
		func(p *eks.ListNodegroupsOutput) []string { return p.Nodegroups })
	for _, name := range names {
		found, err := client.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &owner, NodegroupName: &name})
		if err != nil {
			return err
		}
		l.add("eks-nodegroup", aws.String(owner+"/"+name), eksTags(found.Nodegroup.Tags))
	}
	return err
}

func (l *listing) addons(ctx context.Context, client *eks.Client, owner string) error {
	names, err := collect(ctx, eks.NewListAddonsPaginator(client, &eks.ListAddonsInput{ClusterName: &owner}), func(p *eks.ListAddonsOutput) []string { return p.Addons })
	for _, name := range names {
		found, err := client.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &owner, AddonName: &name})
		if err != nil {
			return err
		}
		l.add("eks-addon", aws.String(owner+"/"+name), eksTags(found.Addon.Tags))
	}
	return err
}

func (l *listing) accessEntries(ctx context.Context, client *eks.Client, owner string) error {
	principals, err := collect(ctx, eks.NewListAccessEntriesPaginator(client, &eks.ListAccessEntriesInput{ClusterName: &owner}),
		func(p *eks.ListAccessEntriesOutput) []string { return p.AccessEntries })
	for _, principal := range principals {
		found, entryErr := client.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &owner, PrincipalArn: &principal})
		pages := eks.NewListAssociatedAccessPoliciesPaginator(client, &eks.ListAssociatedAccessPoliciesInput{ClusterName: &owner, PrincipalArn: &principal})
		policies, policyErr := collect(ctx, pages, func(p *eks.ListAssociatedAccessPoliciesOutput) []types.AssociatedAccessPolicy {
			return p.AssociatedAccessPolicies
		})
		if err := errors.Join(entryErr, policyErr); err != nil {
			return err
		}
		l.add("eks-access-entry", aws.String(owner+"/"+principal),
			detail("policies", policies, func(p types.AssociatedAccessPolicy) string { return aws.ToString(p.PolicyArn) }), eksTags(found.AccessEntry.Tags))
	}
	return err
}

func (l *listing) podIdentities(ctx context.Context, client *eks.Client, owner string) error {
	found, err := collect(ctx, eks.NewListPodIdentityAssociationsPaginator(client, &eks.ListPodIdentityAssociationsInput{ClusterName: &owner}),
		func(p *eks.ListPodIdentityAssociationsOutput) []types.PodIdentityAssociationSummary {
			return p.Associations
		})
	for _, association := range found {
		l.add("eks-pod-identity", aws.String(owner+"/"+aws.ToString(association.Namespace)+"/"+aws.ToString(association.ServiceAccount)))
	}
	return err
}

func (l *listing) logGroups(ctx context.Context) error {
	pages := cloudwatchlogs.NewDescribeLogGroupsPaginator(cloudwatchlogs.NewFromConfig(l.config), &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: aws.String("/aws/eks/")})
	found, err := collect(ctx, pages, func(p *cloudwatchlogs.DescribeLogGroupsOutput) []logstypes.LogGroup { return p.LogGroups })
	for _, group := range found {
		l.add("log-group", group.LogGroupName, fmt.Sprint("retention=", aws.ToInt32(group.RetentionInDays)))
	}
	return err
}
