package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/forecast"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/protection"
)

// deletion is what a delete was asked for.
type deletion struct {
	// roots are Slipway's objects, none of them below another.
	roots []*view.Node
	// others are a file's Secrets, ConfigMaps and Namespaces. They go last.
	others []*manifest.Document
	// orphans are the children that the roots set free.
	orphans []*view.Node
	abandon bool
	// templateOf has the templates that some clusters will name by the time of the delete.
	templateOf map[client.ObjectKey]string
	// change is all of that as a forecast takes it, and expected that forecast.
	change   forecast.Change
	expected forecast.Forecast
	// plane has the roots. Among them, self is the cluster that it runs in, and copy one that another plane holds.
	plane      move.Plane
	self, copy *v1alpha1.Cluster
}

func (a *app) findDeletion(ctx context.Context, keys []view.Key, others []*manifest.Document, f deleteFlags) (d deletion, _ error) {
	err := a.followDeparture(ctx, keys)
	if err == nil {
		err = a.locate(ctx, keys...)
	}
	if err != nil {
		return d, err
	}
	d.others, d.abandon = others, f.abandon
	d.change = forecast.Change{Orphan: f.cascade == "orphan", DeleteNamespaces: namespacesOf(others)}
	namespaces := sets.New(d.change.DeleteNamespaces...)
	for _, key := range keys {
		namespaces.Insert(key.Namespace)
	}
	forest, err := a.forest(ctx, sets.List(namespaces)...)
	if err != nil {
		return d, err
	}
	for _, key := range keys {
		node := forest[key]
		if kind, _ := kinds.Find(key.Kind); node == nil && !f.ignoreNotFound {
			return d, fmt.Errorf("%w\nNothing was deleted. With --ignore-not-found, this is no error", a.notFound(ctx, kind, key.Namespace, key.Name))
		}
		if node != nil && !slices.Contains(d.roots, node) {
			d.roots, d.change.Delete = append(d.roots, node), append(d.change.Delete, node.Object)
		}
	}
	if d.change.Bystanders, err = a.bystanders(ctx, others); err != nil {
		return d, err
	}
	// All that a Namespace would take with it is deleted first, like what was named, so that it is checked, listed and waited for.
	for _, root := range rootsOf(forest) {
		if d.takesNamespaceOf(root) && !slices.Contains(d.roots, root) {
			d.roots = append(d.roots, root)
		}
	}
	d.roots, d.expected = topmost(d.roots), forecast.Of(objectsOf(rootsOf(forest)), d.change)
	for _, root := range d.roots {
		if _, isCluster := root.Object.(*v1alpha1.Cluster); d.change.Orphan && !isCluster && !d.takesNamespaceOf(root) {
			d.orphans, root.Children = append(d.orphans, root.Children...), nil
		}
	}
	return d, a.weighHolders(ctx, &d)
}

func (d deletion) takesNamespaceOf(node *view.Node) bool {
	return slices.Contains(d.change.DeleteNamespaces, node.GetNamespace())
}

func (a *app) keysToDelete(ctx context.Context, args []string, f deleteFlags) (keys []view.Key, others []*manifest.Document, _ error) {
	if (len(args) == 0) == (f.files == nil) || f.made() && f.files != nil {
		return nil, nil, console.BadInputf("say what to delete in one way: slipway delete cluster NAME, or slipway delete -f FILE")
	}
	if f.files != nil {
		documents, err := a.readManifests(ctx, f.files, f.recursive)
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
	if err == nil && f.made() == (len(names) > 0) {
		err = console.BadInputf("name the %s to delete, or give --all or -l", kind.Plural())
	}
	if err == nil {
		err = a.connect(ctx)
	}
	if err == nil && f.made() {
		selector, _ := labels.Parse(f.selector) // Its flag has checked it.
		objects, listErr := kinds.List[v1alpha1.Object](ctx, a.api, kind, &client.ListOptions{Namespace: a.namespace, LabelSelector: selector})
		err = errors.Join(listErr, a.noteSelfHosted(ctx, a.namespace))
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
		if cluster, ok := root.Root().Object.(*v1alpha1.Cluster); ok && lifecycle.RestoredCopy(cluster) {
			wait := lifecycle.Paused(cluster)
			return fmt.Errorf("%s, and a delete would destroy that.\nFix: %s", wait.Message, wait.Fix)
		} else if ok && cluster.Spec.Paused {
			return fmt.Errorf("cluster %s is paused, so nothing of it would be deleted. First: slipway resume cluster %[1]s%s", cluster.Name, flag)
		}
		for node := range root.All() {
			if v1alpha1.Protected(node.Object) {
				return fmt.Errorf("%s is protected. To delete it, first run this against the management plane:\n%s", node.Key(), protection.Lift(node.Object))
			}
		}
		if d.self != nil {
			return a.checkManagesNoOthers(ctx, d)
		}
		if _, isTemplate := root.Object.(*v1alpha1.ClusterTemplate); isTemplate {
			if err := a.checkUnused(ctx, d, root); err != nil {
				return err
			}
		} else if err := a.api.Delete(ctx, lifecycle.Copy(root.Object), client.DryRunAll); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	for _, name := range d.change.DeleteNamespaces {
		if err := a.api.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, client.DryRunAll); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// checkUnused stands in for the dry run of a template's delete, which the clusters that go before it would fail.
func (a *app) checkUnused(ctx context.Context, d deletion, template *view.Node) error {
	clusters, err := kinds.List[*v1alpha1.Cluster](ctx, a.api, kinds.Cluster, client.InNamespace(template.GetNamespace()))
	clusters = slices.DeleteFunc(clusters, func(cluster *v1alpha1.Cluster) bool {
		goes := slices.ContainsFunc(d.roots, func(root *view.Node) bool { return root.GetUID() == cluster.UID })
		name, rewritten := d.templateOf[client.ObjectKeyFromObject(cluster)]
		return goes || rewritten && name != template.GetName()
	})
	if users := protection.UsersOf(template.GetName(), clusters); users != nil {
		return fmt.Errorf("%s is the template of %s: delete its clusters first, or remove their spec.template", template.Key(), lifecycle.Listing(users))
	}
	return err
}

func (a *app) printDeletePlan(ctx context.Context, d deletion) error {
	rows := [][]string{{"ACTION", "TYPE", "NAME", "NOTE"}}
	for _, root := range d.roots {
		var secrets corev1.SecretList
		if err := a.api.List(ctx, &secrets, client.InNamespace(root.GetNamespace())); err != nil {
			return err
		}
		rows = append(rows, view.DeletePlan(root, secrets.Items, d.abandon)...)
	}
	for _, orphan := range d.orphans {
		rows = append(rows, []string{"keep", orphan.Key().Kind, orphan.GetName(), "it is set free"})
	}
	for _, ref := range d.change.Bystanders {
		rows = slices.DeleteFunc(rows, func(row []string) bool { return row[1] == ref.Kind && row[2] == ref.Name })
		rows = append(rows, []string{"delete", ref.Kind, ref.Name, "it is in namespace " + ref.Namespace})
	}
	for _, document := range d.others {
		rows = slices.DeleteFunc(rows, func(row []string) bool { return row[1] == document.GetKind() && row[2] == document.GetName() })
		rows = append(rows, []string{"delete", document.GetKind(), document.GetName(), "the file has it"})
	}
	if d.self != nil {
		a.Sayf("Cluster %s manages itself, so it would first be moved to the embedded plane.", d.self.Name)
	}
	defer a.Sayf("This was a dry run: nothing was deleted.")
	defer fmt.Fprint(a.Stderr, view.Warnings(d.expected.Warnings))
	return a.Print(console.Table(rows))
}

func (d deletion) question() string {
	var names []string
	var machines, resources int
	for _, root := range d.roots {
		names = append(names, root.Key().String())
		machines += len(view.Below[*v1alpha1.Machine](root))
		existing, _, _ := root.CountResources()
		resources += existing
	}
	for _, document := range d.others {
		names = append(names, nameOf(document))
	}
	question := fmt.Sprintf("Delete %s, with %s and %s", strings.Join(names, ", "), console.Count(machines, "machine"), console.Count(resources, "resource"))
	if d.abandon {
		question += ", and leave behind those that cannot be deleted"
	}
	return question + "?"
}
