package validate

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
)

// maxTemplate leaves room for a copy in each cluster's annotations, of which Kubernetes takes 256 KiB.
const maxTemplate = 128 << 10

// checkClusterTemplate leaves the provider's rules to the clusters, which may state what the template lacks.
func checkClusterTemplate(template *v1alpha1.ClusterTemplate) []Finding {
	spec := template.Spec
	findings := checkWaves(spec.Waves)
	if text, _ := json.Marshal(spec.SharedSettings); len(text) > maxTemplate { // It has only plain values.
		findings = append(findings, Mistakef("spec", "it takes %d KiB, and a template may take %d: move large files into Secrets, with contentFrom", len(text)>>10, maxTemplate>>10))
	}
	cluster := &v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Provider: spec.Provider, ControlPlane: spec.ControlPlane, Workers: spec.Workers, Security: spec.Security}}
	if spec.Backup != nil && spec.Backup.Store != nil {
		cluster.Spec.Backup = spec.Backup
	}
	return append(findings, checkCluster(cluster, Rules{})...)
}

func checkClusterRollout(rollout *v1alpha1.ClusterRollout) []Finding {
	findings := checkWaves(rollout.Spec.Waves)
	if _, err := metav1.LabelSelectorAsSelector(&rollout.Spec.Selector); err != nil {
		findings = append(findings, Mistakef("spec.selector", "%v", err))
	}
	return findings
}

func checkWaves(waves v1alpha1.Waves) (findings []Finding) {
	if _, err := time.LoadLocation(waves.TimeZone); err != nil || waves.TimeZone == "Local" {
		findings = append(findings, Mistakef("spec.waves.timeZone", "%q is no time zone: name one such as Europe/Berlin or UTC", waves.TimeZone))
	}
	if waves.ByLabel != "" && validation.IsQualifiedName(waves.ByLabel) != nil {
		findings = append(findings, Mistakef("spec.waves.byLabel", "%q is not the key of a label: name one such as env", waves.ByLabel))
	}
	return findings
}
