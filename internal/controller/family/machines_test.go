package family

import (
	"encoding/json"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

func blueprintOf(t *testing.T, manifest string) Blueprint {
	t.Helper()
	var spec v1alpha1.MachineSpec
	if err := yaml.UnmarshalStrict([]byte(manifest), &spec); err != nil {
		t.Fatal(err)
	}
	return BlueprintOf(&spec)
}

// TestHashNeverChanges guards every user's machines: a release that hashes the
// same spec differently would replace them all. Do not update these values.
func TestHashNeverChanges(t *testing.T) {
	elaborate := blueprintOf(t, `
version: v1.34.3
failureDomain: zone-a
provider: {sim: {instanceType: large}}
bootstrap:
  dataSecretName: script
  kubeletExtraArgs: [{name: v, value: "2"}]
  kubeletConfiguration: {maxPods: 50, cpuManagerPolicy: static}
  proxy: {httpProxy: "http://proxy.invalid", httpsProxy: "http://proxy.invalid", noProxy: [.invalid]}
  registryMirrors: [{registry: registry.invalid, endpoints: ["https://mirror.invalid"]}]
  files: [{path: /etc/motd, content: hello, permissions: "0644"}]
  preKubeadmCommands: [before]
  postKubeadmCommands: [after]
`)
	controlPlane := blueprintOf(t, "version: v1.34.3")
	controlPlane.RestartedAt = new(metav1.NewMicroTime(time.Date(2026, 1, 2, 3, 4, 5, 6000, time.FixedZone("east", 3600))))
	if err := yaml.UnmarshalStrict([]byte(`
apiServer: {certSANs: [api.invalid], extraArgs: [{name: v, value: "2"}], extraVolumes: [{name: a, hostPath: /a, mountPath: /b, readOnly: true}]}
controllerManager: {extraArgs: [{name: v, value: "3"}]}
scheduler: {extraArgs: [{name: v, value: "4"}]}
etcd: {extraArgs: [{name: log-level, value: debug}]}
`), &controlPlane.ClusterConfiguration); err != nil {
		t.Fatal(err)
	}
	for want, blueprint := range map[string]Blueprint{
		"44b184dfff": blueprintOf(t, "version: v1.34.3"),
		"71ebb0b2a9": blueprintOf(t, "{version: v1.34.3, provider: {local: {}}}"),
		"90ae63001f": elaborate,
		"350f76d8a4": controlPlane,
	} {
		if got := blueprint.Hash(); got != want {
			encoded, _ := json.Marshal(blueprint)
			t.Errorf("got the hash %s, want %s, of %s", got, want, encoded)
		}
	}
}

func TestOnlySettingsThatNeedANewHostChangeTheHash(t *testing.T) {
	base := blueprintOf(t, "version: v1.34.3").Hash()
	for setting, replaces := range map[string]bool{
		"failureDomain: zone-a":                         true,
		"provider: {sim: {instanceType: large}}":        true,
		"bootstrap: {preKubeadmCommands: [date]}":       true,
		"bootstrap: {}":                                 false,
		"nodeLabels: {team: red}":                       false,
		"taints: [{key: gpu, effect: NoSchedule}]":      false,
		"deletion: {nodeDrainTimeoutSeconds: 60}":       false,
		"healthCheck: {nodeStartupTimeoutSeconds: 900}": false,
	} {
		if changed := blueprintOf(t, "version: v1.34.3\n"+setting).Hash() != base; changed != replaces {
			t.Errorf("%s changes the hash: %t, want %t", setting, changed, replaces)
		}
	}
}
