package validate

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Getter finds the other objects of a plane.
type Getter interface {
	Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error
}

// PoolNames finds the pools of a cluster whose MachineDeployment would have the name
// of another's, as pool b-c of cluster a and pool c of cluster a-b do. Whoever has the name keeps it.
func PoolNames(ctx context.Context, plane Getter, cluster *v1alpha1.Cluster) (findings []Finding, _ error) {
	if cluster.Spec.Provider.Managed() {
		return nil, nil
	}
	for i, pool := range cluster.Spec.Workers {
		name := cluster.PoolName(pool.Name)
		rival, err := rivalFor(ctx, plane, cluster, name)
		if err != nil {
			return nil, err
		}
		if rival != "" {
			findings = append(findings, Mistakef(fmt.Sprintf("spec.workers[%d].name", i),
				"this pool's MachineDeployment would be named %s, as %s is: give the pool or the cluster another name", name, rival))
		}
	}
	return findings, nil
}

// rivalFor describes what else has or wants a MachineDeployment's name, or returns "".
func rivalFor(ctx context.Context, plane Getter, cluster *v1alpha1.Cluster, name string) (string, error) {
	var holder v1alpha1.MachineDeployment
	switch err := plane.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, &holder); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return "", err
	case v1alpha1.ClusterOf(&holder) == cluster.Name:
		return "", nil
	case holder.DeletionTimestamp == nil && metav1.GetControllerOfNoCopy(&holder) == nil:
		return "one that is not this cluster's", nil
	}
	// Any dash may be the one between a cluster's name and a pool's.
	for dash := range len(name) {
		if name[dash] != '-' || name[:dash] == cluster.Name {
			continue
		}
		var other v1alpha1.Cluster
		if err := plane.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name[:dash]}, &other); client.IgnoreNotFound(err) != nil {
			return "", err
		}
		listed := slices.ContainsFunc(other.Spec.Workers, func(pool v1alpha1.WorkerPool) bool { return other.PoolName(pool.Name) == name })
		if listed && other.DeletionTimestamp == nil && !other.Spec.Provider.Managed() {
			return fmt.Sprintf("that of pool %s of cluster %s", name[dash+1:], other.Name), nil
		}
	}
	return "", nil
}
