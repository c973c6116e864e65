package capi

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/workload"
)

// explainResourceSets converts none, since what they list is often a pod network, which would clash with Slipway's.
func (s *site) explainResourceSets() {
	const (
		installed = "the cloud controller and the volume driver, which Slipway installs"
		makeAddon = "to keep it, give it the label " + v1alpha1.AddonLabel + " and the annotation " + v1alpha1.ClusterSelectorAnnotation + ", and apply it"
	)
	for _, set := range s.objects {
		if !set.isKind("ClusterResourceSet") || s.namespaceOf(set) != s.namespace {
			continue
		}
		for _, ref := range set.at("spec.resources").list() {
			switch source := s.find(ref.at("kind").peek(), s.namespace, ref.at("name").peek()); {
			case source != nil && (slices.Contains(s.driverSources, source.name) || holdsOnly(source, s.drivers)):
				source.needless(installed)
				continue
			case source != nil:
				source.lose(makeAddon)
			}
			set.lose("make add-ons of what it lists, but for a cloud controller, its volume driver or a pod network")
		}
		set.needless(installed)
	}
}

// holdsOnly reports whether a ConfigMap has some of the named workloads, and besides them only what such drivers need.
func holdsOnly(source *object, workloads []string) (found bool) {
	supporting := []string{"ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "Secret", "PodDisruptionBudget", "CSIDriver"}
	for key, value := range source.at("data").entries() {
		manifests, err := workload.ParseManifests(key, []byte(value.peek()))
		if err != nil {
			return false
		}
		for _, manifest := range manifests {
			if slices.Contains(supporting, manifest.GetKind()) {
				continue
			}
			if found = slices.Contains(workloads, manifest.GetName()); !found {
				return false
			}
		}
	}
	return found
}
