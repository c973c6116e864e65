//go:build linux

package openstack_test

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"testing"

	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/openstacklab"
)

func TestAnImportedTemplateIsCreatedAndDeleted(t *testing.T) {
	lab.Sample(t, 10)
	for _, template := range lab.Templates("openstack") {
		t.Run(filepath.Base(template), func(t *testing.T) {
			p := newTenant(t, "")
			p.AddKeyPair(t, "imported")
			before, user := p.List(t), p.user()
			user.Env = nil // The credentials have to come from the imported Secret.
			manifests := user.Import(template,
				"OPENSTACK_CLOUD=lab", "OPENSTACK_CLOUD_YAML_B64="+base64.StdEncoding.EncodeToString(p.CloudsYAML()),
				"OPENSTACK_CLOUD_CACERT_B64=Cg==", // One line break, which is what the provider's env.rc gives for no CA.
				"OPENSTACK_EXTERNAL_NETWORK_ID="+p.externalNetwork(), "OPENSTACK_DNS_NAMESERVERS=192.0.2.53", "OPENSTACK_FAILURE_DOMAIN=nova",
				"OPENSTACK_IMAGE_NAME="+openstacklab.Image, "OPENSTACK_SSH_KEY_NAME=imported",
				"OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR="+openstacklab.Flavor, "OPENSTACK_NODE_MACHINE_FLAVOR="+openstacklab.Flavor)
			user.Run("apply -f %s --wait=false", manifests)
			if user.Await("why cluster shop", firstMachineWaits); !slices.Contains(p.types(before), "server") {
				t.Errorf("there is no server, only %v", p.types(before))
			}
			t.Log(user.Run("describe cluster shop"))
			user.Run("delete -f %s --yes --timeout 3m", manifests)
		})
	}
}
