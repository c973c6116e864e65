package aws

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	roleType       = "iam-role"
	arnOutput      = "arn"
	boundaryOutput = "boundary"
	// iamPrefix starts the name of each role and profile, so that a policy can be limited to those.
	iamPrefix    = "slipway-"
	inlinePolicy = "slipway"
)

func roleKind() kind {
	return kind{
		Name: roleType,
		Requires: []string{
			"iam:CreateRole", "iam:TagRole", "iam:GetRole", "iam:ListRoles", "iam:PassRole", "iam:GetRolePolicy", "iam:PutRolePolicy", "iam:AttachRolePolicy",
			"iam:ListRolePolicies", "iam:ListAttachedRolePolicies", "iam:DeleteRolePolicy", "iam:DetachRolePolicy", "iam:DeleteRole",
			"iam:PutRolePermissionsBoundary",
		},
		List: (*session).roles, Remove: (*session).deleteRole,
	}
}

func (p *plan) iamName(role string) string {
	const limit = 64
	return provider.UniqueName(iamPrefix+p.name[:min(len(p.name), 24)]+"-"+role, p.owner, limit)
}

// iamNames returns the name that a query is for, or else all that could be Slipway's. IAM lists no tags.
func iamNames(q query, all func() ([]string, error)) ([]string, error) {
	if name := nameIn(q); name != "" {
		return []string{name}, nil
	}
	names, err := all()
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, iamPrefix) || excludes(q, name) }), err
}

func (s *session) roles(ctx context.Context, q query) (items []item, _ error) {
	names, err := iamNames(q, func() ([]string, error) {
		return collect(ctx, iam.NewListRolesPaginator(s.iam, nil), func(page *iam.ListRolesOutput) []string {
			return resource.Map(page.Roles, func(role types.Role) string { return text(role.RoleName) })
		})
	})
	for _, name := range names {
		answer, err := s.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
		if err == nil {
			items = append(items, roleItem(answer.Role))
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return items, err
}

func roleItem(role *types.Role) item {
	found := engine.Found{ID: text(role.RoleName), Outputs: map[string]string{arnOutput: text(role.Arn)}}
	if role.PermissionsBoundary != nil {
		found.Outputs[boundaryOutput] = text(role.PermissionsBoundary.PermissionsBoundaryArn)
	}
	return item{Found: found, Name: found.ID, Tags: iamTags(role.Tags), Created: aws.ToTime(role.CreateDate)}
}

func iamTags(list []types.Tag) tags {
	return tagsFrom(list, func(tag types.Tag) (*string, *string) { return tag.Key, tag.Value })
}

func (p *plan) iamTags(ref engine.Ref) []types.Tag {
	return p.tags(ref).with(regionTag, p.access.Region).forIAM()
}

func (t tags) forIAM() []types.Tag {
	return tagsAs(t, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })
}

// role is what a role may do, and who may assume it.
type role struct {
	trust func(*ledger) policy
	// inline has no statements for a role that has only managed policies.
	inline  policy
	managed []string
}

func (p *plan) addRole(key, name string, r role, dependsOn ...string) *engine.Resource {
	boundary := string(p.roles.PermissionsBoundary)
	return p.add(engine.Resource{
		Type: roleType, Key: key, Name: p.iamName(name), DependsOn: dependsOn,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			made, err := p.iam.CreateRole(ctx, &iam.CreateRoleInput{
				RoleName: &ref.Name, AssumeRolePolicyDocument: new(r.trust(l).String()), PermissionsBoundary: optional(boundary), Tags: p.iamTags(ref),
			})
			if err != nil {
				return engine.Found{}, err
			}
			found := roleItem(made.Role).Found
			if boundary != "" {
				found.Outputs[boundaryOutput] = boundary
			}
			return found, nil
		},
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			// A boundary is never taken off: whoever may do that is meant to be somebody else.
			if boundary != "" && found.Outputs[boundaryOutput] != boundary {
				if _, err := p.iam.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: &found.ID, PermissionsBoundary: &boundary}); err != nil {
					return found, err
				}
			}
			if r.inline.Statement != nil {
				return found, p.putPolicy(ctx, found.ID, r.inline)
			}
			return found, p.attachPolicies(ctx, found.ID, r.managed)
		},
	})
}

// roleLag outlasts the time in which other services do not know a new role, or its policies.
const roleLag = 5 * time.Minute

// whileRoleIsNew turns EKS's complaint about a role that Slipway has just made into a wait.
func whileRoleIsNew(err error, l *ledger, key string) error {
	role := l.Entry(key)
	isNew := role != nil && role.State == v1alpha1.Created && role.Deadline != nil && time.Since(role.Deadline.Time) < roleLag
	if isNew && strings.HasPrefix(codeOf(err), "Invalid") && strings.Contains(strings.ToLower(messageOf(err)), "role") {
		return engine.Errorf(v1alpha1.Pending, "EKS does not see the new role %s in full yet: %s", role.Name, messageOf(err))
	}
	return err
}

func (s *session) putPolicy(ctx context.Context, role string, wanted policy) error {
	present, err := s.iam.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: new(inlinePolicy)})
	if err == nil {
		if document, _ := url.PathUnescape(text(present.PolicyDocument)); wanted.is(document) { // A document that cannot be read is put again.
			return nil
		}
	} else if !isNotFound(err) {
		return err
	}
	_, err = s.iam.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &role, PolicyName: new(inlinePolicy), PolicyDocument: new(wanted.String())})
	return err
}

func (s *session) attachedPolicies(ctx context.Context, role string) ([]string, error) {
	return collect(ctx, iam.NewListAttachedRolePoliciesPaginator(s.iam, &iam.ListAttachedRolePoliciesInput{RoleName: &role}),
		func(page *iam.ListAttachedRolePoliciesOutput) []string {
			return resource.Map(page.AttachedPolicies, func(attached types.AttachedPolicy) string { return text(attached.PolicyArn) })
		})
}

// attachPolicies leaves those that the user has added.
func (s *session) attachPolicies(ctx context.Context, role string, wanted []string) error {
	present, err := s.attachedPolicies(ctx, role)
	for _, arn := range wanted {
		if err == nil && !slices.Contains(present, arn) {
			_, err = s.iam.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
		}
	}
	return err
}

func (s *session) deleteRole(ctx context.Context, _ engine.Ref, role string) error {
	err := together([]func(context.Context, string) error{s.deleteInlinePolicies, s.detachPolicies},
		func(strip func(context.Context, string) error) error { return strip(ctx, role) })
	if err == nil {
		_, err = s.iam.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &role})
	}
	return err
}

func (s *session) deleteInlinePolicies(ctx context.Context, role string) error {
	names, err := collect(ctx, iam.NewListRolePoliciesPaginator(s.iam, &iam.ListRolePoliciesInput{RoleName: &role}),
		func(page *iam.ListRolePoliciesOutput) []string { return page.PolicyNames })
	if err != nil {
		return err
	}
	return together(names, func(name string) error {
		_, err := s.iam.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: &role, PolicyName: &name})
		return ignoreNotFound(err)
	})
}

func (s *session) detachPolicies(ctx context.Context, role string) error {
	arns, err := s.attachedPolicies(ctx, role)
	if err != nil {
		return err
	}
	return together(arns, func(arn string) error {
		_, err := s.iam.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
		return ignoreNotFound(err)
	})
}
