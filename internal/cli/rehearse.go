package cli

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/manifest"
)

// rehearseAll stops at the first document that would fail, which is then the last of what it returns.
func (a *app) rehearseAll(ctx context.Context, documents []*manifest.Document) (changes []view.Change, _ error) {
	for _, d := range documents {
		change, err := a.rehearse(ctx, d, documents)
		changes = append(changes, change)
		if err != nil {
			return changes, err
		}
	}
	return changes, nil
}

// rehearse finds what a document would change, or what would make it fail, by one dry run on the server.
func (a *app) rehearse(ctx context.Context, d *manifest.Document, all []*manifest.Document) (change view.Change, err error) {
	if change.Before, err = a.stored(ctx, d); err == nil {
		change.After, err = a.dryRun(ctx, change.Before, d.DeepCopy())
	}
	namespaceComes := a.embedded() || slices.ContainsFunc(all, func(other *manifest.Document) bool { return nameOf(other) == "namespace/"+d.GetNamespace() })
	if problems := d.Explain(err); problems != nil {
		return change, console.BadInput(problems)
	} else if err != nil && (!apierrors.IsNotFound(err) || !namespaceComes) {
		return change, fmt.Errorf("%s: %w", nameOf(d), a.explainAPI(err))
	}
	if change.After.GetDeletionTimestamp() != nil && d.GetKind() == "Secret" {
		return change, fmt.Errorf("%s is being deleted, and stays while a cluster uses it: apply it under another name, and put that in the cluster's spec", nameOf(d))
	} else if change.After.GetDeletionTimestamp() != nil {
		return change, fmt.Errorf("%s is being deleted: apply it again once it is gone", nameOf(d))
	}
	if path, err := checkAddon(change.After); err != nil {
		return change, console.BadInput(d.Problemf(path, "add-on %s: %s", nameOf(d), console.OneLine(err.Error())))
	}
	return change, nil
}

// dryRun returns the object as an apply would leave it, or as it was sent if that fails.
func (a *app) dryRun(ctx context.Context, before, sent *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	spellOutProvider(sent, before)
	if before == nil || !slices.ContainsFunc(before.GetManagedFields(), setByCommand) {
		return sent, a.api.Apply(ctx, client.ApplyConfigurationFromUnstructured(sent), client.ForceOwnership, client.DryRunAll)
	}
	// The server cannot try out an apply that follows a takeover, so that one is merged here.
	merged, err := takeOver(before.DeepCopy(), sent)
	if err != nil {
		return sent, err
	}
	merged.SetManagedFields(before.GetManagedFields())
	return merged, a.api.Patch(ctx, merged, client.MergeFrom(before), client.DryRunAll)
}

// spellOutProvider gives a provider with no settings its defaults. An apply that takes the
// last field out of a map removes the map, and a cluster cannot lose its provider.
func spellOutProvider(sent, stored *unstructured.Unstructured) {
	cluster, isCluster := typed(sent).(*v1alpha1.Cluster)
	if !isCluster || stored == nil {
		return
	}
	if settings, found, _ := unstructured.NestedMap(sent.Object, "spec", "provider", cluster.Spec.Provider.Name()); found && len(settings) == 0 {
		whole, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&withDefaults(cluster).Spec.Provider) // It has only plain values.
		_ = unstructured.SetNestedMap(sent.Object, whole, "spec", "provider")                                 // That path was just read.
	}
}

func setByCommand(fields metav1.ManagedFieldsEntry) bool {
	return fields.Manager == fieldOwner && fields.Operation == metav1.ManagedFieldsOperationUpdate && fields.Subresource == ""
}

// takeOver does in memory what applyDocument does, with the server's own library.
func takeOver(stored, sent *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := csaupgrade.UpgradeManagedFields(stored, sets.New(fieldOwner), fieldOwner); err != nil {
		return nil, err
	}
	types, err := mergeRulesOf(stored.GetKind())
	if err != nil {
		return nil, err
	}
	gvk := stored.GroupVersionKind()
	manager, err := managedfields.NewDefaultCRDFieldManager(types, oneVersion{}, unstructuredscheme.NewUnstructuredDefaulter(),
		unstructuredscheme.NewUnstructuredCreator(), gvk, gvk.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	applied, err := manager.Apply(stored, sent, fieldOwner, true)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(applied)
	return &unstructured.Unstructured{Object: content}, err
}

// oneVersion converts nothing, since each kind has one version.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(obj runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return obj, nil
}

// mergeRulesOf knows which lists of Slipway's kinds are merged by a key. The core kinds have only maps that matter.
func mergeRulesOf(kindName string) (managedfields.TypeConverter, error) {
	kind, own := kinds.Find(kindName)
	if !own {
		return managedfields.NewDeducedTypeConverter(), nil
	}
	crd, err := definitions.CRD(kind)
	if err != nil {
		return nil, err
	}
	openAPI, err := builder.BuildOpenAPIV3(crd, v1alpha1.GroupVersion.Version, builder.Options{})
	if err != nil {
		return nil, err
	}
	return managedfields.NewTypeConverter(openAPI.Components.Schemas, false)
}

// checkAddon finds the mistakes that would show only once a cluster is selected, and the field that has them.
func checkAddon(obj *unstructured.Unstructured) (path string, err error) {
	if _, marked := obj.GetLabels()[v1alpha1.AddonLabel]; !marked {
		return "", nil
	}
	var addon *cluster.Addon
	switch obj.GetKind() {
	case "ConfigMap":
		var configMap corev1.ConfigMap
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &configMap)
		addon = cluster.AddonInConfigMap(&configMap)
	case "Secret":
		var secret corev1.Secret
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &secret)
		addon = cluster.AddonInSecret(&secret)
	}
	if addon == nil || err != nil {
		return "data", err
	}
	if _, err = addon.Manifests(); !addon.HasSelector() {
		return "metadata.annotations." + v1alpha1.ClusterSelectorAnnotation, err
	}
	return "data", err
}
