package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
)

type deleteFlags struct {
	files                                                 []string
	cascade                                               string
	dryRun, abandon, ignoreNotFound, recursive, skipDrain bool
	selection
	reviewFlags
	waitFlags
}

var propagation = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground, "foreground": metav1.DeletePropagationForeground, "orphan": metav1.DeletePropagationOrphan,
}

func (a *app) deleteCommand() *cobra.Command {
	var f deleteFlags
	command := console.Command("delete (cluster|machine|... (NAME... | -l SELECTOR | --all) | -f FILE)", "Delete objects, and all that was made for them", 0, -1,
		func(ctx context.Context, args []string) error { return a.delete(ctx, args, f) })
	command.Example = `  slipway delete cluster demo --dry-run
  slipway delete cluster demo --yes
  slipway delete -f fleet.yaml`
	command.ValidArgsFunction = a.completeTargets(kinds.All...)
	flags := command.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "delete the objects of a file, a folder, or - for stdin")
	flags.BoolVarP(&f.recursive, "recursive", "R", false, "with -f, read the folder's subfolders too")
	f.addSelectionFlags(command)
	flags.BoolVar(&f.dryRun, "dry-run", false, "list what would be deleted, kept and skipped, in order")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask; needed where there is no terminal")
	flags.BoolVar(&f.abandon, "abandon", false, "leave behind the resources that cannot be deleted, and print them")
	flags.BoolVar(&f.skipDrain, "skip-drain", false, "for a machine: do not wait for its pods, their budgets or their volumes")
	flags.BoolVar(&f.ignoreNotFound, "ignore-not-found", false, "count an object that does not exist as deleted")
	flags.StringVar(&f.cascade, "cascade", "background", "background, foreground, or orphan, which keeps a pool's children")
	f.addMaxDeletes(flags)
	f.addWaitFlags(flags)
	return command
}

func (a *app) delete(ctx context.Context, args []string, f deleteFlags) error {
	if propagation[f.cascade] == "" {
		return console.BadInputf("--cascade %s: choose background, foreground or orphan", f.cascade)
	}
	keys, others, err := a.keysToDelete(ctx, args, f)
	if err != nil {
		return err
	}
	if f.skipDrain && slices.ContainsFunc(keys, func(key view.Key) bool { return key.Kind != kinds.Machine.Name }) {
		return console.BadInputf("--skip-drain is for machines. For a whole pool, set deletion.nodeDrainTimeoutSeconds")
	}
	d, err := a.findDeletion(ctx, keys, others, f)
	if err != nil {
		return err
	}
	if len(d.roots)+len(d.others) == 0 {
		a.Sayf("There is nothing to delete.")
		return nil
	}
	if d.copy != nil {
		return a.dropCopy(ctx, d, f)
	}
	if f.dryRun {
		return errors.Join(a.printDeletePlan(ctx, d), a.checkDeletion(ctx, d), f.checkLimit(d.expected))
	}
	if err := a.approveDeletion(ctx, d, f); err != nil {
		return err
	}
	return a.carryOutDeletion(ctx, d, f)
}

func (a *app) approveDeletion(ctx context.Context, d deletion, f deleteFlags) error {
	if err := a.checkDeletion(ctx, d); err != nil {
		return err
	}
	fmt.Fprint(a.Stderr, view.Warnings(d.expected.Warnings))
	if err := f.checkLimit(d.expected); err != nil {
		return err
	}
	return a.confirm(ctx, f.yes, d.question())
}

func (a *app) carryOutDeletion(ctx context.Context, d deletion, f deleteFlags) error {
	if d.self != nil {
		if err := a.fetchHome(ctx, &d, f); err != nil {
			return err
		}
	}
	if err := a.forgetPointers(d.roots); err != nil {
		return err
	}
	for _, root := range d.roots {
		// A delete goes where its ledger says, so the plane's own variables will do if this shell has none that are better.
		if cluster, ok := root.Root().Object.(*v1alpha1.Cluster); ok && a.plane().CloudEnvironment != "" {
			if err := a.lendEnvironment(ctx, cluster); err != nil {
				a.Sayf("The plane keeps its %s variables, since %v.", environmentOf(cluster).Title, err)
			}
		}
	}
	if err := a.deleteRoots(ctx, d, f); err != nil {
		return err
	}
	for _, document := range d.others {
		if err := a.checkEmptied(ctx, d, document); err != nil {
			return err
		}
		if err := a.api.Delete(ctx, document.Unstructured); client.IgnoreNotFound(err) != nil {
			return err
		}
		fmt.Fprintln(a.Stdout, nameOf(document), "deleted")
	}
	return nil
}

// removedPool reports whether a node is a MachineDeployment that its Cluster no longer lists.
func removedPool(node *view.Node) bool {
	cluster, inCluster := node.Parent.Object.(*v1alpha1.Cluster)
	deployment, isPool := node.Object.(*v1alpha1.MachineDeployment)
	return inCluster && isPool && poolOf(cluster, deployment) == nil
}

// deleteRoots starts to watch before it deletes, so that it sees what is abandoned even by an object that goes at once.
func (a *app) deleteRoots(ctx context.Context, d deletion, f deleteFlags) error {
	roots := d.roots
	if len(roots) == 0 {
		return nil
	}
	var goals []goal
	var objects []v1alpha1.Object
	for _, root := range roots {
		goals, objects = append(goals, goal{of: root.Object}), append(objects, root.Root().Object)
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	watched, err := a.watch(watching, goals)
	if err != nil {
		return err
	}

	a.noteSimulated(objects...)
	for _, root := range roots {
		if f.abandon {
			if err := a.markAbandoned(ctx, root); err != nil {
				return err
			}
		}
		if f.skipDrain {
			if _, err := edit(ctx, a.api, root.Object, func(obj v1alpha1.Object) { lifecycle.SetAnnotation(obj, v1alpha1.SkipDrainAnnotation, "true") }); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		policy := propagation[f.cascade]
		if policy == metav1.DeletePropagationOrphan && d.takesNamespaceOf(root) {
			policy = metav1.DeletePropagationBackground
		}
		err := a.api.Delete(ctx, lifecycle.Copy(root.Object), client.Preconditions{UID: new(root.GetUID())}, client.PropagationPolicy(policy))
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if owner := metav1.GetControllerOf(root.Object); owner != nil && root.Parent != nil && root.Parent.GetDeletionTimestamp() == nil && !removedPool(root) {
			a.Sayf("%s belongs to %s %s, which replaces it.", root.Key(), owner.Kind, owner.Name)
		}
	}
	outcome := "is being deleted"
	if f.wait {
		outcome, err = "deleted", a.follow(ctx, f.waitFlags, watched, goals)
	}
	if err == nil {
		for _, root := range roots {
			fmt.Fprintln(a.Stdout, root.Key(), outcome)
		}
	}
	if err == nil && f.wait {
		err = a.forgetDepartures(roots)
	}
	return errors.Join(err, a.Print(leftovers(roots, watched)))
}
