package aws

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// podIdentityType ties a service account to a role. Its name is NAMESPACE/NAME, and its location its cluster's name.
const (
	podIdentityType = "pod-identity"
	viaIRSA         = "IRSA"
)

func podIdentityKind() kind {
	return kind{
		Name: podIdentityType, Contained: true,
		Requires: actions("eks", `CreatePodIdentityAssociation ListPodIdentityAssociations DescribePodIdentityAssociation
			UpdatePodIdentityAssociation DeletePodIdentityAssociation`),
		List: resource.Listing((*session).podIdentities, podIdentityItem),
		Remove: func(s *session, ctx context.Context, ref engine.Ref, id string) error {
			_, err := s.eks.DeletePodIdentityAssociation(ctx, &eks.DeletePodIdentityAssociationInput{ClusterName: &ref.Location, AssociationId: &id})
			return err
		},
	}
}

func (s *session) podIdentities(ctx context.Context, q query) (associations []*types.PodIdentityAssociation, _ error) {
	namespace, name, _ := strings.Cut(q.Ref.Name, "/")
	input := &eks.ListPodIdentityAssociationsInput{ClusterName: &q.Ref.Location, Namespace: &namespace, ServiceAccount: &name}
	listed, err := collect(ctx, eks.NewListPodIdentityAssociationsPaginator(s.eks, input),
		func(page *eks.ListPodIdentityAssociationsOutput) []types.PodIdentityAssociationSummary {
			return page.Associations
		})
	for _, summary := range listed {
		answer, err := s.eks.DescribePodIdentityAssociation(ctx, &eks.DescribePodIdentityAssociationInput{ClusterName: &q.Ref.Location, AssociationId: summary.AssociationId})
		if err == nil {
			associations = append(associations, answer.Association)
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return associations, ignoreNotFound(err)
}

func podIdentityItem(association *types.PodIdentityAssociation) item {
	return item{Found: engine.Found{ID: text(association.AssociationId), Outputs: map[string]string{arnOutput: text(association.RoleArn)}}, Tags: association.Tags}
}

// accountSuffix tells the roles of service accounts apart. It leaves out the policies, so that running pods keep their role.
func accountSuffix(account v1alpha1.EKSServiceAccount) string {
	return digest(6, account.Name, strconv.FormatBool(account.Via == viaIRSA))
}

func accountRoleKey(account v1alpha1.EKSServiceAccount) string {
	return "account-role-" + accountSuffix(account)
}

func (p *plan) addServiceAccount(account v1alpha1.EKSServiceAccount) {
	namespace, name, _ := strings.Cut(account.Name, "/")
	roleKey, trust := accountRoleKey(account), p.trustPods(namespace, name)
	if account.Via == viaIRSA {
		trust = p.trustServiceAccount(account.Name)
	}
	own := p.addRole(roleKey, "account-"+accountSuffix(account), role{trust: trust}, provider.ControlPlaneKey)
	own.Removable = true
	p.addAttachments(*own, resource.Strings(account.PolicyARNs))
	if account.Via == viaIRSA {
		return
	}
	p.add(engine.Resource{
		Type: podIdentityType, Key: "pod-identity-" + accountSuffix(account), Name: account.Name, Location: p.cloudName,
		DependsOn: []string{provider.ControlPlaneKey, roleKey}, Removable: true,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			made, err := p.eks.CreatePodIdentityAssociation(ctx, &eks.CreatePodIdentityAssociationInput{
				ClusterName: &ref.Location, Namespace: &namespace, ServiceAccount: &name, RoleArn: new(l.Output(roleKey, arnOutput)), Tags: p.tags(ref),
			})
			if codeOf(err) == "ResourceInUseException" {
				err = engine.Errorf(v1alpha1.Invalid, "the service account has an association that Slipway did not make").WithFix("delete that, or take the account out of serviceAccounts.")
			}
			if err != nil {
				return engine.Found{}, whileRoleIsNew(err, l, roleKey)
			}
			return podIdentityItem(made.Association).Found, nil
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (_ engine.Found, err error) {
			if arn := l.Output(roleKey, arnOutput); found.Outputs[arnOutput] != arn {
				_, err = p.eks.UpdatePodIdentityAssociation(ctx, &eks.UpdatePodIdentityAssociationInput{ClusterName: &p.cloudName, AssociationId: &found.ID, RoleArn: &arn})
			}
			return found, err
		},
	})
}

// trustPods trusts one service account of this cluster, by the tags that EKS puts on each session.
func (p *plan) trustPods(namespace, name string) func(*ledger) policy {
	return func(*ledger) policy {
		return allow(statement{
			Principal: map[string]string{"Service": "pods.eks.amazonaws.com"}, Action: actions("sts", "AssumeRole TagSession"),
			Condition: map[string]map[string]string{"StringEquals": {
				"aws:RequestTag/eks-cluster-name": p.cloudName, "aws:RequestTag/kubernetes-namespace": namespace, "aws:RequestTag/kubernetes-service-account": name,
			}},
		})
	}
}

// annotatedAccounts returns the manifests of the service accounts that find their roles by an annotation.
func annotatedAccounts(cluster *v1alpha1.Cluster) (manifests []byte) {
	for _, account := range cluster.Spec.Provider.EKS.ServiceAccounts {
		namespace, name, _ := strings.Cut(account.Name, "/")
		if arn := cluster.Status.Ledger.Output(accountRoleKey(account), arnOutput); account.Via == viaIRSA && arn != "" {
			manifests = fmt.Appendf(manifests, `---
{apiVersion: v1, kind: Namespace, metadata: {name: %q}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %[1]q, name: %q, annotations: {eks.amazonaws.com/role-arn: %q}}}
`, namespace, name, arn)
		}
	}
	return manifests
}
