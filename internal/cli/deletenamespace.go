package cli

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/forecast"
	"slipway.dev/slipway/internal/manifest"
)

// namespacesOf returns the Namespaces among some documents. The default one takes nothing with it, since no API deletes it.
func namespacesOf(documents []*manifest.Document) (names []string) {
	for _, d := range documents {
		if d.GetKind() == "Namespace" && d.GetName() != metav1.NamespaceDefault {
			names = append(names, d.GetName())
		}
	}
	return names
}

// bystanders returns the user's Secrets and ConfigMaps that go with a file's Namespaces, though it does not have them.
func (a *app) bystanders(ctx context.Context, documents []*manifest.Document) (refs []forecast.Ref, _ error) {
	named := map[forecast.Ref]bool{}
	for _, d := range documents {
		named[refOf(d.Unstructured)] = true
	}
	for _, namespace := range namespacesOf(documents) {
		named[forecast.Ref{Kind: "ConfigMap", Namespace: namespace, Name: "kube-root-ca.crt"}] = true // Kubernetes puts it in each.
		for _, kind := range []string{"ConfigMap", "Secret"} {
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
			if err := a.api.List(ctx, &list, client.InNamespace(namespace)); err != nil {
				return nil, err
			}
			for _, item := range list.Items {
				ref := forecast.Ref{Kind: kind, Namespace: namespace, Name: item.Name}
				if !named[ref] && item.Labels[v1alpha1.MadeForLabel] == "" && item.Annotations[v1alpha1.GoesWithAnnotation] == "" {
					refs = append(refs, ref)
				}
			}
		}
	}
	return refs, nil
}

// checkEmptied refuses to go on to a Namespace in which something was made while its clusters were being deleted.
func (a *app) checkEmptied(ctx context.Context, d deletion, document *manifest.Document) error {
	namespace := document.GetName()
	if document.GetKind() != "Namespace" || !slices.Contains(d.change.DeleteNamespaces, namespace) {
		return nil
	}
	forest, err := a.forest(ctx, namespace)
	for _, root := range rootsOf(forest) {
		if root.GetDeletionTimestamp() == nil {
			return fmt.Errorf("namespace %s is kept, since %s was made in it meanwhile: to delete both, run the command again", namespace, root.Key())
		}
	}
	return err
}
