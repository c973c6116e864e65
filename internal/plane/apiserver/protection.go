package apiserver

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/protection"
)

const unprotect = "is protected: remove its annotation " + v1alpha1.ProtectAnnotation + " first"

// whyKept returns why a cluster may not be deleted, or "".
func whyKept(cluster *v1alpha1.Cluster) string {
	switch {
	case protection.Annotated(cluster):
		return unprotect
	case v1alpha1.Protected(cluster):
		return "is protected. First: " + protection.Lift(cluster)
	case cluster.Annotations[v1alpha1.SelfHostedAnnotation] != "":
		return "manages itself, and could not finish its own delete. Use: slipway delete cluster " + cluster.Name + " -n " + cluster.Namespace
	}
	return ""
}

func guardCluster(stored runtime.Object) (refusal string, _ error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(stored)
	if err != nil {
		return "", err
	}
	var cluster v1alpha1.Cluster
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &cluster); err != nil {
		return "", err
	}
	if why := whyKept(&cluster); why != "" {
		return "it " + why, nil
	}
	return "", nil
}

// poolKinds has the kinds that a pool is made of, by their resources.
var poolKinds = map[string]string{"machinedeployments": "MachineDeployment", "machinesets": "MachineSet"}

// replicasOf reads a MachineDeployment, a MachineSet or the Scale of either, which leaves out a zero.
func replicasOf(obj runtime.Object) int64 {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // It was decoded from a request, or from storage.
	replicas, _, _ := unstructured.NestedInt64(content, "spec", "replicas")
	return replicas
}

// guardScale refuses to empty a protected pool, or one of its sets. Only a rollout may do the latter.
func (r *rules) guardScale(ctx context.Context, request admission.Attributes) error {
	if request.GetSubresource() == "status" || replicasOf(request.GetObject()) > 0 || replicasOf(request.GetOldObject()) == 0 {
		return nil
	}
	kind := poolKinds[request.GetResource().Resource]
	obj, err := meta.Accessor(request.GetObject())
	if err != nil || kind == "MachineSet" && request.GetSubresource() == "" && protection.Retired(obj) {
		return err
	}
	refusal, err := r.guardPool(ctx, kind, obj)
	if refusal != "" {
		return admission.NewForbidden(request, errors.New(refusal))
	}
	return err
}

// guardPool reads only the clusters whose names obj's begins with. A list of a large fleet would slow each of its deletes.
func (r *rules) guardPool(ctx context.Context, kind string, obj metav1.Object) (refusal string, _ error) {
	name := obj.GetName()
	for end, letter := range name {
		if letter != '-' {
			continue
		}
		var cluster v1alpha1.Cluster
		if err := r.reader.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: name[:end]}, &cluster); client.IgnoreNotFound(err) != nil {
			return "", err
		}
		if pool := protection.PoolNamed(&cluster, kind, name); pool != "" {
			return "its pool is protected, so it cannot be removed or emptied. First: " + protection.LiftPool(&cluster, pool), nil
		}
	}
	return "", nil
}

func protectedWithTTL(obj runtime.Object) bool {
	cluster, isCustom := obj.(*unstructured.Unstructured)
	if !isCustom {
		return false
	}
	_, expires, _ := unstructured.NestedFieldNoCopy(cluster.Object, "spec", "ttl")
	return expires && protection.Annotated(cluster)
}

func (r *rules) guardTemplate(ctx context.Context, template metav1.Object) (refusal string, _ error) {
	if terminating, err := r.terminating(ctx, template.GetNamespace()); err != nil || terminating {
		return "", err
	}
	clusters, err := kinds.List[*v1alpha1.Cluster](ctx, r.reader, kinds.Cluster, client.InNamespace(template.GetNamespace()))
	if users := protection.UsersOf(template.GetName(), clusters); users != nil {
		return "it is the template of " + lifecycle.Listing(users) + ": delete its clusters first, or remove their spec.template", nil
	}
	return "", err
}
