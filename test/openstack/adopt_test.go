//go:build linux

package openstack_test

import (
	"cmp"
	"slices"
	"testing"

	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/test/capilab"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/openstacklab"
)

func adoptable(t *testing.T, stages *capilab.Stages) *tenant {
	p := newTenant(t, "")
	p.Secrets = nil
	p.Foreign = func(t testing.TB) external.Adoption { return stages.Play(t, p.runCAPO(p.externalNetwork()).objects()) }
	return p
}

func TestConformanceOfWhatClusterAPIMade(t *testing.T) {
	lab.Sample(t, 3)
	options, stages := conformance.Options{Seed: *lab.Seed, Sample: 1}, &capilab.Stages{Suite: t}
	beds := []conformance.Bed{adoptable(t, stages).Bed}
	if *lab.Full {
		options.Sample, beds = 0, append(beds, adoptable(t, stages).Bed)
	}
	conformance.Run(t, options, beds...)
}

func TestADeleteThatClusterAPIHangsInIsFinished(t *testing.T) {
	for name, given := range map[string]struct {
		roles    []string
		external string
		made     []string
	}{
		"without the balancer role":       {roles: []string{openstacklab.Member}, made: []string{"network", "router", "security-group", "subnet"}},
		"with a missing external network": {roles: []string{openstacklab.Member, openstacklab.LoadBalancerMember}, external: "00000000-0000-4000-8000-000000000000"},
	} {
		t.Run(name, func(t *testing.T) {
			lab.Sample(t, 3)
			p, management := tenantWith(t, "", given.roles...), capilab.Start(t)
			before, user := p.List(t), p.user()
			user.Env = nil // The credentials have to come from Cluster API's Secret.
			half := p.runCAPO(cmp.Or(given.external, p.externalNetwork()))
			half.Deleting = true
			management.Play(half.objects())
			if made := p.types(before); slices.ContainsFunc(given.made, func(wanted string) bool { return !slices.Contains(made, wanted) }) {
				t.Fatalf("it has made only %v", made)
			}
			adopt := "adopt shop --from-cluster-api " + management.Kubeconfig
			t.Log(user.Run("%s --dry-run", adopt))
			user.Run("%s", adopt)
			t.Log(user.Run("delete cluster shop --yes --timeout 3m"))
			user.Run("%s --finish --yes", adopt)
			if left := management.Objects(); len(left) > 0 {
				t.Errorf("%s %s is left", left[0].GetKind(), left[0].GetName())
			}
		})
	}
}
