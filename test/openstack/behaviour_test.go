//go:build linux

package openstack_test

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/quotas"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/openstack"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/openstacklab"
	"slipway.dev/slipway/test/wire"
)

func (p *tenant) externalNetwork() string {
	return lab.Must(networks.ExtractNetworks(lab.Must(networks.List(p.Network, networks.ListOpts{Name: openstacklab.ExternalNetwork}).AllPages(ctx))))[0].ID
}

func (p *tenant) addImage(name string) string {
	id := lab.Must(images.Create(ctx, p.Image, images.CreateOpts{Name: name, ContainerFormat: "bare", DiskFormat: "raw"}).Extract()).ID
	lab.Check(p.t, imagedata.Upload(ctx, p.Image, id, strings.NewReader("disk")).ExtractErr())
	return id
}

func TestWhatAClusterWasMadeFromMayBeRenamedOrDeleted(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "externalNetwork: "+openstacklab.ExternalNetwork)
	admin, external, image := p.cloud.Admin, p.externalNetwork(), p.addImage("short-lived")
	flavor := lab.Must(flavors.Create(ctx, admin.Compute, flavors.CreateOpts{Name: "short-lived", RAM: 128, VCPUs: 1, Disk: new(1)}).Extract()).ID
	p.Cluster.Spec.ControlPlane.Provider.OpenStack.OpenStackServer = v1alpha1.OpenStackServer{Image: "short-lived", Flavor: "short-lived"}
	t.Cleanup(func() {
		lab.Check(t, networks.Update(ctx, admin.Network, external, networks.UpdateOpts{Name: new(openstacklab.ExternalNetwork)}).Err)
	})
	plane := p.Plane(t).Build()

	lab.Check(t, networks.Update(ctx, admin.Network, external, networks.UpdateOpts{Name: new("renamed")}).Err)
	lab.Check(t, images.Delete(ctx, p.Image, image).ExtractErr())
	lab.Check(t, flavors.Delete(ctx, admin.Compute, flavor).ExtractErr())
	plane.Calls = nil
	plane.Skip(time.Hour)
	written := func(call wire.Call) bool { return call.Writes && !strings.HasPrefix(call.Action, "identity:") }
	if plane.Stall(); !plane.Built() || len(plane.Calls) == 0 || plane.Actions(written) != nil {
		t.Errorf("at rest it calls %v, and says: %s", plane.Actions(written), plane)
	}
}

func TestANameThatFitsSeveralListsThem(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "endpoint: {loadBalancer: None}")
	first, second := p.addImage("twin"), p.addImage("twin")
	p.Cluster.Spec.ControlPlane.Provider.OpenStack.Image = "twin"
	lab.AssertContains(t, p.Plane(t).Stall(), "more than one image", first, second, "by its ID")
}

func TestAServerAndABalancerInErrorAreDeleted(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "")
	plane := p.Plane(t).Build()
	machine := plane.Machines()[0]
	lab.Check(t, p.cloud.BreakLoadBalancer(ctx, plane.Cluster().Status.Ledger.ID("load-balancer")))
	lab.Check(t, p.cloud.BreakServer(ctx, machine.Status.Ledger.ID("host")))
	plane.Skip(time.Hour)
	if !plane.Run(func() bool {
		return !slices.ContainsFunc(plane.Machines(), func(m *v1alpha1.Machine) bool { return m.Name == machine.Name })
	}) {
		t.Errorf("the machine is not replaced: %s", plane)
	}
	lab.AssertContains(t, plane.String(), "Octavia has the load balancer in ERROR")
}

func TestAFullQuotaIsNoDenial(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "")
	lab.Check(t, quotas.Update(ctx, p.cloud.Admin.Network, p.ID, quotas.UpdateOpts{Router: new(0)}).Err)
	before, plane := p.List(t), p.Plane(t)
	lab.AssertContains(t, plane.Stall(), "the project's quota of routers is 0")
	p.AssertListing(t, before)

	p.Tap.Set(wire.Rule{Actions: "network:*quota*", Mishap: wire.Deny})
	plane.Skip(time.Hour)
	lab.AssertContains(t, plane.Stall(), "Quota exceeded", "raise the quota")
}

func TestWhatIsBorrowedIsUsedAndKept(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "")
	external := p.externalNetwork()
	lab.Check(t, routers.Create(ctx, p.Network, routers.CreateOpts{Name: "own", GatewayInfo: &routers.GatewayInfo{NetworkID: external}}).Err)
	address := lab.Must(floatingips.Create(ctx, p.Network, floatingips.CreateOpts{FloatingNetworkID: external}).Extract())
	spec := p.Cluster.Spec.Provider.OpenStack
	spec.Network.Router, spec.Endpoint.FloatingIP, spec.Endpoint.AllowedCIDRs = "own", address.FloatingIP, []v1alpha1.CIDR{"203.0.113.0/24"}
	first := p.Plane(t).Build().Cluster()
	if port := lab.Must(floatingips.Get(ctx, p.Network, address.ID).Extract()).PortID; port == "" || first.Status.ControlPlaneEndpoint.Host != address.FloatingIP {
		t.Errorf("the address is on port %q, and the endpoint is %s", port, first.Status.ControlPlaneEndpoint)
	}

	// To a second cluster, the first one's subnet and address are the user's own.
	spec.Network, spec.Endpoint = v1alpha1.OpenStackNetwork{Subnet: v1alpha1.NameOrID(first.Status.Ledger.ID("subnet"))}, v1alpha1.OpenStackEndpoint{FloatingIP: address.FloatingIP}
	lab.AssertContains(t, p.Plane(t).Stall(), "is not taken from it")
}

func TestABastionComesAndGoesWithTheSpec(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "endpoint: {loadBalancer: None}")
	plane := p.Plane(t).Build()
	without := p.List(t)
	plane.Edit(func(spec *v1alpha1.ClusterSpec) {
		spec.Provider.OpenStack.Bastion = &v1alpha1.OpenStackBastion{OpenStackServer: spec.ControlPlane.Provider.OpenStack.OpenStackServer}
	}).Build()
	if added := p.types(without); !slices.Equal(added, []string{"floatingip", "port", "security-group", "security-group-rule", "server"}) {
		t.Errorf("it adds %v", added)
	}
	plane.Edit(func(spec *v1alpha1.ClusterSpec) { spec.Provider.OpenStack.Bastion = nil }).Build()
	p.AssertListing(t, without)
}

func TestAStrangersPortIsLeftAloneAndNamed(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "endpoint: {loadBalancer: None}")
	plane := p.Plane(t).Build()
	port := lab.Must(ports.Create(ctx, p.Network, ports.CreateOpts{Name: "database", NetworkID: plane.Cluster().Status.Ledger.ID("network")}).Extract())
	lab.AssertContains(t, plane.Delete().Stall(), "subnet shop: it is in use by port "+port.ID+" (database)", "left alone")
	lab.Check(t, ports.Delete(ctx, p.Network, port.ID).ExtractErr())
}

func TestAnotherProjectsCredentialsMakeNothingLookGone(t *testing.T) {
	lab.Sample(t, 10)
	p, other := newTenant(t, "endpoint: {loadBalancer: None}"), newTenant(t, "")
	plane := p.Plane(t).Build()
	use := func(cloudsYAML []byte) {
		var secret corev1.Secret
		lab.Check(t, plane.User.Get(ctx, client.ObjectKey{Namespace: "default", Name: "cloud"}, &secret))
		secret.Data = map[string][]byte{"clouds.yaml": cloudsYAML}
		lab.Check(t, plane.User.Update(ctx, &secret))
	}
	use(other.CloudsYAML())
	lab.AssertContains(t, plane.Delete().Stall(), "credentials are for project "+other.ID, "resources are in project "+p.ID)
	use(p.CloudsYAML())
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// disguise lets a test change the real services' answers, as another cloud's policy or catalog would.
func (p *tenant) disguise(answer func(request *http.Request, next http.RoundTripper) (*http.Response, error)) {
	p.Start = func() provider.Registry {
		registry := provider.Registry{}
		openstack.Register(registry, func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) { return answer(request, next) })
		})
		return registry
	}
}

// rewrite replaces some text by other, pair by pair, in the answers for the paths that have a part.
func (p *tenant) rewrite(part string, pairs ...string) {
	p.disguise(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && strings.Contains(request.URL.Path, part) {
			defer response.Body.Close()
			response.Body = io.NopCloser(strings.NewReader(strings.NewReplacer(pairs...).Replace(string(lab.Must(io.ReadAll(response.Body))))))
		}
		return response, err
	})
}

func reply(request *http.Request, status int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Request: request, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestWithNoOctaviaTheAddressGoesFromMachineToMachine(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "")
	p.rewrite("/auth/tokens", `"load-balancer"`, `"other"`)
	plane := p.Plane(t).Build()
	holder := func() string {
		return lab.Must(floatingips.Get(ctx, p.Network, plane.Cluster().Status.Ledger.ID("machine-address")).Extract()).PortID
	}
	first := plane.Machines()[0]
	if holder() != first.Status.Ledger.ID("port") {
		t.Fatalf("the address is on port %q", holder())
	}
	lab.Check(t, plane.User.Delete(ctx, first.DeepCopy()))
	plane.Run(func() bool { return plane.Built() && plane.Machines()[0].Name != first.Name })
	if second := plane.Machines()[0]; second.Name == first.Name || holder() != second.Status.Ledger.ID("port") {
		t.Errorf("the address is on port %q: %s", holder(), plane)
	}
}

func TestWhatNeutronHidesIsNotTakenForGone(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "")
	var blind, keepsAddresses bool
	p.disguise(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		collection := request.URL.Path[strings.LastIndex(request.URL.Path, "/")+1:]
		switch {
		case blind && request.URL.Port() == "9696":
			return reply(request, http.StatusOK, `{"`+strings.ReplaceAll(collection, "-", "_")+`": []}`)
		case keepsAddresses && request.Method == http.MethodDelete && strings.Contains(request.URL.Path, "/floatingips/"):
			return reply(request, http.StatusNotFound, `{"NeutronError": {"message": "The resource could not be found."}}`)
		}
		return next.RoundTrip(request)
	})
	before, plane := p.List(t), p.Plane(t).Build()
	blind = true
	lab.AssertContains(t, plane.Delete().Stall(), "Neutron does not let user", "see the project's resources")
	blind, keepsAddresses = false, true
	lab.AssertContains(t, plane.Stall(), "delete the floating-ip")
	if left := p.types(before); !slices.Equal(left, []string{"floatingip"}) {
		t.Errorf("these are left: %v", left)
	}
	keepsAddresses = false
}

func TestAPrivateCAIsTrustedOnlyIfItIsGiven(t *testing.T) {
	lab.Sample(t, 10)
	p := newTenant(t, "")
	keystone := lab.Must(url.Parse(strings.TrimSuffix(openstacklab.AuthURL, "/v3")))
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(keystone))
	front.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	front.StartTLS()
	defer front.Close()
	secret := &corev1.Secret{Data: map[string][]byte{"clouds.yaml": bytes.ReplaceAll(p.CloudsYAML(), []byte(keystone.String()), []byte(front.URL))}}
	signIn := func() error {
		return lab.Must(openstack.Describe().Doctor(ctx, provider.Examination{Credentials: func() (*v1alpha1.Cluster, provider.Credentials, error) {
			return p.Cluster, provider.Credentials{Secret: secret}, nil
		}})).Checks[0].Err
	}
	if err := signIn(); err == nil || !strings.Contains(err.Error(), "not trusted") {
		t.Errorf("with no CA: %v", err)
	}
	secret.Data["cacert"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	lab.Check(t, signIn())
}
