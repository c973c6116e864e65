package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/validate"
)

// parseTargets reads KIND NAME... or KIND/NAME, for one of some kinds.
func parseTargets(args []string, allowed ...kinds.Kind) (kinds.Kind, []string, error) {
	word, name, joined := strings.Cut(args[0], "/")
	names := slices.Clone(args[1:])
	for i := range names { // As get -o name prints them.
		if prefix, bare, found := strings.Cut(names[i], "/"); found && strings.HasPrefix(word, prefix) {
			names[i] = bare
		}
	}
	if joined {
		names = append([]string{name}, names...)
	}
	kind, known := kinds.Find(word)
	switch {
	case !known || !slices.ContainsFunc(allowed, func(k kinds.Kind) bool { return k.Name == kind.Name }):
		return kind, nil, console.BadInputf("%q is not a kind that this command takes: %s", word, validate.Suggest(word, singulars(allowed)))
	case slices.ContainsFunc(names, func(name string) bool { return name == "" || strings.ContainsAny(name, "/%") }):
		return kind, nil, console.BadInputf("a name is empty, or has a / or %% in it")
	}
	return kind, names, nil
}

func singulars(all []kinds.Kind) (words []string) {
	for _, kind := range all {
		words = append(words, kind.Singular())
	}
	return words
}

// objectCommand returns a command that is about one object, as KIND NAME.
func (a *app) objectCommand(use, short string, allowed []kinds.Kind, run func(context.Context, *view.Node) error) *cobra.Command {
	command := console.Command(use, short, 1, 2, func(ctx context.Context, args []string) error {
		node, err := a.target(ctx, args, allowed...)
		if err != nil {
			return err
		}
		return run(ctx, node)
	})
	command.ValidArgsFunction = a.completeTargets(allowed...)
	return command
}

// clusterCommand is objectCommand for a cluster.
func (a *app) clusterCommand(use, short string, run func(context.Context, *v1alpha1.Cluster, *view.Node) error) *cobra.Command {
	return a.objectCommand(use, short, []kinds.Kind{kinds.Cluster}, func(ctx context.Context, node *view.Node) error {
		return run(ctx, view.Below[*v1alpha1.Cluster](node)[0], node)
	})
}

// target connects, and returns the one object that the arguments name, in its tree.
func (a *app) target(ctx context.Context, args []string, allowed ...kinds.Kind) (*view.Node, error) {
	kind, names, err := parseTargets(args, allowed...)
	if err != nil {
		return nil, err
	}
	if len(names) != 1 {
		return nil, console.BadInputf("name one %s. To list them: slipway get %s", kind.Singular(), kind.Plural())
	}
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	key := view.Key{Kind: kind.Name, Namespace: a.namespace, Name: names[0]}
	if err := a.locate(ctx, key); err != nil {
		return nil, err
	}
	forest, err := a.forest(ctx, a.namespace)
	if err != nil {
		return nil, err
	}
	if node := forest[key]; node != nil {
		return node, nil
	}
	return nil, a.notFound(ctx, kind, a.namespace, names[0])
}

// forest reads some namespaces, or with "" all.
func (a *app) forest(ctx context.Context, namespaces ...string) (view.Forest, error) {
	var objects []v1alpha1.Object
	for _, namespace := range namespaces {
		some, err := listAll(ctx, a.api, namespace, kinds.All)
		// Where the CRDs are being deleted, those that had no objects are gone. With no objects at all, they may never have been there.
		if err == nil && some == nil {
			err = a.api.List(ctx, &v1alpha1.ClusterList{}, client.InNamespace(namespace))
		}
		if err != nil {
			return nil, a.explainAPI(err)
		}
		objects = append(objects, some...)
	}
	return view.NewForest(objects...), nil
}

// listAll reads some kinds side by side, and returns their objects in that order. One that is not served has none, and nor has a rollout or a task that may not be read.
func listAll(ctx context.Context, from client.Reader, namespace string, of []kinds.Kind, options ...client.ListOption) ([]v1alpha1.Object, error) {
	options = append(options, client.InNamespace(namespace))
	lists := make([][]v1alpha1.Object, len(of))
	var group errgroup.Group
	for i, kind := range of {
		group.Go(func() (err error) {
			lists[i], err = kinds.List[v1alpha1.Object](ctx, from, kind, options...)
			if _, isRollout := kind.New().(v1alpha1.Rollout); (isRollout || kinds.IsTask(kind.New())) && apierrors.IsForbidden(err) {
				return nil
			}
			return client.IgnoreNotFound(err)
		})
	}
	err := group.Wait()
	return slices.Concat(lists...), err
}

// cluster is target for the commands that take only a cluster's name.
func (a *app) cluster(ctx context.Context, name string) (*v1alpha1.Cluster, *view.Node, error) {
	node, err := a.target(ctx, []string{"cluster", name}, kinds.Cluster)
	if err != nil {
		return nil, nil, err
	}
	return view.Below[*v1alpha1.Cluster](node)[0], node, nil
}

func (a *app) notFound(ctx context.Context, kind kinds.Kind, namespace, name string) error {
	others, _ := kinds.List[v1alpha1.Object](ctx, a.api, kind, client.MatchingFields{"metadata.name": name}) // It is only for a hint.
	if len(others) > 0 {
		return fmt.Errorf("%s %q not found in namespace %s; there is one in another: add -n %s", kind.Singular(), name, namespace, others[0].GetNamespace())
	}
	return fmt.Errorf("%s %q not found in namespace %s", kind.Singular(), name, namespace)
}

// completeTargets completes a kind, and then a name.
func (a *app) completeTargets(allowed ...kinds.Kind) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return singulars(allowed), cobra.ShellCompDirectiveNoFileComp
		}
		if kind, known := kinds.Find(args[0]); known {
			return a.completeNames(kind)(command, nil, prefix)
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeNames completes a first argument. Pressing Tab starts no plane.
func (a *app) completeNames(kind kinds.Kind) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		a.Folders, _ = all.Providers.FindFolders() // Completion has no way to tell of errors.
		if running, _ := a.plane().Status(); (running != nil || !a.embedded()) && a.connect(command.Context()) == nil {
			objects, _ := kinds.List[v1alpha1.Object](command.Context(), a.api, kind, client.InNamespace(a.namespace))
			for _, obj := range objects {
				names = append(names, obj.GetName())
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
