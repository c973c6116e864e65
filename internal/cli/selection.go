package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/kinds"
)

// selection chooses objects of a namespace in place of their names.
type selection struct {
	selector string
	all      bool
}

func (s *selection) addSelectionFlags(command *cobra.Command) {
	// A variable that is not set must not choose all.
	command.Flags().FuncP("selector", "l", "the objects of the kind that have these `labels`", func(text string) error {
		if selector, err := labels.Parse(text); err != nil {
			return err
		} else if selector.Empty() {
			return errors.New("it is empty: to choose all, give --all")
		}
		s.selector = text
		return nil
	})
	command.Flags().BoolVar(&s.all, "all", false, "all objects of the kind in the namespace")
	command.MarkFlagsMutuallyExclusive("selector", "all")
}

func (s selection) made() bool { return s.all || s.selector != "" }

func parseSelector(text string) (labels.Selector, error) {
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, console.BadInputf("-l: %w", err)
	}
	return selector, nil
}

// selected connects, and returns the objects that a selection chooses, of the kind that the arguments name.
func (a *app) selected(ctx context.Context, args []string, s selection, allowed ...kinds.Kind) ([]*view.Node, error) {
	kind, names, err := parseTargets(args, allowed...)
	if err != nil {
		return nil, err
	} else if len(names) > 0 {
		return nil, console.BadInputf("give names, or -l or --all, and not both")
	}
	selector, err := parseSelector(s.selector)
	if err == nil {
		err = a.connect(ctx)
	}
	if err == nil {
		err = a.noteSelfHosted(ctx, a.namespace)
	}
	if err != nil {
		return nil, err
	}
	forest, err := a.forest(ctx, a.namespace)
	var nodes []*view.Node
	for key, node := range forest {
		if key.Kind == kind.Name && selector.Matches(labels.Set(node.GetLabels())) {
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, func(x, y *view.Node) int { return kinds.ByName(x.Object, y.Object) })
	if err == nil && nodes == nil {
		err = fmt.Errorf("that chooses no %s in namespace %s. To see their labels: slipway get %s -o yaml", kind.Singular(), a.namespace, kind.Plural())
	}
	return nodes, err
}

// selectingCommand is objectCommand with -l and --all, for which it has a function of its own.
func (a *app) selectingCommand(use, short string, allowed []kinds.Kind,
	one func(context.Context, *view.Node) error, several func(context.Context, selection, []*view.Node) error,
) *cobra.Command {
	var s selection
	command := console.Command(use, short, 1, 2, func(ctx context.Context, args []string) error {
		if !s.made() {
			node, err := a.target(ctx, args, allowed...)
			if err != nil {
				return err
			}
			return one(ctx, node)
		}
		nodes, err := a.selected(ctx, args, s, allowed...)
		if err != nil {
			return err
		}
		return several(ctx, s, nodes)
	})
	command.ValidArgsFunction = a.completeTargets(allowed...)
	s.addSelectionFlags(command)
	return command
}

// eachCommand is objectCommand with -l and --all, which run it for one object after another. One that fails stops no other.
func (a *app) eachCommand(use, short string, allowed []kinds.Kind, run func(context.Context, *view.Node) error) *cobra.Command {
	return a.selectingCommand(use, short, allowed, run, func(ctx context.Context, _ selection, nodes []*view.Node) (failures error) {
		for _, node := range nodes {
			if failures = errors.Join(failures, run(ctx, node)); ctx.Err() != nil {
				break
			}
		}
		return failures
	})
}

// eachClusterCommand is eachCommand for clusters.
func (a *app) eachClusterCommand(use, short string, run func(context.Context, *v1alpha1.Cluster, *view.Node) error) *cobra.Command {
	return a.eachCommand(use, short, []kinds.Kind{kinds.Cluster}, func(ctx context.Context, node *view.Node) error {
		return run(ctx, view.Below[*v1alpha1.Cluster](node)[0], node)
	})
}
