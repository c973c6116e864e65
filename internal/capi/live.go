package capi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/provider"
)

// From starts the words for where a cluster of Cluster API's came from.
const From = "Cluster API"

// Live is a Cluster in a management cluster of Cluster API. Its kinds are those of whichever providers are installed, so they have no Go types.
type Live struct {
	API       client.Client
	Cluster   client.ObjectKey
	Providers provider.Catalog
	// Patience is how long its controllers get to confirm a pause.
	Patience time.Duration

	// served has the kinds that the management cluster has, each in the version that is stored.
	served []schema.GroupVersionKind
}

type liveObject = unstructured.Unstructured

// ErrNoCluster says that the management cluster lacks the Cluster.
var ErrNoCluster = errors.New("Cluster API has no such Cluster") //nolint:staticcheck // It starts with a name.

func (l *Live) discover(ctx context.Context) error {
	if l.served != nil {
		return nil
	}
	var definitions apiextensionsv1.CustomResourceDefinitionList
	if err := l.API.List(ctx, &definitions); err != nil {
		return fmt.Errorf("listing the kinds of the management cluster: %w", err)
	}
	for _, definition := range definitions.Items {
		for _, version := range definition.Spec.Versions {
			if group := definition.Spec.Group; version.Storage && strings.HasSuffix("."+group, "."+clusterAPIGroup) {
				l.served = append(l.served, schema.GroupVersionKind{Group: group, Version: version.Name, Kind: definition.Spec.Names.Kind})
			}
		}
	}
	return nil
}

func isCluster(kind schema.GroupVersionKind) bool {
	return kind.Group == clusterAPIGroup && kind.Kind == "Cluster"
}

func (l *Live) cluster(ctx context.Context) (*liveObject, error) {
	if err := l.discover(ctx); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(l.served, isCluster)
	if i < 0 {
		return nil, errors.New("the cluster of that kubeconfig does not have Cluster API: give the kubeconfig of its management cluster")
	}
	cluster := &liveObject{}
	cluster.SetGroupVersionKind(l.served[i])
	err := l.API.Get(ctx, l.Cluster, cluster)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w as %s. If it has another name or namespace there, add --source NAMESPACE/NAME", ErrNoCluster, l.Cluster)
	}
	return cluster, err
}

// Origin tells the Cluster from every other.
func (l *Live) Origin(ctx context.Context) (string, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return "", err
	}
	return string(cluster.GetUID()), nil
}

// objects returns the Cluster's family, with each owner before what it owns, and the objects that it may only refer to.
func (l *Live) objects(ctx context.Context) (family, others []*liveObject, _ error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, kind := range l.served {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		namespace := l.Cluster.Namespace
		if strings.HasSuffix(kind.Kind, "Identity") {
			namespace = anyNamespace
		}
		if err := l.API.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		for i := range list.Items {
			if !isCluster(kind) {
				others = append(others, &list.Items[i])
			}
		}
	}
	family, inFamily := []*liveObject{cluster}, map[types.UID]bool{cluster.GetUID(): true}
	take := func(belongs func(*liveObject) bool) bool {
		before := len(family)
		others = slices.DeleteFunc(others, func(obj *liveObject) bool {
			if belongs(obj) {
				family, inFamily[obj.GetUID()] = append(family, obj), true
			}
			return inFamily[obj.GetUID()]
		})
		return len(family) > before
	}
	// A template that other clusters use has those as its owners too.
	owned := func(obj *liveObject) bool {
		owners := obj.GetOwnerReferences()
		return len(owners) > 0 && obj.GetNamespace() != "" && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return !inFamily[owner.UID] })
	}
	// What is new has no owner yet, and what is half deleted no longer has one.
	named := func(obj *liveObject) bool {
		shareable := isPattern(obj) || strings.HasSuffix(obj.GetKind(), "Identity") || strings.HasPrefix(obj.GetKind(), "ClusterResourceSet")
		return !shareable && (obj.GetLabels()[clusterNameLabel] == l.Cluster.Name || textAt(obj, "spec", "clusterName") == l.Cluster.Name ||
			refersTo(cluster, obj, "spec", "infrastructureRef") || refersTo(cluster, obj, "spec", "controlPlaneRef"))
	}
	for take(owned) || take(named) {
		continue
	}
	return family, others, nil
}

func textAt(obj *liveObject, path ...string) string {
	text, _, _ := unstructured.NestedString(obj.Object, path...) // What is missing is empty.
	return text
}

func refersTo(from, to *liveObject, path ...string) bool {
	return textAt(from, append(path, "kind")...) == to.GetKind() && textAt(from, append(path, "name")...) == to.GetName()
}

// referredTo returns the one of some objects that a reference names, or nil.
func referredTo(among []*liveObject, from *liveObject, path ...string) *liveObject {
	if i := slices.IndexFunc(among, func(obj *liveObject) bool { return refersTo(from, obj, path...) }); i >= 0 {
		return among[i]
	}
	return nil
}

// condition returns the status of one of an object's conditions, or "". v1beta1 keeps those of v1beta2 apart.
func condition(obj *liveObject, conditionType string) string {
	type conditions struct {
		Conditions []struct{ Type, Status string }
	}
	var parsed struct {
		Status struct {
			conditions
			V1beta2 conditions
		}
	}
	text, _ := obj.MarshalJSON()      // It came from JSON.
	_ = json.Unmarshal(text, &parsed) // What has another shape has no conditions.
	for _, each := range slices.Concat(parsed.Status.V1beta2.Conditions, parsed.Status.Conditions) {
		if each.Type == conditionType {
			return each.Status
		}
	}
	return ""
}
