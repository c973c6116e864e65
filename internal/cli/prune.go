package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/manifest"
)

func (f applyFlags) checkPrune() error {
	selector, err := parseSelector(f.selector)
	switch {
	case err != nil:
		return err
	case f.prune == selector.Empty():
		return console.BadInputf("--prune and -l go together: -l has the labels of what may be pruned, such as -l fleet=shop")
	case f.prune && !f.recursive && manifest.SkipsFolders(f.files):
		return console.BadInputf("--prune would take what is in the subfolders for removed: add -R")
	}
	return nil
}

func (f applyFlags) deleteFlags() deleteFlags {
	return deleteFlags{cascade: "background", ignoreNotFound: true, reviewFlags: f.reviewFlags, waitFlags: f.waitFlags}
}

// origin is the value of AppliedFromAnnotation.
type origin struct {
	// Path is that of -f: from the top of its git repository, so that every checkout has the same, or else absolute.
	Path string `json:"path"`
	// Namespace is the one for the objects that name none. One folder may be applied to several.
	Namespace string `json:"namespace"`
	// Name is the object's own, which a copy does not have.
	Name string `json:"name"`
}

func (a *app) originOf(path string, obj metav1.Object, f applyFlags) string {
	from := origin{Path: "stdin -l " + f.selector, Namespace: a.namespace, Name: obj.GetNamespace() + "/" + obj.GetName()}
	if path != "-" {
		from.Path = stablePath(path)
	}
	text, _ := json.Marshal(from) // It has only text.
	return string(text)
}

func stablePath(path string) string {
	path, _ = filepath.Abs(path) // It has just been read.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	for top := path; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return "." + filepath.ToSlash(strings.TrimPrefix(path, top))
		}
	}
	return path
}

// markApplied notes on an object which folder it is from. With --prune, a file or stdin counts as one.
func (a *app) markApplied(ctx context.Context, obj v1alpha1.Object, d *manifest.Document, f applyFlags) error {
	var from string
	for _, path := range f.files {
		within, err := filepath.Rel(path, d.File)
		if err == nil && filepath.IsLocal(within) && (within != "." || f.prune) || path == "-" && d.File == "stdin" && f.prune {
			from = a.originOf(path, obj, f)
		}
	}
	if from == "" || obj.GetAnnotations()[v1alpha1.AppliedFromAnnotation] == from {
		return nil
	}
	marked := lifecycle.Copy(obj)
	lifecycle.SetAnnotation(marked, v1alpha1.AppliedFromAnnotation, from)
	return a.api.Patch(ctx, marked, client.MergeFrom(obj), client.FieldOwner("slipway-prune")) // Not apply's own, which would remove it.
}

// findPruned returns the delete of what was applied from the same paths, has the labels, and is in none of the files.
func (a *app) findPruned(ctx context.Context, documents []*manifest.Document, f applyFlags) (d deletion, _ error) {
	if !f.prune {
		return d, nil
	}
	written, namespaces, templateOf := sets.New[view.Key](), sets.New(a.namespace), map[client.ObjectKey]string{}
	for _, document := range documents {
		if obj := typed(document.Unstructured); obj != nil {
			written.Insert(view.KeyOf(obj))
			namespaces.Insert(obj.GetNamespace())
		}
		if cluster, ok := typed(document.Unstructured).(*v1alpha1.Cluster); ok {
			templateOf[client.ObjectKeyFromObject(cluster)] = cluster.Spec.Template
		}
	}
	forest, err := a.forest(ctx, "")
	if apierrors.IsForbidden(err) {
		forest, err = a.forest(ctx, sets.List(namespaces)...)
	}
	if err != nil {
		return d, err
	}
	selector, _ := labels.Parse(f.selector) // It has been checked.
	var keys []view.Key
	var strangers []string
	stillThere := map[string]bool{}
	for _, obj := range objectsOf(rootsOf(forest)) {
		key := view.KeyOf(obj)
		ours := slices.ContainsFunc(f.files, func(path string) bool {
			return obj.GetAnnotations()[v1alpha1.AppliedFromAnnotation] == a.originOf(path, obj, f)
		})
		switch {
		case written.Has(key):
			stillThere[key.Kind] = stillThere[key.Kind] || ours
		case !selector.Matches(labels.Set(obj.GetLabels())) || obj.GetDeletionTimestamp() != nil || metav1.GetControllerOfNoCopy(obj) != nil:
		case ours:
			keys = append(keys, key)
		case namespaces.Has(key.Namespace):
			strangers = append(strangers, key.String())
		}
	}
	if strangers != nil {
		a.Sayf("Not pruned, since it was not applied from here: %s", lifecycle.Listing(strangers))
	}
	if keys == nil {
		return d, nil
	}
	// What has nothing in common with the last apply is more likely the wrong branch, or half a checkout.
	prunesClusters := slices.ContainsFunc(keys, func(key view.Key) bool { return key.Kind == kinds.Cluster.Name })
	if prunesClusters && !stillThere[kinds.Cluster.Name] {
		return d, fmt.Errorf("the files have none of the clusters that were applied from there, so nothing was applied or pruned. If all are to go: slipway delete clusters -l %q", f.selector)
	}
	if d, err = a.findDeletion(ctx, keys, nil, f.deleteFlags()); err == nil && (d.self != nil || d.copy != nil) {
		err = errors.New("a cluster that would be pruned manages itself, or is another plane's: delete it by its name first")
	}
	d.templateOf = templateOf
	return d, err
}

// approvePrune comes before anything is applied, and returns what is left of --max-deletes.
func (a *app) approvePrune(ctx context.Context, d deletion, f applyFlags) (reviewFlags, error) {
	if len(d.roots) == 0 {
		return f.reviewFlags, nil
	}
	err := a.approveDeletion(ctx, d, f.deleteFlags())
	if f.maxDeletes != nil {
		f.maxDeletes = new(*f.maxDeletes - d.expected.Deletes)
	}
	return f.reviewFlags, err
}
