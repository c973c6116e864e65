package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	case !f.prune:
		return nil
	case !f.recursive && manifest.SkipsFolders(f.files):
		return console.BadInputf("--prune would take what is in the subfolders for removed: add -R")
	}
	if links := manifest.LinkedFolders(f.files); links != nil {
		return console.BadInputf("--prune would take what is behind the link %s for removed: add -f %[1]s", links[0])
	}
	return nil
}

func (f applyFlags) deleteFlags() deleteFlags {
	return deleteFlags{cascade: "background", ignoreNotFound: true, reviewFlags: f.reviewFlags, waitFlags: f.waitFlags}
}

// origin is the value of AppliedFromAnnotation.
type origin struct {
	// Path is that of -f: its git repository and its place in that, so that every checkout has the same, or else absolute.
	Path string `json:"path"`
	// Namespace is the one for the objects that name none. One folder may be applied to several.
	Namespace string `json:"namespace"`
	// Name is the object's own, which a copy does not have.
	Name string `json:"name"`
}

func (a *app) originOf(path string, obj metav1.Object, f applyFlags) string {
	text, _ := json.Marshal(origin{Path: f.sets[path], Namespace: a.namespace, Name: obj.GetNamespace() + "/" + obj.GetName()}) // It has only text.
	return string(text)
}

// setsOf returns the Path of the origin for each -f.
func setsOf(ctx context.Context, f applyFlags) map[string]string {
	byFlag := map[string]string{"-": "stdin -l " + f.selector}
	for _, path := range f.files {
		if path != "-" {
			byFlag[path] = stablePath(ctx, path)
		}
	}
	return byFlag
}

func stablePath(ctx context.Context, path string) string {
	path, _ = filepath.Abs(path) // It has just been read.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	for top := path; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err != nil {
			continue
		}
		address, _ := exec.CommandContext(ctx, "git", "-C", top, "config", "--local", "remote.origin.url").Output() // With no remote, it has no other checkout.
		if name := repositoryName.FindStringSubmatch(strings.TrimSpace(string(address))); name != nil {
			return name[1] + ":." + filepath.ToSlash(strings.TrimPrefix(path, top))
		}
		break
	}
	return path
}

// repositoryName finds OWNER/NAME at the end of a remote's address. That is the same by SSH and by HTTPS, and has no password.
var repositoryName = regexp.MustCompile(`([^/:@]+/[^/:@]+?)(?:\.git)?/?$`)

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
	losesClusters, keepsClusters := sets.New[string](), sets.New[string]()
	for _, obj := range objectsOf(rootsOf(forest)) {
		key := view.KeyOf(obj)
		from := slices.IndexFunc(f.files, func(path string) bool {
			return obj.GetAnnotations()[v1alpha1.AppliedFromAnnotation] == a.originOf(path, obj, f)
		})
		isOurCluster := from >= 0 && key.Kind == kinds.Cluster.Name
		switch {
		case written.Has(key):
			if isOurCluster {
				keepsClusters.Insert(f.files[from])
			}
		case !selector.Matches(labels.Set(obj.GetLabels())) || obj.GetDeletionTimestamp() != nil || metav1.GetControllerOfNoCopy(obj) != nil:
		case from >= 0:
			keys = append(keys, key)
			if isOurCluster {
				losesClusters.Insert(f.files[from])
			}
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
	if emptied := sets.List(losesClusters.Difference(keepsClusters)); len(emptied) > 0 {
		return d, fmt.Errorf("the files have none of the clusters that were applied from %s, so nothing was applied or pruned. If all are to go, slipway delete takes their names", emptied[0])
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

// prune waits for each cluster of the files that has yet to come up, so that one that was renamed goes only once its successor is ready.
func (a *app) prune(ctx context.Context, d deletion, applied []goal, f applyFlags) error {
	coming := slices.DeleteFunc(slices.Clone(applied), func(g goal) bool {
		cluster, isCluster := g.of.(*v1alpha1.Cluster)
		return !isCluster || cluster.Status.Initialized && cluster.Status.Phase != "Provisioning"
	})
	if len(coming) > 0 && !f.wait {
		return fmt.Errorf("nothing was pruned, since %s has yet to come up: run this again then, or without --wait=false", view.KeyOf(coming[0].of))
	}
	if err := a.await(ctx, f.waitFlags, coming...); err != nil {
		return fmt.Errorf("%w\nNothing was pruned", err)
	}
	return a.carryOutDeletion(ctx, d, f.deleteFlags())
}
