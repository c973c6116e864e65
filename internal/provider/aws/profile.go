package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const profileType = "instance-profile"

func profileKind() kind {
	return kind{
		Name: profileType, Needs: []string{roleType},
		Requires: []string{
			"iam:CreateInstanceProfile", "iam:TagInstanceProfile", "iam:GetInstanceProfile", "iam:ListInstanceProfiles",
			"iam:AddRoleToInstanceProfile", "iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile",
		},
		List: resource.Listing((*session).profiles, func(profile *types.InstanceProfile) item {
			name := text(profile.InstanceProfileName)
			return item{Found: engine.Found{ID: name}, Name: name, Tags: iamTags(profile.Tags), Created: aws.ToTime(profile.CreateDate)}
		}),
		Remove: (*session).deleteProfile,
	}
}

func (s *session) profileNames(ctx context.Context) ([]string, error) {
	return collect(ctx, iam.NewListInstanceProfilesPaginator(s.iam, nil), func(page *iam.ListInstanceProfilesOutput) []string { return namesOf(page.InstanceProfiles) })
}

func namesOf(profiles []types.InstanceProfile) []string {
	return resource.Map(profiles, func(profile types.InstanceProfile) string { return text(profile.InstanceProfileName) })
}

func (s *session) profiles(ctx context.Context, q query) (profiles []*types.InstanceProfile, _ error) {
	names, err := iamNames(q, func() ([]string, error) { return s.profileNames(ctx) })
	for _, name := range names {
		answer, err := s.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
		if err == nil {
			profiles = append(profiles, answer.InstanceProfile)
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return profiles, err
}

func roleKeyOf(machines string) string { return machines + "-role" }

func profileKey(machines string) string { return machines + "-profile" }

// addProfile declares the profile and the role of some machines, or borrows a profile.
func (p *plan) addProfile(machines, borrow string, allowed policy) {
	if borrow != "" {
		p.borrow(profileType, profileKey(machines), borrow)
		return
	}
	roleKey := roleKeyOf(machines)
	extra := p.nodePolicies()
	if p.roles.PullFromECR {
		extra = append(extra, p.managedPolicy("AmazonEC2ContainerRegistryPullOnly"))
	}
	p.addAttachments(*p.addRole(roleKey, machines, role{trust: trustService("ec2"), inline: allowed}), extra)
	p.add(engine.Resource{
		Type: profileType, Key: profileKey(machines), Name: p.iamName(machines), DependsOn: []string{roleKey},
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			_, err := p.iam.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &ref.Name, Tags: p.iamTags(ref)})
			return engine.Found{ID: ref.Name}, err
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			profile, err := one(p.profiles(ctx, query{ID: found.ID}))
			if err == nil && len(profile.Roles) == 0 {
				_, err = p.iam.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &found.ID, RoleName: new(l.ID(roleKey))})
			}
			return found, err
		},
	})
}

func (s *session) deleteProfile(ctx context.Context, _ engine.Ref, name string) error {
	profile, err := one(s.profiles(ctx, query{ID: name}))
	if err != nil {
		return err
	}
	for _, role := range profile.Roles {
		_, err := s.iam.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &name, RoleName: role.RoleName})
		if ignoreNotFound(err) != nil {
			return err
		}
	}
	_, err = s.iam.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &name})
	return err
}
