package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/selfhost"
	"slipway.dev/slipway/internal/validate"
)

// open returns the plane that the command is connected to.
func (a *app) open(ctx context.Context) (move.Plane, error) {
	name := "the cluster of " + a.kubeconfig
	if a.embedded() {
		name = "the embedded plane"
	} else if strings.HasPrefix(a.kubeconfig, string(selfhost.PointersIn(a.Folders.State))) {
		name = "cluster " + strings.TrimSuffix(filepath.Base(a.kubeconfig), ".kubeconfig")
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	return move.Open(ctx, name, a.api, all.Providers)
}

// through returns the same command, connected to the plane of another kubeconfig, or with "" to the embedded one.
func (a *app) through(ctx context.Context, kubeconfig, kubeContext string) (*app, move.Plane, error) {
	other := *a
	other.management = management{kubeconfig: kubeconfig, context: kubeContext, namespaceFlag: a.namespace}
	if err := other.connect(ctx); err != nil {
		return nil, move.Plane{}, err
	}
	opened, err := other.open(ctx)
	return &other, opened, err
}

func (a *app) pointer(key client.ObjectKey) selfhost.Pointer {
	return selfhost.PointersIn(a.Folders.State).To(key)
}

// pointers returns those of a namespace, or with "" of all, that are in force.
func (a *app) pointers(ctx context.Context, namespace string) ([]selfhost.Pointer, error) {
	saved := selfhost.PointersIn(a.Folders.State).List(namespace)
	if !a.embedded() || saved == nil {
		return nil, nil
	}
	here, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	return selfhost.InForce(ctx, here, saved)
}

// savePointer leaves a kubeconfig that the user has given another server, such as a tunnel.
func (a *app) savePointer(ctx context.Context, from move.Plane, cluster *v1alpha1.Cluster) error {
	p := a.pointer(client.ObjectKeyFromObject(cluster))
	return p.Save(ctx, from, cluster, a.kubeconfig == p.Kubeconfig() && a.config.Host != "https://"+cluster.Status.ControlPlaneEndpoint.String())
}

// followPointer connects the command to the cluster that a pointer is for.
func (a *app) followPointer(ctx context.Context, p selfhost.Pointer) (move.Plane, error) {
	inside, opened, err := a.through(ctx, p.Kubeconfig(), "")
	if err != nil {
		return opened, fmt.Errorf("%w\nIt manages itself. If it is down for good, manage it from here again, to mend or delete it: slipway restore %s\nIf it is gone, remove %s",
			err, p.Backup(), p.Kubeconfig())
	}
	a.management = inside.management
	return opened, nil
}

// pointerFor returns the pointer that leads to an object, or the zero one. Members' names start with their cluster's.
func (a *app) pointerFor(ctx context.Context, key view.Key) (selfhost.Pointer, error) {
	all, err := a.pointers(ctx, key.Namespace)
	var longest selfhost.Pointer
	for _, p := range all {
		if (key.Name == p.Name || key.Kind != kinds.Cluster.Name && strings.HasPrefix(key.Name, p.Name+"-")) && len(p.Name) > len(longest.Name) {
			longest = p
		}
	}
	if longest.Name == "" {
		return longest, err
	}
	forest, err := a.forest(ctx, key.Namespace)
	if node := forest[key]; node != nil && v1alpha1.ClusterOf(node.Object) != longest.Name {
		return selfhost.Pointer{}, nil
	}
	return longest, err
}

// locate connects the command to the self-hosted cluster that has some objects, if one does.
func (a *app) locate(ctx context.Context, keys ...view.Key) error {
	var first selfhost.Pointer
	for i, key := range keys {
		p, err := a.pointerFor(ctx, key)
		if err != nil {
			return err
		}
		if i == 0 {
			first = p
		} else if p != first {
			return console.BadInputf("%s and %s are in different planes, since cluster %s manages itself: give each a command of its own", keys[0], key, cmp.Or(p, first).Name)
		}
	}
	if first.Name == "" {
		return nil
	}
	inside, err := a.followPointer(ctx, first)
	if err != nil {
		return err
	}
	cluster, err := inside.Cluster(ctx, first.ObjectKey)
	if cluster == nil {
		return cmp.Or(err, fmt.Errorf("cluster %s no longer manages itself: give --kubeconfig the plane that it was moved to, and remove %s", first.Name, first.Kubeconfig()))
	}
	if inside.Is(cluster) && cluster.HeldBy(inside.ID) {
		_ = a.savePointer(ctx, inside, cluster) // The files that it has still work.
	}
	return nil
}

// locateDocuments is locate for manifests, which would otherwise make a second cluster beside one that manages itself.
// It then vets them against the plane that it has found.
func (a *app) locateDocuments(ctx context.Context, documents []*manifest.Document) error {
	var keys []view.Key
	for _, d := range documents {
		if obj := typed(d.Unstructured); obj != nil && v1alpha1.ClusterOf(obj) != "" {
			keys = append(keys, view.Key{Kind: kinds.Cluster.Name, Namespace: obj.GetNamespace(), Name: v1alpha1.ClusterOf(obj)})
		} else if obj != nil {
			keys = append(keys, view.KeyOf(obj))
		}
	}
	if err := a.locate(ctx, keys...); err != nil {
		return err
	}
	verdict, err := manifest.Vet(ctx, a.api, all.Providers, documents, time.Now())
	for _, warning := range verdict.Warnings {
		a.Sayf("Warning: %s", warning)
	}
	return cmp.Or(a.explainAPI(err), console.BadInput(verdict.Problems))
}

// keepHolder stops a manifest that was saved before a move from saying who holds a cluster now.
func keepHolder(manifest, present *unstructured.Unstructured) {
	annotations := manifest.GetAnnotations()
	for _, key := range []string{v1alpha1.HolderAnnotation, v1alpha1.MovingToAnnotation, v1alpha1.SelfHostedAnnotation} {
		if _, saved := annotations[key]; saved && present != nil {
			if annotations[key] = present.GetAnnotations()[key]; annotations[key] == "" {
				delete(annotations, key)
			}
			manifest.SetAnnotations(annotations)
		}
	}
}

// withSelfHosted adds to a listing the objects of the clusters that manage themselves, or of one. Only that one has to answer.
func (a *app) withSelfHosted(ctx context.Context, objects []v1alpha1.Object, kind kinds.Kind, options *client.ListOptions, only string) ([]v1alpha1.Object, error) {
	all, err := a.pointers(ctx, options.Namespace)
	for _, p := range all {
		if only != "" && only != p.Name {
			continue
		}
		its := func(obj v1alpha1.Object) bool {
			return obj.GetNamespace() == p.Namespace && v1alpha1.ClusterOf(obj) == p.Name
		}
		found, err := a.listInside(ctx, p, kind, options)
		if err != nil && only != "" {
			return nil, err
		} else if err != nil {
			a.Sayf("This list lacks cluster %s, since %v", p.ObjectKey, err)
			continue
		}
		objects = append(slices.DeleteFunc(objects, its), slices.DeleteFunc(found, func(obj v1alpha1.Object) bool { return !its(obj) })...)
		slices.SortFunc(objects, kinds.ByName)
	}
	return objects, err
}

func (a *app) listInside(ctx context.Context, p selfhost.Pointer, kind kinds.Kind, options *client.ListOptions) ([]v1alpha1.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	inside := *a
	if _, err := inside.followPointer(ctx, p); err != nil {
		return nil, err
	}
	return kinds.List[v1alpha1.Object](ctx, inside.api, kind, options)
}

// noteSelfHosted tells of the clusters that a command about all of the embedded plane's leaves out.
func (a *app) noteSelfHosted(ctx context.Context, namespace string) error {
	all, err := a.pointers(ctx, namespace)
	for _, p := range all {
		a.Sayf("Cluster %s manages itself, and is left out. Name it, or add: --kubeconfig %s", p.ObjectKey, p.Kubeconfig())
	}
	return err
}

// checkNameFree refuses to make a second cluster under the name of one that manages itself, or one whose pool has the name of another's.
func (a *app) checkNameFree(ctx context.Context, cluster *v1alpha1.Cluster) error {
	p, err := a.pointerFor(ctx, view.KeyOf(cluster))
	if p.Name != "" {
		return fmt.Errorf("cluster %s already exists, and manages itself. If it is gone, remove %s", p.Name, p.Kubeconfig())
	}
	clashes, clashErr := validate.PoolNames(ctx, a.api, cluster)
	if len(clashes) > 0 {
		return console.BadInputf("NAME: %s", clashes[0].Message)
	}
	return a.explainAPI(cmp.Or(err, clashErr))
}
