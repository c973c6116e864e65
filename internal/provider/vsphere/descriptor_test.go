package vsphere

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestAddressesThatCouldNotWorkAreRefused(t *testing.T) {
	const sound = `{provider: {vsphere: {endpoint: {virtualIP: 192.0.2.10}}}, controlPlane: {provider: {vsphere: {cpus: 2,
		networks: [{name: a, static: {first: 192.0.2.11, last: 192.0.2.19, prefixLength: 24, gateway: 192.0.2.1}}]}}}}`
	for _, c := range []struct{ from, to, says string }{
		{"", "", "[]"},
		{"2.10", "2.1", "has to be a free address"},
		{"192.0.2.10", "198.51.100.1", "has to be a free address"},
		{"2.10", "2.12", "it has the virtual IP"},
		{"2.19", "2.5", "swap them"},
		{"2.19", "2.255", "no host"},
		{"2.1}", "3.1}", "it is not in 192.0.2.0/24"},
		{", gateway: 192.0.2.1", "", "give the first network a gateway"},
		{"[{name: a,", "[{name: b}, {name: a,", "give the first network a range too"},
		{"cpus: 2", "cpus: 1", "give it two"},
	} {
		var cluster v1alpha1.Cluster
		if err := yaml.UnmarshalStrict([]byte(strings.Replace(sound, c.from, c.to, 1)), &cluster.Spec); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(append(checkCluster(&cluster), checkMachines(&cluster.Spec.ControlPlane.MachineSettings, "")...)); !strings.Contains(got, c.says) {
			t.Errorf("with %q for %q, the findings are %s", c.to, c.from, got)
		}
	}
}
