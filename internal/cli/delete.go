package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/input"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
)

type deleteFlags struct {
	files                                     []string
	cascade                                   string
	all, dryRun, yes, abandon, ignoreNotFound bool
	waitFlags
}

var propagation = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground, "foreground": metav1.DeletePropagationForeground, "orphan": metav1.DeletePropagationOrphan,
}

func (a *app) deleteCommand() *cobra.Command {
	var f deleteFlags
	command := &cobra.Command{
		Use: "delete (cluster|machine|... NAME... | -f FILE)", Short: "Delete objects, and all that was made for them",
		Example: `  slipway delete cluster demo --dry-run
  slipway delete cluster demo --yes
  slipway delete -f fleet.yaml`,
		ValidArgsFunction: a.completeTargets(kinds.All...),
		RunE:              func(command *cobra.Command, args []string) error { return a.delete(command.Context(), args, f) },
	}
	flags := command.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "delete the objects of a file, a folder, or - for stdin")
	flags.BoolVar(&f.all, "all", false, "delete all objects of the kind in the namespace")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list what would be deleted, kept and skipped, in order")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask; needed where there is no terminal")
	flags.BoolVar(&f.abandon, "abandon", false, "leave behind the resources that cannot be deleted, and print them")
	flags.BoolVar(&f.ignoreNotFound, "ignore-not-found", false, "count an object that does not exist as deleted")
	flags.StringVar(&f.cascade, "cascade", "background", "background, foreground, or orphan, which keeps a pool's children")
	f.waitFlags.add(flags)
	return command
}

// deletion is what a delete was asked for.
type deletion struct {
	// roots are Slipway's objects, none of them below another.
	roots []*view.Node
	// others are a file's Secrets, ConfigMaps and Namespaces. They go last.
	others []*input.Document
}

func (a *app) delete(ctx context.Context, args []string, f deleteFlags) error {
	if propagation[f.cascade] == "" {
		return badInputf("--cascade %s: choose background, foreground or orphan", f.cascade)
	}
	d, err := a.findDeletion(ctx, args, f)
	if err != nil {
		return err
	}
	if len(d.roots)+len(d.others) == 0 {
		a.sayf("There is nothing to delete.")
		return nil
	}
	if f.dryRun {
		return errors.Join(a.printDeletePlan(ctx, d), a.checkDeletion(ctx, d))
	}
	if err := a.checkDeletion(ctx, d); err != nil {
		return err
	}
	if err := a.confirm(ctx, f.yes, d.question()); err != nil {
		return err
	}
	if err := a.deleteRoots(ctx, d.roots, f); err != nil {
		return err
	}
	for _, document := range d.others {
		if err := a.api.Delete(ctx, document.Unstructured); client.IgnoreNotFound(err) != nil {
			return err
		}
		fmt.Fprintln(a.stdout, nameOf(document), "deleted")
	}
	return nil
}

func (a *app) findDeletion(ctx context.Context, args []string, f deleteFlags) (d deletion, _ error) {
	keys, others, err := a.keysToDelete(ctx, args, f)
	if err != nil {
		return d, err
	}
	forests := map[string]view.Forest{}
	for _, key := range keys {
		if forests[key.Namespace] == nil {
			if forests[key.Namespace], err = view.Load(ctx, a.api, key.Namespace); err != nil {
				return d, a.explainAPI(err)
			}
		}
		node := forests[key.Namespace][key]
		if kind, _ := kinds.Find(key.Kind); node == nil && !f.ignoreNotFound {
			return d, fmt.Errorf("%w\nNothing was deleted. With --ignore-not-found, this is no error", a.notFound(ctx, kind, key.Namespace, key.Name))
		}
		if node != nil && !slices.Contains(d.roots, node) {
			d.roots = append(d.roots, node)
		}
	}
	d.roots, d.others = topmost(d.roots), others
	for _, root := range d.roots {
		if _, isCluster := root.Object.(*v1alpha1.Cluster); f.cascade == "orphan" && !isCluster {
			root.Children = nil
		}
	}
	return d, nil
}

func (a *app) keysToDelete(ctx context.Context, args []string, f deleteFlags) (keys []view.Key, others []*input.Document, _ error) {
	if (len(args) == 0) == (f.files == nil) || f.all && f.files != nil {
		return nil, nil, badInputf("say what to delete in one way: slipway delete cluster NAME, or slipway delete -f FILE")
	}
	if f.files != nil {
		documents, err := a.readManifests(ctx, f.files)
		for _, d := range slices.Backward(documents) {
			if _, own := kinds.Find(d.GetKind()); own {
				keys = append(keys, view.Key{Kind: d.GetKind(), Namespace: d.GetNamespace(), Name: d.GetName()})
			} else {
				others = append(others, d)
			}
		}
		return keys, others, err
	}
	kind, names, err := parseTargets(args, kinds.All...)
	if err == nil && f.all == (len(names) > 0) {
		err = badInputf("name the %s to delete, or give --all", kind.Plural())
	}
	if err == nil {
		err = a.connect(ctx)
	}
	if err == nil && f.all {
		var objects []v1alpha1.Object
		objects, err = view.List(ctx, a.api, kind, client.InNamespace(a.namespace))
		for _, obj := range objects {
			names = append(names, obj.GetName())
		}
	}
	for _, name := range names {
		keys = append(keys, view.Key{Kind: kind.Name, Namespace: a.namespace, Name: name})
	}
	return keys, nil, a.explainAPI(err)
}

// checkDeletion finds what would refuse the delete or hold it up, while it can still be called off.
func (a *app) checkDeletion(ctx context.Context, d deletion) error {
	for _, root := range d.roots {
		flag := lifecycle.NamespaceFlag(root.Object)
		if cluster, ok := root.Root().Object.(*v1alpha1.Cluster); ok && cluster.Spec.Paused {
			return fmt.Errorf("cluster %s is paused, so nothing of it would be deleted. First: slipway resume cluster %[1]s%s", cluster.Name, flag)
		}
		for node := range root.All() {
			if v1alpha1.Protected(node.Object) {
				return fmt.Errorf("%s is protected. To delete it, first remove its annotation %s", node.Key(), v1alpha1.ProtectAnnotation)
			}
		}
		if err := a.api.Delete(ctx, lifecycle.Copy(root.Object), client.DryRunAll); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (a *app) printDeletePlan(ctx context.Context, d deletion) error {
	rows := [][]string{{"ACTION", "TYPE", "NAME", "NOTE"}}
	for _, root := range d.roots {
		var secrets corev1.SecretList
		if err := a.api.List(ctx, &secrets, client.InNamespace(root.GetNamespace())); err != nil {
			return err
		}
		rows = append(rows, view.DeletePlan(root, secrets.Items)...)
	}
	for _, document := range d.others {
		rows = append(rows, []string{"delete", document.GetKind(), document.GetName(), "the file has it"})
	}
	defer a.sayf("This was a dry run: nothing was deleted.")
	return a.print(view.Table(rows))
}

func (d deletion) question() string {
	var names []string
	var machines, resources int
	for _, root := range d.roots {
		names = append(names, root.Key().String())
		machines += len(view.Below[*v1alpha1.Machine](root))
		for node := range root.All() {
			for _, entry := range view.LedgerOf(node.Object).Entries {
				if entry.State.MayExist() {
					resources++
				}
			}
		}
	}
	for _, document := range d.others {
		names = append(names, nameOf(document))
	}
	return fmt.Sprintf("Delete %s, with %s and %s?", strings.Join(names, ", "), view.Count(machines, "machine"), view.Count(resources, "resource"))
}

// confirm asks before something that cannot be undone.
func (a *app) confirm(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	if !hasTerminal(a.stdin) {
		return badInputf("%s There is no terminal to ask on: add --yes", question)
	}
	fmt.Fprint(a.stderr, question, " This cannot be undone. [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // No answer is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		a.sayf("")
	}
	return errors.New("nothing was changed")
}

// deleteRoots starts to watch before it deletes, so that it sees what is abandoned even by an object that goes at once.
func (a *app) deleteRoots(ctx context.Context, roots []*view.Node, f deleteFlags) error {
	if len(roots) == 0 {
		return nil
	}
	left := newLeftovers(roots)
	var goals []goal
	var objects []v1alpha1.Object
	for _, root := range roots {
		goals, objects = append(goals, goal{of: root.Object}), append(objects, root.Root().Object)
	}
	goals[0].seen = left.note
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
		err := a.api.Delete(ctx, lifecycle.Copy(root.Object), client.Preconditions{UID: new(root.GetUID())}, client.PropagationPolicy(propagation[f.cascade]))
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if owner := metav1.GetControllerOf(root.Object); owner != nil && root.Parent != nil && root.Parent.GetDeletionTimestamp() == nil {
			a.sayf("%s belongs to %s %s, which replaces it.", root.Key(), owner.Kind, owner.Name)
		}
	}
	outcome := "is being deleted"
	if f.wait {
		outcome, err = "deleted", a.follow(ctx, f.waitFlags, watched, goals)
	}
	if err == nil {
		for _, root := range roots {
			fmt.Fprintln(a.stdout, root.Key(), outcome)
		}
	}
	return errors.Join(err, a.print(left.report()))
}
