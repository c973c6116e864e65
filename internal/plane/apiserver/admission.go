package apiserver

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	endpoints "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/protection"
)

// rules is the server's admission: the life of namespaces as a kube-apiserver
// has it, and the guards that manifests/guards.yaml gives one.
type rules struct {
	reader client.Reader
	// namespaces is asked at every create, which a request of its own would make much slower.
	namespaces rest.Getter
}

func (*rules) Handles(admission.Operation) bool { return true }

func (r *rules) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if refusal, err := guardFinalizer(request); err != nil {
		return err
	} else if refusal != "" {
		return admission.NewForbidden(request, errors.New(refusal))
	}
	resource := request.GetResource().Resource
	switch {
	case resource == "clusters" && protectedWithTTL(request.GetObject()) && !protectedWithTTL(request.GetOldObject()):
		return admission.NewForbidden(request, errors.New("a cluster cannot both be protected and delete itself: remove its ttl, or its protection"))
	case resource == "customresourcedefinitions" && request.GetUserInfo().GetName() != user.APIServerUser:
		return admission.NewForbidden(request, errors.New("the embedded plane serves Slipway's kinds only, and keeps their definitions itself"))
	case request.GetOperation() == admission.Create && resource != "namespaces" && request.GetNamespace() != "":
		return r.checkCreate(ctx, request)
	case request.GetOperation() == admission.Update && poolKinds[resource] != "":
		return r.guardScale(ctx, request)
	case request.GetOperation() != admission.Delete:
		return nil
	}
	old, err := meta.Accessor(request.GetOldObject())
	if err != nil {
		return nil //nolint:nilerr // A collection is checked again for each of its items.
	}
	var refusal string
	switch resource {
	case "clusters":
		refusal, err = guardCluster(request.GetOldObject())
	case "machines":
		if protection.Annotated(old) {
			refusal = "it " + unprotect
		}
	case "machinedeployments", "machinesets":
		if resource == "machinedeployments" || replicasOf(request.GetOldObject()) > 0 {
			refusal, err = r.guardPool(ctx, poolKinds[resource], old)
		}
	case "controlplanes":
		refusal, err = r.guardControlPlane(ctx, old)
	case "clustertemplates":
		refusal, err = r.guardTemplate(ctx, old)
	case "namespaces":
		refusal, err = r.guardNamespace(ctx, old.GetName())
	}
	if refusal != "" {
		return admission.NewForbidden(request, errors.New(refusal))
	}
	return err
}

func (r *rules) terminating(ctx context.Context, name string) (bool, error) {
	stored, err := r.namespaces.Get(endpoints.WithNamespace(ctx, metav1.NamespaceNone), name, &metav1.GetOptions{})
	namespace, found := stored.(*corev1.Namespace)
	return found && namespace.DeletionTimestamp != nil, err
}

func (r *rules) checkCreate(ctx context.Context, request admission.Attributes) error {
	terminating, err := r.terminating(ctx, request.GetNamespace())
	if !terminating {
		return err
	}
	refusal := apierrors.NewForbidden(request.GetResource().GroupResource(), request.GetName(),
		fmt.Errorf("namespace %s is being deleted", request.GetNamespace()))
	refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace"}}
	return refusal
}

func (r *rules) guardControlPlane(ctx context.Context, controlPlane metav1.Object) (refusal string, _ error) {
	var cluster v1alpha1.Cluster
	if err := r.reader.Get(ctx, client.ObjectKey{Namespace: controlPlane.GetNamespace(), Name: controlPlane.GetName()}, &cluster); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	if terminating, err := r.terminating(ctx, cluster.Namespace); err != nil || terminating || cluster.DeletionTimestamp != nil {
		return "", err
	}
	return "its cluster is alive: delete the Cluster instead", nil
}

func (r *rules) guardNamespace(ctx context.Context, name string) (refusal string, _ error) {
	if name == metav1.NamespaceDefault {
		return "this namespace may not be deleted", nil
	}
	var clusters v1alpha1.ClusterList
	err := r.reader.List(ctx, &clusters, client.InNamespace(name))
	for i := range clusters.Items {
		if why := whyKept(&clusters.Items[i]); why != "" {
			return "cluster " + clusters.Items[i].Name + " in it " + why, nil
		}
	}
	return "", err
}
