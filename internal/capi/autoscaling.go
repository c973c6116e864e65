package capi

import (
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"slipway.dev/slipway/api/v1alpha1"
)

// The cluster autoscaler's annotations. All but those of a node's capacity are under the API's own group.
const (
	clusterAPIGroup = "cluster.x-k8s.io"
	sizePrefix      = clusterAPIGroup + "/cluster-api-autoscaler-node-group-"
	optionsPrefix   = clusterAPIGroup + "/autoscaling-options-"
	capacityPrefix  = "capacity.cluster-autoscaler.kubernetes.io/"
)

// convertSize gives a pool its replicas, or the bounds within which the autoscaler sets them.
func (s *site) convertSize(o *object, pool *v1alpha1.WorkerPool) {
	annotations, replicas := o.at("metadata.annotations"), o.at("spec.replicas")
	least, most := annotations.key(sizePrefix+"min-size"), annotations.key(sizePrefix+"max-size")
	if s.managed != nil {
		least.lose(keepsItsSize)
		most.lose(keepsItsSize)
	}
	if s.managed != nil || !isAutoscaled(o) {
		pool.Replicas = replicas.optionalNumber()
		return
	}
	bounds := &v1alpha1.Autoscaling{MinReplicas: least.number(), MaxReplicas: most.number()}
	if bounds.MaxReplicas < bounds.MinReplicas {
		most.failf("it is less than the minimum size: raise it")
	}
	if hasCapacity(annotations) {
		bounds.Capacity = &v1alpha1.NodeCapacity{CPUs: annotations.key(capacityPrefix + "cpu").quantity(1), MemoryMiB: annotations.key(capacityPrefix + "memory").quantity(1 << 20)}
	} else if bounds.MinReplicas == 0 {
		bounds.MinReplicas = 1
		s.notef("Pool %s has a minimum of 1. To let it be empty, set its autoscaling.capacity.", pool.Name)
		least.lose(neverGrows)
	}
	if replicas.number() != bounds.MinReplicas {
		replicas.lose("an autoscaled pool starts at its minimum")
	}
	pool.Autoscaling = bounds
	s.noteAutoscaler()
}

const keepsItsSize = "the pool keeps its replicas: for an autoscaler, put autoscaling in their place"

const neverGrows = "the autoscaler cannot grow an empty pool unless it knows what a node offers"

// isAutoscaled is false for a pool with no room, which the autoscaler ignores.
func isAutoscaled(o *object) bool {
	most := o.at("metadata.annotations").key(sizePrefix + "max-size")
	return most.present() && most.peek() != "0"
}

func hasCapacity(annotations *field) bool {
	return annotations.key(capacityPrefix+"cpu").present() && annotations.key(capacityPrefix+"memory").present()
}

// ownReplicas returns the size of an object that keeps its kind.
func (s *site) ownReplicas(o *object) *int32 {
	if !isAutoscaled(o) {
		return o.at("spec.replicas").optionalNumber()
	}
	o.at("spec.replicas").lose("each apply would undo the autoscaler's work")
	s.notef("%s starts with one machine. The autoscaler brings it up to its minimum only with --enforce-node-group-min-size.", o)
	return nil
}

// regroupAutoscalerAnnotations carries them over for an object that keeps its kind.
func (s *site) regroupAutoscalerAnnotations(o *object, to map[string]string) {
	annotations := o.at("metadata.annotations")
	for key, value := range annotations.entries() {
		if !strings.HasPrefix(key, sizePrefix) && !strings.HasPrefix(key, optionsPrefix) {
			continue
		}
		regrouped := v1alpha1.GroupVersion.Group + strings.TrimPrefix(key, clusterAPIGroup)
		if to[regrouped] = value.text(); key == sizePrefix+"min-size" && value.peek() == "0" && isAutoscaled(o) && !hasCapacity(annotations) {
			to[regrouped] = "1"
			value.lose("it is 1, since " + neverGrows)
		}
		s.noteAutoscaler()
	}
}

func (s *site) noteAutoscaler() {
	s.notef("Slipway does not install the cluster autoscaler. Run it with CAPI_GROUP=%s.", v1alpha1.GroupVersion.Group)
}

// quantity reads such as 16 or 128G, in whole units.
func (f *field) quantity(unit float64) int32 {
	quantity, err := resource.ParseQuantity(f.peek())
	units := quantity.AsApproximateFloat64() / unit
	if f.settle(carried, ""); err != nil || units < 1 || units > math.MaxInt32 {
		f.failf("it must be what one node offers, such as 4 processors or 16Gi of memory")
		return 0
	}
	return int32(units)
}
