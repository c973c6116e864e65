package capi

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/validate"
)

// machineSettings converts all but the bootstrap. The implied labels are those that Cluster API would add to the metadata's.
func (s *site) machineSettings(metadata, spec *field, implied map[string]string) (to v1alpha1.MachineSettings) {
	dropBookkeeping(metadata)
	spec.at("clusterName").is(s.name)
	spec.at("providerID").needless(serverState)
	spec.at("minReadySeconds").usual("0")
	to.FailureDomain = s.failureDomain(spec.at("failureDomain"))
	for _, item := range spec.at("taints").list() {
		if propagation := item.at("propagation"); propagation.peek() != "OnInitialization" {
			propagation.is("Always")
			to.Taints = append(to.Taints, taints([]*field{item}, false)...)
		} else if s.managed == nil {
			propagation.text()
			to.Bootstrap.StartupTaints = append(to.Bootstrap.StartupTaints, taints([]*field{item}, false)...)
		} else {
			item.lose(s.managed.title + " would keep it on the node for good")
		}
	}

	labels := map[string]string{clusterNameLabel: s.name}
	maps.Copy(labels, implied)
	for key, value := range metadata.at("labels").entries() {
		if labels[key] = value.peek(); reachesNode(key) {
			s.setNodeLabel(&to, key, value)
		}
	}
	s.convertHost(spec.at("infrastructureRef"), &to)
	if s.managed == nil {
		timeout := func(name string) *int32 { return spec.at("deletion."+name+"Seconds", name).seconds() }
		to.Deletion = v1alpha1.MachineDeletion{
			NodeDrainTimeoutSeconds:        orZero(timeout("nodeDrainTimeout")),
			NodeVolumeDetachTimeoutSeconds: timeout("nodeVolumeDetachTimeout"),
			NodeDeletionTimeoutSeconds:     timeout("nodeDeletionTimeout"),
		}
		if to.Deletion.NodeVolumeDetachTimeoutSeconds == nil {
			s.notef("With no nodeVolumeDetachTimeout, a machine's delete waits 5 minutes for its volumes, and not for ever.")
		}
		if check := spec.at("healthCheck", "machineHealthCheck"); check.present() { // A class has it inline.
			check.at("enabled", "enable").usual("true")
			to.HealthCheck = convertHealthCheck(check)
		} else {
			to.HealthCheck = s.healthCheck(labels)
		}
	}
	return to
}

func (s *site) convertHost(ref *field, to *v1alpha1.MachineSettings) {
	kinds, convert, kind := s.machineKinds, s.convertMachine, ref.at("kind").peek()
	if s.cluster == nil { // The machine's own kind has to tell its provider.
		for _, each := range s.available() {
			if each.managed != nil && each.managed.poolKind == kind {
				ref.failf("a managed node group is part of its Cluster, and %s is not in the input: add its file with another -f", s.name)
				return
			}
			if each.managed == nil {
				kinds = append(kinds, each.machineKinds...)
			}
			if each.managed == nil && slices.Contains(each.machineKinds, kind) {
				convert = each.convertMachine
			}
		}
	}
	host := s.follow(ref, kinds...)
	if host == nil {
		return
	}
	spec := host.use()
	for _, name := range []string{"providerID", "providerIDList", "instanceID"} {
		spec.at(name).needless(serverState)
	}
	convert(s, spec, to)
}

// reachesNode reports whether Cluster API copies a Machine's label to its Node.
func reachesNode(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return validate.KubeletRefuses(key) || strings.HasSuffix("."+domain, ".node.cluster.x-k8s.io")
}

func (s *site) setNodeLabel(to *v1alpha1.MachineSettings, key string, value *field) {
	if s.managed != nil && validate.KubeletRefuses(key) {
		value.lose(s.managed.title + " gives labels to the kubelet, which does not start with this one")
		return
	}
	if to.NodeLabels == nil {
		to.NodeLabels = map[string]v1alpha1.LabelValue{}
	}
	to.NodeLabels[key] = v1alpha1.LabelValue(value.text())
}

func (s *site) failureDomain(f *field) string {
	if s.noZones != "" {
		f.lose(s.noZones)
		return ""
	}
	if f.present() {
		s.zones = merge(s.zones, []string{f.text()})
	}
	return f.text()
}

// effects has the spellings of managed node groups.
var effects = map[string]corev1.TaintEffect{
	"no-schedule": corev1.TaintEffectNoSchedule, "no-execute": corev1.TaintEffectNoExecute, "prefer-no-schedule": corev1.TaintEffectPreferNoSchedule,
}

const controlPlaneTaint = "node-role.kubernetes.io/control-plane"

func taints(items []*field, controlPlane bool) (all []v1alpha1.Taint) {
	for _, item := range items {
		switch key := item.at("key").peek(); {
		case controlPlane && key == controlPlaneTaint && item.at("effect").peek() == "NoSchedule":
			item.needless("the control plane's taint, which Slipway sets")
		case key == "node.cluster.x-k8s.io/uninitialized":
			item.needless("the taint that only Cluster API would take off")
		default:
			taint := v1alpha1.Taint{Key: item.at("key").text(), Value: v1alpha1.LabelValue(item.at("value").text()), Effect: corev1.TaintEffect(item.at("effect").text())}
			if effect, respelled := effects[string(taint.Effect)]; respelled {
				taint.Effect = effect
			}
			all = append(all, taint)
		}
	}
	return all
}

// merge returns the first list, and what only the second has.
func merge[T comparable](first, second []T) []T {
	for _, item := range second {
		if !slices.Contains(first, item) {
			first = append(first, item)
		}
	}
	return first
}
