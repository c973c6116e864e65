package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/move"
)

// weighHolders finds the roots that this plane cannot simply delete: the cluster that it runs in, and those that others hold.
func (a *app) weighHolders(ctx context.Context, d *deletion) (err error) {
	if d.plane, err = a.open(ctx); err != nil {
		return err
	}
	for _, root := range d.roots {
		cluster, ok := root.Root().Object.(*v1alpha1.Cluster)
		if !ok {
			continue
		}
		// Of a move that was cut short, only a copy that never became the holder's can go.
		arriving := !d.plane.Holds(cluster) && v1alpha1.ParseHolder(cluster.Annotations[v1alpha1.MovingToAnnotation]).Plane == d.plane.ID
		followed := a.kubeconfig == a.pointer(client.ObjectKeyFromObject(cluster)).Kubeconfig()
		switch midMove := move.MidMove(cluster); {
		case root.Parent == nil && d.plane.Is(cluster):
			d.self = cluster
		case midMove != nil && (!arriving || followed):
			return midMove
		case d.plane.Holds(cluster):
		case root.Parent != nil || len(d.roots)+len(d.others) > 1:
			return fmt.Errorf("this plane has only a copy of cluster %s, which plane %s holds: delete it there. To drop the copy: slipway delete cluster %[1]s%[3]s",
				cluster.Name, cluster.Holder().Plane, lifecycle.NamespaceFlag(cluster))
		default:
			d.copy = cluster
		}
	}
	return nil
}

// dropCopy is the delete of a cluster that another plane holds.
func (a *app) dropCopy(ctx context.Context, d deletion, f deleteFlags) error {
	name, holder := view.KeyOf(d.copy), d.copy.Holder().Plane
	if f.dryRun {
		return a.Print(fmt.Sprintf("%s is a copy of what plane %s holds. Its objects would be dropped, and no resource deleted.\n", name, holder))
	}
	if err := a.confirm(ctx, f.yes, fmt.Sprintf("Plane %s holds %s. Drop this copy of its objects, and leave all its resources?", holder, name)); err != nil {
		return err
	}
	if err := move.Drop(ctx, d.plane, client.ObjectKeyFromObject(d.copy)); err != nil {
		return err
	}
	a.Sayf("The cluster itself runs on: plane %s holds it. If that plane is gone, slipway sweep finds its resources.", holder)
	return a.Print(name.String() + " dropped\n")
}

// checkManagesNoOthers refuses to delete a plane from under what it holds.
func (a *app) checkManagesNoOthers(ctx context.Context, d deletion) error {
	forest, err := a.forest(ctx, "")
	var others []string
	for key, node := range forest {
		cluster, isCluster := node.Object.(*v1alpha1.Cluster)
		if node.Parent == nil && node.GetUID() != d.self.UID && (!isCluster || d.plane.Holds(cluster)) {
			others = append(others, strings.ToLower(key.Kind)+" "+key.Namespace+"/"+key.Name)
		}
	}
	if slices.Sort(others); others != nil {
		return fmt.Errorf("cluster %s also manages %s, which would be left with no controller. First delete or move each, with: --kubeconfig %s",
			d.self.Name, strings.Join(others, ", "), a.kubeconfig)
	}
	return err
}

// fetchHome moves a self-hosted cluster to the embedded plane, and connects the command to that.
func (a *app) fetchHome(ctx context.Context, d *deletion, f deleteFlags) error {
	ctx, cancel := withLimit(ctx, f.timeout)
	defer cancel()
	a.Sayf("Cluster %s manages itself, so it is first moved to the embedded plane.", d.self.Name)
	home, to, err := a.through(ctx, "", "")
	if err == nil {
		err = home.lendEnvironment(ctx, d.self)
	}
	if err == nil {
		err = a.pointer(client.ObjectKeyFromObject(d.self)).FetchHome(ctx, move.Move{From: d.plane, To: to, Say: a.Sayf}, a.config.Host, d.self)
	}
	if err != nil {
		return explainMove(ctx, err)
	}
	a.management = home.management
	forest, err := a.forest(ctx, d.self.Namespace)
	if d.roots = nil; forest[view.KeyOf(d.self)] != nil {
		d.roots = append(d.roots, forest[view.KeyOf(d.self)])
	}
	return err
}

// followDeparture takes a delete with --kubeconfig to the embedded plane, if an earlier run of it has fetched the cluster there.
func (a *app) followDeparture(ctx context.Context, keys []view.Key) error {
	for _, key := range keys {
		p := a.pointer(client.ObjectKey{Namespace: key.Namespace, Name: key.Name})
		if a.embedded() || key.Kind != kinds.Cluster.Name || !p.MayHaveDeparted() {
			continue
		}
		home, embedded, err := a.through(ctx, "", "")
		if err != nil {
			return err
		}
		if departed, err := p.HasDeparted(ctx, embedded, a.config.Host); err != nil {
			return err
		} else if departed {
			a.management = home.management
		}
	}
	return nil
}

// forgetPointers removes those of the clusters among some roots, which are about to be deleted.
func (a *app) forgetPointers(roots []*view.Node) (err error) {
	for _, root := range roots {
		cluster, ok := root.Object.(*v1alpha1.Cluster)
		if p := a.pointer(client.ObjectKeyFromObject(root.Object)); ok && p.IsFor(cluster) {
			err = errors.Join(err, p.Forget())
		}
	}
	return err
}

// forgetDepartures is for roots that are gone.
func (a *app) forgetDepartures(roots []*view.Node) (err error) {
	for _, root := range roots {
		if p := a.pointer(client.ObjectKeyFromObject(root.Object)); a.embedded() && root.Key().Kind == kinds.Cluster.Name {
			err = errors.Join(err, p.ForgetDeparture())
		}
	}
	return err
}
