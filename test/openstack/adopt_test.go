//go:build linux

package openstack_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/trunks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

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

// rescue adopts a cluster that is being deleted, and deletes it.
func (c *capo) rescue(user *lab.User) (report string, _ *capilab.Management) {
	management := capilab.Start(c.p.t)
	c.Deleting = true
	management.Play(c.objects())
	adopt := "adopt shop --from-cluster-api " + management.Kubeconfig
	report = user.Run("%s --dry-run", adopt)
	user.Run("%s", adopt)
	user.Run("delete cluster shop --yes --timeout 3m")
	user.Run("%s --finish --yes", adopt)
	return report, management
}

func TestARescueSparesWhatANamesakeShares(t *testing.T) {
	lab.Sample(t, 5)
	p := newTenant(t, "")
	user, first := p.user(), p.runCAPO(p.externalNetwork())
	before := p.List(t)
	// Another management cluster has found all that by its name.
	second := *first
	second.Servers = map[string]string{}
	second.addServer("shop-control-plane-y", "controlplane")
	report, _ := second.rescue(user)
	lab.AssertContains(t, report, "Another cluster of the name shop")
	p.AssertListing(t, before)
	first.rescue(user)
}

func TestARescueTakesAServerThatWasNeverReadyAndItsTrunk(t *testing.T) {
	lab.Sample(t, 5)
	p := newTenant(t, "")
	user, half := p.user(), p.runCAPO(p.externalNetwork())
	// With names and descriptions of the user's choice, only the OpenStackServer proves whose they are.
	attached := half.addServer("shop-failed", "worker")
	lab.Must(ports.Update(ctx, p.Network, attached.ID, ports.UpdateOpts{Name: new("shop-failed-main")}).Extract())
	loose := lab.Must(ports.Update(ctx, p.Network, half.addPort("shop-failed-1", "worker").ID, ports.UpdateOpts{Description: new("storage")}).Extract())
	lab.Must(trunks.Create(ctx, p.Network, trunks.CreateOpts{PortID: loose.ID, Name: loose.Name, Description: loose.Description}).Extract())
	half.Failed.Server, half.Failed.Port = half.Servers["shop-failed"], loose.ID
	delete(half.Servers, "shop-failed")

	report, management := half.rescue(user)
	lab.AssertContains(t, report, "ip-address-claim")
	if left := management.Objects(); len(left) != 1 || left[0].GetKind() != "IPAddressClaim" || len(left[0].GetOwnerReferences()) > 0 {
		t.Errorf("the claim of an address should be left, with no owner, and these are: %v", left)
	}
}
