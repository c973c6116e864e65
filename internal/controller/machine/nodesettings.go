package machine

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// These annotations list what Slipway has put on a Node, so that it takes off nothing else.
const (
	managedLabels = "slipway.dev/managed-labels"
	managedTaints = "slipway.dev/managed-taints"
)

const namespaceAnnotation = "slipway.dev/cluster-namespace"

// sign names a Node's Machine for the cluster autoscaler, which at every scan warns of each Node that it cannot
// place, and for a restore, if the provider ID does not show whose the Node is. Other Nodes are spared the write.
func sign(node *corev1.Node, machine *v1alpha1.Machine, cluster *v1alpha1.Cluster) {
	_, own := adopt.OwnScheme(machine)
	if !own || slices.ContainsFunc(cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) bool { return pool.Autoscaling != nil }) {
		lifecycle.SetAnnotation(node, adopt.MachineAnnotation, machine.Name)
		lifecycle.SetAnnotation(node, namespaceAnnotation, machine.Namespace)
	}
}

// withSettings returns a copy of the node with the machine's labels and taints.
func (l *life) withSettings(node *corev1.Node) *corev1.Node {
	node, settings := node.DeepCopy(), &l.machine.Spec.MachineSettings
	sign(node, l.machine, l.cluster)
	for key := range strings.SplitSeq(node.Annotations[managedLabels], ",") {
		delete(node.Labels, key)
	}
	for key, value := range settings.NodeLabels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, string(value))
	}
	lifecycle.SetAnnotation(node, managedLabels, strings.Join(slices.Sorted(maps.Keys(settings.NodeLabels)), ","))

	nameOf := func(taint corev1.Taint) string { return taint.Key + ":" + string(taint.Effect) }
	var names []string
	for _, setting := range settings.Taints {
		taint := corev1.Taint{Key: setting.Key, Value: string(setting.Value), Effect: setting.Effect}
		names = append(names, nameOf(taint))
		if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }); i >= 0 {
			node.Spec.Taints[i].Value = taint.Value
		} else {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	before := strings.Split(node.Annotations[managedTaints], ",")
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return slices.Contains(before, nameOf(t)) && !slices.Contains(names, nameOf(t))
	})
	lifecycle.SetAnnotation(node, managedTaints, strings.Join(names, ","))
	return node
}
