//go:build linux

package vsphere_test

import (
	"crypto/rand"
	"encoding/base64"
	"strings"
	"testing"
	texttemplate "text/template"

	"github.com/vmware/govmomi/vim25/soap"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/test/capilab"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/vspherelab"
)

func TestConformance(t *testing.T) {
	options := conformance.Options{Seed: *lab.Seed, Sample: 8}
	if *lab.Full {
		options.Sample = 0
	}
	var beds []conformance.Bed
	for range 2 {
		s := newSite(t, template+", cpus: 2, memoryMiB: 2048, diskGiB: 40, dataDisksGiB: [1], networks: [{name: "+vspherelab.Network+"}]")
		s.Imitate = func(testing.TB, *v1alpha1.Ledger) { s.Clone(s.VM("shop-cp-*"), "copy") }
		beds = append(beds, s.Bed)
	}
	conformance.Run(t, options, beds...)
}

func TestMarks(t *testing.T) { conformance.CheckMarks(t, newSite(t, template).Bed, nil) }

// runCAPV makes the virtual machines of a Cluster of Cluster API's, and returns its objects.
func (s *site) runCAPV() string {
	values := struct {
		Server, Thumbprint, User, Password string
		Machines                           map[string]string
	}{s.Address, soap.ThumbprintSHA1(s.Certificate), vspherelab.User, base64.StdEncoding.EncodeToString([]byte(vspherelab.Password)), map[string]string{}}
	suffix := strings.ToLower(rand.Text()[:5])
	for _, name := range []string{"shop-control-plane-x", "shop-md-0-x"} {
		values.Machines[name] = s.Read(s.Clone(s.VM(vspherelab.Template), name+suffix)).Config.Uuid
	}
	var text strings.Builder
	lab.Check(s.t, texttemplate.Must(texttemplate.ParseFiles("testdata/clusterapi.yaml")).Execute(&text, values))
	return text.String()
}

func TestConformanceOfWhatClusterAPIMade(t *testing.T) {
	lab.Sample(t, 2)
	options, stages, s := conformance.Options{Seed: *lab.Seed, Sample: 2}, &capilab.Stages{Suite: t}, newSite(t, template)
	if *lab.Full {
		options.Sample = 0
	}
	s.Secrets, s.Foreign = nil, func(t testing.TB) external.Adoption { return stages.Play(t, s.runCAPV()) }
	conformance.Run(t, options, s.Bed)
}
