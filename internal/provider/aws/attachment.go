package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// attachmentType is a managed policy on one of Slipway's roles. Its ID is the policy's ARN, and its location the role's name.
// It has an entry of its own so that a policy which the spec drops is detached, and one that somebody else has attached is not.
const attachmentType = "policy-attachment"

func attachmentKind() kind {
	return kind{
		Name: attachmentType, Contained: true, Untagged: true,
		Requires: actions("iam", "AttachRolePolicy ListAttachedRolePolicies DetachRolePolicy"),
		List: func(s *session, ctx context.Context, q query) ([]item, error) {
			attached, err := s.attachedPolicies(ctx, q.Ref.Location)
			if !slices.Contains(attached, nameIn(q)) {
				return nil, ignoreNotFound(err)
			}
			return []item{{Found: engine.Found{ID: nameIn(q)}}}, nil
		},
		Remove: func(s *session, ctx context.Context, ref engine.Ref, arn string) error {
			_, err := s.iam.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &ref.Location, PolicyArn: &arn})
			return err
		},
	}
}

// addAttachments declares policies on a role, and returns their keys.
func (p *plan) addAttachments(role engine.Resource, arns []string) (keys []string) {
	for _, arn := range slices.Compact(slices.Sorted(slices.Values(arns))) {
		keys = append(keys, p.add(engine.Resource{
			Type: attachmentType, Key: role.Key + "-policy-" + digest(6, arn), Name: arn, Location: role.Name, DependsOn: []string{role.Key}, Removable: true,
			Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
				_, err := p.iam.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: &ref.Location, PolicyArn: &arn})
				if isNotFound(err) && strings.Contains(messageOf(err), arn) {
					err = engine.Errorf(v1alpha1.NotFound, "there is no policy %s", arn)
				}
				return engine.Found{ID: arn}, err
			},
		}).Key)
	}
	return keys
}

// managedPolicy returns the ARN of one of AWS's own.
func (p *plan) managedPolicy(name string) string {
	return "arn:" + p.partition() + ":iam::aws:policy/" + name
}

// nodePolicies returns those that the spec adds to the role of every node.
func (p *plan) nodePolicies() []string {
	arns := resource.Strings(p.roles.NodePolicyARNs)
	if p.roles.SessionManager {
		arns = append(arns, p.managedPolicy("AmazonSSMManagedInstanceCore"))
	}
	return arns
}
