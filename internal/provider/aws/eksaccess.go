package aws

import (
	"context"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// accessEntryType has its principal as its name and ID, and its cluster's name as its location.
const accessEntryType = "access-entry"

func accessEntryKind() kind {
	return kind{
		Name: accessEntryType, Contained: true,
		Requires: actions("eks", "CreateAccessEntry DescribeAccessEntry UpdateAccessEntry DeleteAccessEntry AssociateAccessPolicy DisassociateAccessPolicy ListAssociatedAccessPolicies"),
		List: resource.Listing((*session).accessEntries, func(entry *types.AccessEntry) item {
			return item{Found: engine.Found{ID: text(entry.PrincipalArn)}, Tags: entry.Tags}
		}),
		Remove: func(s *session, ctx context.Context, ref engine.Ref, principal string) error {
			_, err := s.eks.DeleteAccessEntry(ctx, &eks.DeleteAccessEntryInput{ClusterName: &ref.Location, PrincipalArn: &principal})
			return err
		},
	}
}

func (s *session) accessEntries(ctx context.Context, q query) ([]*types.AccessEntry, error) {
	answer, err := s.eks.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &q.Ref.Location, PrincipalArn: new(nameIn(q))})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return []*types.AccessEntry{answer.AccessEntry}, nil
}

func (p *plan) addAccessEntry(wanted v1alpha1.EKSAccessEntry) {
	principal := string(wanted.PrincipalARN)
	p.add(engine.Resource{
		Type: accessEntryType, Key: "access-" + digest(10, principal), Name: principal, Location: p.cloudName,
		DependsOn: []string{provider.ControlPlaneKey}, Removable: true,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			_, err := p.eks.CreateAccessEntry(ctx, &eks.CreateAccessEntryInput{
				ClusterName: &p.cloudName, PrincipalArn: &principal, KubernetesGroups: wanted.Groups, Tags: p.tags(ref).with("Name", path.Base(principal)),
			})
			if codeOf(err) == "ResourceInUseException" {
				err = engine.Errorf(v1alpha1.Invalid, "EKS has an entry for it that Slipway did not make, as for the cluster's creator and its nodes").
					WithFix("take it out of accessEntries.")
			}
			return engine.Found{ID: principal}, err
		},
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			present, err := one(p.accessEntries(ctx, query{ID: principal, Ref: engine.Ref{Location: p.cloudName}}))
			if err == nil && !sameSet(present.KubernetesGroups, wanted.Groups) {
				_, err = p.eks.UpdateAccessEntry(ctx, &eks.UpdateAccessEntryInput{ClusterName: &p.cloudName, PrincipalArn: &principal, KubernetesGroups: append([]string{}, wanted.Groups...)})
			}
			if err != nil {
				return found, err
			}
			return found, p.syncAccessPolicies(ctx, principal, wanted)
		},
	})
}

func (p *plan) syncAccessPolicies(ctx context.Context, principal string, wanted v1alpha1.EKSAccessEntry) error {
	present, err := collect(ctx, eks.NewListAssociatedAccessPoliciesPaginator(p.eks, &eks.ListAssociatedAccessPoliciesInput{ClusterName: &p.cloudName, PrincipalArn: &principal}),
		func(page *eks.ListAssociatedAccessPoliciesOutput) []types.AssociatedAccessPolicy {
			return page.AssociatedAccessPolicies
		})
	scope := &types.AccessScope{Type: types.AccessScopeTypeCluster}
	if wanted.Namespaces != nil {
		scope = &types.AccessScope{Type: types.AccessScopeTypeNamespace, Namespaces: wanted.Namespaces}
	}
	for _, name := range wanted.Policies {
		arn := "arn:" + p.partition() + ":eks::aws:cluster-access-policy/" + name
		if err == nil && !slices.ContainsFunc(present, func(has types.AssociatedAccessPolicy) bool {
			return text(has.PolicyArn) == arn && sameSet(has.AccessScope.Namespaces, scope.Namespaces)
		}) {
			_, err = p.eks.AssociateAccessPolicy(ctx, &eks.AssociateAccessPolicyInput{ClusterName: &p.cloudName, PrincipalArn: &principal, PolicyArn: &arn, AccessScope: scope})
		}
	}
	for _, has := range present {
		if err == nil && !slices.Contains(wanted.Policies, path.Base(text(has.PolicyArn))) {
			_, err = p.eks.DisassociateAccessPolicy(ctx, &eks.DisassociateAccessPolicyInput{ClusterName: &p.cloudName, PrincipalArn: &principal, PolicyArn: has.PolicyArn})
		}
	}
	return err
}
