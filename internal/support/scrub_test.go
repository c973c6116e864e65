package support

import (
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestAnAddonsConfigurationIsTakenOutAndLearnt(t *testing.T) {
	cluster := &v1alpha1.Cluster{}
	cluster.Spec.Provider.EKS = &v1alpha1.EKSCluster{Addons: []v1alpha1.EKSAddon{{Name: "agent", Configuration: `{"apiKey":"hunter2hunter2"}`}}}
	var scrubber Scrubber
	object, err := scrubber.Object(cluster)
	if text := object + scrubber.Replacer()("the agent says hunter2hunter2"); err != nil || strings.Contains(text, "hunter2") || !strings.Contains(text, "name: agent") {
		t.Errorf("it gives %v:\n%s", err, text)
	}
}
