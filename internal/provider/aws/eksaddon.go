package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// addonType has its cluster's name as its location.
const addonType = "addon"

func addonKey(name string) string { return "addon-" + name }

func addonKind() kind {
	return kind{
		Name: addonType, Contained: true, Untagged: true,
		Requires: actions("eks", "CreateAddon DescribeAddon DescribeAddonVersions UpdateAddon DeleteAddon"),
		List:     resource.Listing((*session).addons, addonItem),
		Remove: func(s *session, ctx context.Context, ref engine.Ref, name string) error {
			_, err := s.eks.DeleteAddon(ctx, &eks.DeleteAddonInput{ClusterName: &ref.Location, AddonName: &name})
			return err
		},
	}
}

func (s *session) addons(ctx context.Context, q query) ([]*types.Addon, error) {
	answer, err := s.eks.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &q.Ref.Location, AddonName: new(nameIn(q))})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return []*types.Addon{answer.Addon}, nil
}

func addonItem(addon *types.Addon) item {
	it := item{Found: engine.Found{ID: text(addon.AddonName), Detail: "its status is " + string(addon.Status)}}
	if addon.Health != nil && len(addon.Health.Issues) > 0 {
		it.Detail += ": " + strings.Join(resource.Map(addon.Health.Issues, func(issue types.AddonIssue) string { return text(issue.Message) }), "; ")
	}
	switch addon.Status {
	case types.AddonStatusActive:
	case types.AddonStatusDeleting:
		it.Status = engine.Deleting
	case types.AddonStatusCreating, types.AddonStatusUpdating:
		it.Status = engine.Starting
	default:
		it.Status = engine.Broken
	}
	return it
}

func (p *plan) addAddon(wanted wantedAddon, hasNodes bool) {
	addon, roleKey := wanted.EKSAddon, wanted.roleKey
	dependsOn := append([]string{provider.ControlPlaneKey}, wanted.after...)
	if addon.ServiceAccount != "" {
		// Another account or other policies make another role, so that none keeps a right that the spec has taken back.
		suffix := digest(6, slices.Concat([]string{addon.Name, addon.ServiceAccount}, resource.Strings(addon.PolicyARNs))...)
		name := cmp.Or(strings.TrimSuffix(roleKey, "-role"), "addon-"+suffix)
		roleKey = cmp.Or(roleKey, "addon-role-"+suffix)
		p.addRole(roleKey, name, role{trust: p.trustServiceAccount(addon.ServiceAccount), managed: resource.Strings(addon.PolicyARNs)}, provider.ControlPlaneKey).Removable = true
		dependsOn = append(dependsOn, roleKey)
	}
	p.add(engine.Resource{
		Type: addonType, Key: addonKey(addon.Name), Name: addon.Name, Location: p.cloudName, DependsOn: dependsOn, Removable: true,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			made, err := p.eks.CreateAddon(ctx, &eks.CreateAddonInput{
				ClusterName: &ref.Location, AddonName: &addon.Name, AddonVersion: optional(addon.Version), ConfigurationValues: optional(addon.Configuration),
				ServiceAccountRoleArn: optional(l.Output(roleKey, arnOutput)), ResolveConflicts: types.ResolveConflictsOverwrite, Tags: p.tags(ref),
			})
			if err != nil {
				return engine.Found{}, nameTaken(whileRoleIsNew(err, l, roleKey))
			}
			return addonItem(made.Addon).Found, nil
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			present, err := one(p.addons(ctx, query{ID: addon.Name, Ref: engine.Ref{Location: p.cloudName}}))
			if err == nil && found.Status != engine.Starting {
				found, err = p.updateAddon(ctx, found, present, addon, l.Output(roleKey, arnOutput), l.Output(provider.ControlPlaneKey, versionOutput))
			}
			switch {
			case err != nil || found.Status == engine.Ready:
			case !hasNodes && (present.Status == types.AddonStatusDegraded || present.Status == types.AddonStatusCreating):
				found.Status = engine.Ready // Its pods have nowhere to run, as the user has asked.
			case present.Status == types.AddonStatusDegraded:
				found.Status = engine.Starting
			case found.Status == engine.Broken:
				err = engine.Errorf(v1alpha1.Invalid, "%s", found.Detail).WithFix("correct its version or configuration in provider.eks.addons.")
			}
			return found, err
		},
	})
}

func (p *plan) updateAddon(ctx context.Context, found engine.Found, present *types.Addon, wanted v1alpha1.EKSAddon, role, kubernetes string) (engine.Found, error) {
	version := wanted.Version
	if version == "" {
		usual, err := p.defaultAddonVersion(ctx, wanted.Name, kubernetes)
		if err != nil {
			return found, err
		}
		version = cmp.Or(usual, text(present.AddonVersion))
	}
	if p.adopted { // What the spec leaves out stays as it was.
		role, wanted.Configuration = cmp.Or(role, text(present.ServiceAccountRoleArn)), cmp.Or(wanted.Configuration, text(present.ConfigurationValues))
	}
	// An empty configuration does not clear the last one, so it is sent as an empty object.
	configuration := cmp.Or(wanted.Configuration, "{}")
	if version == text(present.AddonVersion) && configuration == cmp.Or(text(present.ConfigurationValues), "{}") && role == text(present.ServiceAccountRoleArn) {
		return found, nil
	}
	_, err := p.eks.UpdateAddon(ctx, &eks.UpdateAddonInput{
		ClusterName: &p.cloudName, AddonName: &wanted.Name, AddonVersion: &version, ConfigurationValues: &configuration,
		ServiceAccountRoleArn: optional(role), ResolveConflicts: types.ResolveConflictsOverwrite,
	})
	return afterUpdate(found, err)
}

func (s *session) defaultAddonVersion(ctx context.Context, name, kubernetes string) (string, error) {
	infos, err := collect(ctx, eks.NewDescribeAddonVersionsPaginator(s.eks, &eks.DescribeAddonVersionsInput{AddonName: &name, KubernetesVersion: &kubernetes}),
		func(page *eks.DescribeAddonVersionsOutput) []types.AddonInfo { return page.Addons })
	for _, info := range infos {
		for _, version := range info.AddonVersions {
			if slices.ContainsFunc(version.Compatibilities, func(c types.Compatibility) bool { return c.DefaultVersion && text(c.ClusterVersion) == kubernetes }) {
				return text(version.AddonVersion), nil
			}
		}
	}
	return "", err
}
