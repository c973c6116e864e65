package lifecycle

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// RunsOn reports whether these controllers run on a machine's host. A name could be another cluster's too.
func (e *Env) RunsOn(machine *v1alpha1.Machine) bool {
	return e.OwnProviderID != "" && machine.Spec.ProviderID == e.OwnProviderID && v1alpha1.IdentityOf(machine).Names(machine)
}

// SelfHosted reports whether a cluster is the very one that holds its objects.
func (e *Env) SelfHosted(ctx context.Context, cluster *v1alpha1.Cluster) (bool, error) {
	if marked := e.Plane != "" && cluster.Annotations[v1alpha1.SelfHostedAnnotation] == e.Plane; marked || e.OwnProviderID == "" {
		return marked, nil
	}
	var machines v1alpha1.MachineList
	err := e.Client.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingFields{ClusterIndex: cluster.Name})
	return slices.ContainsFunc(machines.Items, func(machine v1alpha1.Machine) bool { return e.RunsOn(&machine) }), err
}

// guardSelf keeps the mark that the admission policies go by. Should they be
// missing, it holds back a delete that would leave nobody to finish it.
func (s *Scope[T]) guardSelf(ctx context.Context, cluster *v1alpha1.Cluster) error {
	own, isCluster := v1alpha1.Object(s.Object).(*v1alpha1.Cluster)
	deleting := s.Object.GetDeletionTimestamp() != nil
	if !isCluster && (cluster == nil || !deleting) {
		return nil
	}
	selfHosted, err := s.SelfHosted(ctx, cluster)
	if err == nil && isCluster {
		mark := ""
		if selfHosted {
			mark = s.Plane
		}
		err = s.Annotate(ctx, own, v1alpha1.SelfHostedAnnotation, mark)
	}
	if err != nil || !selfHosted {
		return err
	}
	var doomed bool
	if deleting {
		doomed, err = s.allGoes(ctx, cluster)
	} else { // A Cluster's own guard keeps it when its namespace is deleted.
		doomed, err = s.isDeleted(ctx, client.ObjectKey{Name: cluster.Namespace}, &corev1.Namespace{})
	}
	if err != nil || !doomed {
		return err
	}
	return Waitf(v1alpha1.SelfHostedReason, "cluster %s manages itself, and could not finish its own delete, so nothing is destroyed", cluster.Name).
		WithFix("to delete it: slipway delete cluster %[1]s%[2]s\nTo keep it: slipway move %[1]s%[2]s --to embedded --cancel-delete", cluster.Name, NamespaceFlag(cluster))
}

// allGoes reports whether the object is deleted with its cluster, its namespace or its whole kind.
func (s *Scope[T]) allGoes(ctx context.Context, cluster *v1alpha1.Cluster) (bool, error) {
	definition := &metav1.PartialObjectMetadata{}
	definition.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	for key, around := range map[client.ObjectKey]client.Object{
		client.ObjectKeyFromObject(cluster): &v1alpha1.Cluster{},
		{Name: cluster.Namespace}:           &corev1.Namespace{},
		{Name: strings.ToLower(v1alpha1.KindOf(s.Object)) + "s." + v1alpha1.GroupVersion.Group}: definition,
	} {
		if deleted, err := s.isDeleted(ctx, key, around); err != nil || deleted {
			return deleted, err
		}
	}
	return false, nil
}

func (e *Env) isDeleted(ctx context.Context, key client.ObjectKey, obj client.Object) (bool, error) {
	err := e.Live.Get(ctx, key, obj)
	return obj.GetDeletionTimestamp() != nil, err
}
