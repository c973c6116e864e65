//go:build linux

// Package openstack_test runs the provider against real OpenStack services.
package openstack_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/openstack"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/openstacklab"
	"slipway.dev/slipway/test/wire"
)

var notIsolated error

// The services end with the suite's PID namespace.
func TestMain(m *testing.M) {
	notIsolated = lab.Isolate()
	lab.Main(m)
}

var startCloud = sync.OnceValues(func() (*openstacklab.Cloud, error) { return openstacklab.Start(context.Background()) })

func theCloud(t testing.TB) *openstacklab.Cloud {
	if testing.Short() {
		t.Skip("real OpenStack takes minutes")
	}
	if notIsolated != nil {
		lab.Missing(t, "this suite cannot run here: %v", notIsolated)
	}
	cloud, err := startCloud()
	if errors.Is(err, openstacklab.ErrMissing) {
		lab.Missing(t, "%v; hack/test.sh builds it", err)
	}
	lab.Check(t, err)
	logged := len(cloud.Log())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("The services logged meanwhile:\n%s", cloud.Log()[logged:])
		}
	})
	return cloud
}

// tenant is a new project, and a bed in it.
type tenant struct {
	*openstacklab.Project
	conformance.Bed
	t              testing.TB
	cloud          *openstacklab.Cloud
	noBalancerRole bool
}

// newTenant has a cluster with some more of the provider's settings, and a user with all the roles that it takes.
func newTenant(t testing.TB, settings string) *tenant {
	return tenantWith(t, settings, openstacklab.Member, openstacklab.LoadBalancerMember)
}

func tenantWith(t testing.TB, settings string, roles ...string) *tenant {
	cloud, tap := theCloud(t), &wire.Tap{}
	project := cloud.NewProject(t, roles...)
	const machines = "provider: {openstack: {image: " + openstacklab.Image + ", flavor: " + openstacklab.Flavor + "}}"
	var cluster v1alpha1.Cluster
	lab.Check(t, yaml.UnmarshalStrict([]byte(`{metadata: {name: shop}, spec: {version: v1.34.3, controlPlane: {`+machines+`}, workers: [{name: web, replicas: 3, `+machines+`}],
		provider: {openstack: {credentials: {secretName: cloud}, `+settings+`}}}}`), &cluster))
	return &tenant{Project: project, t: t, cloud: cloud, noBalancerRole: !slices.Contains(roles, openstacklab.LoadBalancerMember), Bed: conformance.Bed{
		Tap: tap, Cluster: &cluster, Listing: project.Listing,
		Secrets: []*corev1.Secret{{ObjectMeta: metav1.ObjectMeta{Name: "cloud"}, Data: map[string][]byte{"clouds.yaml": project.CloudsYAML()}}},
		Start: func() provider.Registry {
			registry := provider.Registry{}
			openstack.Register(registry, func(next http.RoundTripper) http.RoundTripper {
				return wire.Transport{Tap: tap, Dialect: openstacklab.Dialect{}, Next: next}
			})
			return registry
		},
	}}
}

// user returns a user of the command who has sourced the project's openrc file. When the test ends, the project must be as it is now.
func (p *tenant) user() *lab.User {
	before, user := p.List(p.t), lab.NewUser(p.t)
	user.Env = p.Env()
	p.t.Cleanup(func() { p.AssertListing(p.t, before) })
	return user
}

// create is the command for a cluster shop, which later flags can change.
const create = "create cluster shop --provider openstack --image " + openstacklab.Image + " --flavor " + openstacklab.Flavor

// types returns the distinct types of what the project has, besides what is in another listing.
func (p *tenant) types(besides []string) (types []string) {
	for _, line := range p.List(p.t) {
		if resourceType, _, _ := strings.Cut(line, " "); !slices.Contains(besides, line) {
			types = append(types, resourceType)
		}
	}
	return slices.Compact(types)
}
