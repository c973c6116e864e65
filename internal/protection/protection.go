// Package protection says what is protected, and how to lift that. The embedded plane's admission,
// the controllers and the commands all ask it. manifests/guards.yaml has the same rules in CEL.
package protection

import (
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// Annotated reports whether obj has the annotation that protects a Cluster or Machine, and that an apply can lift.
func Annotated(obj metav1.Object) bool {
	value, set := obj.GetAnnotations()[v1alpha1.ProtectAnnotation]
	return set && value != "false"
}

// Own reports whether a Cluster or Machine is protected in its own right, and not only by its pools.
func Own(obj v1alpha1.Object) bool {
	cluster, isCluster := obj.(*v1alpha1.Cluster)
	return isCluster && cluster.Status.Protection.Cluster || v1alpha1.Protected(obj) && Annotated(obj)
}

// Pools returns the protected pools of a Cluster, and none for another kind.
func Pools(obj v1alpha1.Object) []string {
	if cluster, ok := obj.(*v1alpha1.Cluster); ok {
		return cluster.Status.Protection.Pools
	}
	return nil
}

// setSuffix is what a MachineDeployment adds to its name for a MachineSet.
var setSuffix = regexp.MustCompile(`-[0-9a-f]{5}$`)

// PoolNamed returns the protected pool that a MachineDeployment or MachineSet is of, or "".
// It goes by the name, since a request to the scale subresource has no labels.
func PoolNamed(cluster *v1alpha1.Cluster, kind, name string) string {
	switch {
	case kind == "MachineSet" && setSuffix.MatchString(name):
		name = setSuffix.ReplaceAllString(name, "")
	case kind != "MachineDeployment":
		return ""
	}
	for _, pool := range cluster.Status.Protection.Pools {
		if cluster.PoolName(pool) == name {
			return pool
		}
	}
	return ""
}

// PoolOf returns the protected pool that a MachineDeployment, MachineSet or Machine is of, or "". The cluster may be nil.
func PoolOf(cluster *v1alpha1.Cluster, obj v1alpha1.Object) string {
	if cluster == nil || len(cluster.Status.Protection.Pools) == 0 {
		return ""
	}
	pool := PoolNamed(cluster, v1alpha1.KindOf(obj), obj.GetName())
	if owner := metav1.GetControllerOfNoCopy(obj); pool == "" && owner != nil {
		return PoolNamed(cluster, owner.Kind, owner.Name)
	}
	return pool
}

// Retired reports whether a MachineSet was scaled to zero by its MachineDeployment, as a rollout does even in a protected pool.
func Retired(set metav1.Object) bool { return set.GetAnnotations()[v1alpha1.RetiredAnnotation] != "" }

// LiftPool returns the command that lifts the protection of a pool.
func LiftPool(cluster *v1alpha1.Cluster, pool string) string {
	return fmt.Sprintf("slipway unprotect cluster %s --pool %s%s", cluster.Name, pool, namespaceFlag(cluster))
}

// Lift returns the commands after which a protected Cluster or Machine can be deleted.
func Lift(obj v1alpha1.Object) string {
	var commands []string
	cluster, isCluster := obj.(*v1alpha1.Cluster)
	if isCluster && cluster.Status.Protection.Cluster {
		commands = append(commands, "slipway unprotect cluster "+cluster.Name+namespaceFlag(cluster))
	} else if Annotated(obj) {
		commands = append(commands, fmt.Sprintf("kubectl annotate %s.slipway.dev %s%s %s-",
			strings.ToLower(v1alpha1.KindOf(obj)), obj.GetName(), namespaceFlag(obj), v1alpha1.ProtectAnnotation))
	}
	if isCluster {
		for _, pool := range cluster.Status.Protection.Pools {
			commands = append(commands, LiftPool(cluster, pool))
		}
	}
	return strings.Join(commands, " && ")
}

func namespaceFlag(obj metav1.Object) string {
	if obj.GetNamespace() == metav1.NamespaceDefault {
		return ""
	}
	return " -n " + obj.GetNamespace()
}
