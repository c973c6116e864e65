package forecast

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// The cluster autoscaler reads these, when it runs with CAPI_GROUP=slipway.dev.
const (
	minSizeAnnotation = "slipway.dev/cluster-api-autoscaler-node-group-min-size"
	maxSizeAnnotation = "slipway.dev/cluster-api-autoscaler-node-group-max-size"
	capacityPrefix    = "capacity.cluster-autoscaler.kubernetes.io/"
)

// managedAnnotations lists what Slipway has put on a MachineDeployment, so that it takes off nothing else.
const managedAnnotations = "slipway.dev/managed-annotations"

// syncAutoscaling touches the size only to bring it within new bounds. From then on it is the autoscaler's.
func syncAutoscaling(deployment *v1alpha1.MachineDeployment, pool *v1alpha1.WorkerPool) {
	had, wanted := deployment.Annotations, autoscalerAnnotations(pool)
	if bounds := pool.Autoscaling; bounds != nil && (had[minSizeAnnotation] != wanted[minSizeAnnotation] || had[maxSizeAnnotation] != wanted[maxSizeAnnotation]) {
		deployment.Spec.Replicas = new(min(max(ptr.Deref(deployment.Spec.Replicas, 0), bounds.MinReplicas), bounds.MaxReplicas))
	}
	if wanted == nil && had[managedAnnotations] == "" {
		return
	}
	for key := range strings.SplitSeq(had[managedAnnotations], ",") {
		delete(had, key)
	}
	for key, value := range wanted {
		lifecycle.SetAnnotation(deployment, key, value)
	}
	lifecycle.SetAnnotation(deployment, managedAnnotations, strings.Join(slices.Sorted(maps.Keys(wanted)), ","))
}

func autoscalerAnnotations(pool *v1alpha1.WorkerPool) map[string]string {
	bounds := pool.Autoscaling
	if bounds == nil {
		return nil
	}
	annotations := map[string]string{minSizeAnnotation: fmt.Sprint(bounds.MinReplicas), maxSizeAnnotation: fmt.Sprint(bounds.MaxReplicas)}
	if bounds.Capacity == nil {
		return annotations
	}
	var labels, taints []string
	for _, key := range slices.Sorted(maps.Keys(pool.NodeLabels)) {
		labels = append(labels, fmt.Sprintf("%s=%s", key, pool.NodeLabels[key]))
	}
	for _, taint := range pool.Taints {
		taints = append(taints, fmt.Sprintf("%s=%s:%s", taint.Key, taint.Value, taint.Effect))
	}
	for key, value := range map[string]string{
		"cpu": fmt.Sprint(bounds.Capacity.CPUs), "memory": fmt.Sprintf("%dMi", bounds.Capacity.MemoryMiB),
		"labels": strings.Join(labels, ","), "taints": strings.Join(taints, ","),
	} {
		if value != "" {
			annotations[capacityPrefix+key] = value
		}
	}
	return annotations
}
