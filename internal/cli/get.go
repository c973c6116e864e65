package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

type getFlags struct {
	output, selector, cluster       string
	allNamespaces, noHeaders, watch bool
}

func (a *app) getCommand() *cobra.Command {
	var f getFlags
	command := console.Command("get clusters|controlplanes|machinedeployments|machinesets|machines|templates|rollouts|snapshots|restores [NAME...]", "List objects", 1, -1,
		func(ctx context.Context, args []string) error { return a.get(ctx, args, f) })
	command.ValidArgsFunction = a.completeTargets(kinds.All...)
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "wide, name, json or yaml; the last two always print a List")
	flags.StringVarP(&f.selector, "selector", "l", "", "only objects with these labels")
	flags.StringVar(&f.cluster, "cluster", "", "only objects of this cluster")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "objects of all namespaces")
	flags.BoolVar(&f.noHeaders, "no-headers", false, "leave out the table's first line")
	flags.BoolVarP(&f.watch, "watch", "w", false, "then list each object again when it changes, until interrupted")
	return command
}

func (a *app) get(ctx context.Context, args []string, f getFlags) error {
	kind, names, err := parseTargets(args, kinds.All...)
	if err != nil {
		return err
	}
	if err := console.CheckOutput(f.output, "wide", "name", "json", "yaml"); err != nil {
		return err
	}
	objects, err := a.selectObjects(ctx, kind, names, f)
	if err != nil {
		return err
	}
	if err := a.printObjects(ctx, kind, objects, f); err != nil || !f.watch {
		return err
	}
	return a.watchObjects(ctx, kind, names, objects, f)
}

// watchObjects prints the objects that differ from how they were last printed, and says which are gone.
func (a *app) watchObjects(ctx context.Context, kind kinds.Kind, names []string, printed []v1alpha1.Object, f getFlags) error {
	selector, _ := labels.Parse(f.selector) // The first listing has checked it.
	namespace := a.scope(f.allNamespaces)
	f.noHeaders = f.noHeaders || len(printed) > 0
	return a.repeat(ctx, true, namespace, []kinds.Kind{kind}, func(from client.Reader, _ bool) error {
		objects, err := kinds.List[v1alpha1.Object](ctx, from, kind, &client.ListOptions{Namespace: namespace, LabelSelector: selector})
		if err != nil {
			return err
		}
		objects = f.narrow(objects, names)
		versions := map[types.UID]string{}
		for _, obj := range printed {
			versions[obj.GetUID()] = obj.GetResourceVersion()
		}
		var changed []v1alpha1.Object
		for _, obj := range objects {
			if versions[obj.GetUID()] != obj.GetResourceVersion() {
				changed = append(changed, obj)
			}
			delete(versions, obj.GetUID())
		}
		for _, obj := range printed {
			if versions[obj.GetUID()] != "" {
				a.Sayf("%s is gone", view.KeyOf(obj))
			}
		}
		if printed = objects; changed == nil {
			return nil
		}
		err = a.printObjects(ctx, kind, changed, f)
		f.noHeaders = true
		return err
	})
}

func (a *app) printObjects(ctx context.Context, kind kinds.Kind, objects []v1alpha1.Object, f getFlags) error {
	switch {
	case f.output == "json" || f.output == "yaml":
		return a.PrintData(f.output, listOf(kind, objects))
	case len(objects) == 0 && f.allNamespaces:
		a.Sayf("No %s found.", kind.Plural())
	case len(objects) == 0:
		a.Sayf("No %s found in namespace %s.", kind.Plural(), a.namespace)
	case f.output == "name":
		for _, obj := range objects {
			fmt.Fprintln(a.Stdout, view.KeyOf(obj))
		}
	default:
		return a.printTable(ctx, kind, objects, f)
	}
	return nil
}

func (a *app) selectObjects(ctx context.Context, kind kinds.Kind, names []string, f getFlags) ([]v1alpha1.Object, error) {
	selector, err := parseSelector(f.selector)
	if err != nil {
		return nil, err
	}
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	options := &client.ListOptions{Namespace: a.scope(f.allNamespaces), LabelSelector: selector}
	objects, err := kinds.List[v1alpha1.Object](ctx, a.api, kind, options)
	if err != nil {
		return nil, a.explainAPI(err)
	}
	if kind.Name == kinds.Machine.Name {
		clusters, err := kinds.List[v1alpha1.Object](ctx, a.api, kinds.Cluster, client.InNamespace(options.Namespace))
		if err != nil {
			a.Sayf("Warning: an outage of a cluster's API does not show, since the clusters cannot be listed: %v", err)
		}
		view.NewForest(append(clusters, objects...)...) // A forest shows each cluster's outage in its machines.
	}
	only := f.cluster
	if kind.Name == kinds.Cluster.Name && len(names) == 1 {
		only = names[0]
	}
	if objects, err = a.withSelfHosted(ctx, objects, kind, options, only); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(objects, func(obj v1alpha1.Object) bool { return obj.GetName() == name }) {
			return nil, a.notFound(ctx, kind, a.namespace, name)
		}
	}
	return f.narrow(objects, names), nil
}

func (f getFlags) narrow(objects []v1alpha1.Object, names []string) []v1alpha1.Object {
	return slices.DeleteFunc(objects, func(obj v1alpha1.Object) bool {
		return len(names) > 0 && !slices.Contains(names, obj.GetName()) || f.cluster != "" && v1alpha1.ClusterOf(obj) != f.cluster
	})
}

func listOf(kind kinds.Kind, objects []v1alpha1.Object) *metav1.List {
	list := &metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []runtime.RawExtension{}}
	for _, obj := range objects {
		obj.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind.Name))
		obj.SetManagedFields(nil)
		list.Items = append(list.Items, runtime.RawExtension{Object: obj})
	}
	return list
}

// printTable uses the CRD's columns, so it shows what kubectl does.
func (a *app) printTable(ctx context.Context, kind kinds.Kind, objects []v1alpha1.Object, f getFlags) error {
	crd, err := definitions.CRD(kind)
	if err != nil {
		return err
	}
	convertor, err := tableconvertor.New(crd.Spec.Versions[0].AdditionalPrinterColumns)
	if err != nil {
		return err
	}
	list := &unstructured.UnstructuredList{Items: make([]unstructured.Unstructured, len(objects))}
	for i, obj := range objects {
		if list.Items[i].Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(obj); err != nil {
			return err
		}
	}
	table, err := convertor.ConvertToTable(ctx, list, nil)
	if err != nil {
		return err
	}

	rows := make([][]string, len(objects)+1)
	addColumn := func(title string, cell func(row int) string) {
		rows[0] = append(rows[0], strings.ToUpper(title))
		for i := range objects {
			rows[i+1] = append(rows[i+1], cell(i))
		}
	}
	if f.allNamespaces {
		addColumn("Namespace", func(row int) string { return objects[row].GetNamespace() })
	}
	for i, column := range table.ColumnDefinitions {
		if column.Priority == 0 || f.output == "wide" {
			addColumn(column.Name, func(row int) string {
				return strings.Replace(fmt.Sprint(table.Rows[row].Cells[i]), "<nil>", "<none>", 1)
			})
		}
	}
	if f.noHeaders {
		rows = rows[1:]
	}
	if name := view.SimulatedOn(objects...); name != "" && (!f.watch || !f.noHeaders) {
		defer a.Sayf("Note: the provider %s is simulated, and runs no real machines.", name)
	}
	return a.Print(console.Table(rows))
}
