//go:build linux

// Package vsphere_test runs the provider against govmomi's simulator, behind a layer that enforces more.
package vsphere_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/vmware/govmomi/object"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/vsphere"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/vspherelab"
)

var (
	ctx         = context.Background()
	notIsolated error
)

func TestMain(m *testing.M) {
	notIsolated = lab.Isolate()
	lab.Main(m)
}

// site is a new vCenter, and a bed on it.
type site struct {
	*vspherelab.VCenter
	conformance.Bed
	t testing.TB
}

// printedRole returns the privileges that the doctor tells users to grant.
func printedRole() []string {
	report := lab.Must(vsphere.Describe().Doctor(ctx, provider.Examination{Credentials: func() (*v1alpha1.Cluster, provider.Credentials, error) {
		return nil, provider.Credentials{}, errors.New("none")
	}}))
	_, role, _ := strings.Cut(report.Document, "role.create slipway")
	return strings.Fields(strings.ReplaceAll(role, `\`, ""))
}

const template = "template: " + vspherelab.Template

// newSite has a cluster whose machines have some settings, and a user with just the printed role.
func newSite(t testing.TB, settings string) *site {
	v := vspherelab.Start(t, printedRole())
	machines := "provider: {vsphere: {folder: " + vspherelab.Folder + ", " + settings + "}}"
	var cluster v1alpha1.Cluster
	lab.Check(t, yaml.UnmarshalStrict([]byte(`{metadata: {name: shop}, spec: {version: v1.34.3, controlPlane: {`+machines+`}, workers: [{name: web, replicas: 3, `+machines+`}],
		provider: {vsphere: {server: "`+v.Address+`", credentials: {secretName: cloud}, endpoint: {host: 127.0.0.1, port: 1}}}}}`), &cluster))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "cloud"}, Data: map[string][]byte{
		"username": []byte(vspherelab.User), "password": []byte(vspherelab.Password + "\n"), "ca.crt": v.CA(),
	}}
	return &site{VCenter: v, t: t, Bed: conformance.Bed{
		Tap: v.Tap, Cluster: &cluster, Listing: v.Listing, Secrets: []*corev1.Secret{secret},
		Start: func() provider.Registry { return provider.Catalog{vsphere.Describe()}.Registry(folders.Folders{}) },
	}}
}

// user returns a user of the command who has govc's variables. When the test ends, the vCenter must be as it is now.
func (s *site) user() *lab.User {
	before, user := s.List(s.t), lab.NewUser(s.t)
	user.Env = s.Env()
	s.t.Cleanup(func() { s.AssertListing(s.t, before) })
	return user
}

// firstVM returns that of the cluster's first machine.
func (s *site) firstVM(p *conformance.Plane) *object.VirtualMachine {
	return s.VM(p.Machines()[0].Name + "-*")
}

// assertWaits lets a plane work for a while, and checks what it then says.
func assertWaits(t *testing.T, p *conformance.Plane, phrases ...string) {
	t.Helper()
	p.Run(func() bool { return strings.Contains(p.String(), phrases[0]) })
	lab.AssertContains(t, p.String(), phrases...)
}
