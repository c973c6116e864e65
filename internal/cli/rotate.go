package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/kinds"
)

type rotateFlags struct {
	changeFlags
	pause, finish, dryRun bool
}

func (a *app) rotateCommand() *cobra.Command {
	var f rotateFlags
	command := console.Command("credentials NAME", "Replace a cluster's three CAs, its service-account key and its encryption key", 1, 1,
		func(ctx context.Context, args []string) error { return a.rotate(ctx, args[0], f) })
	command.Long = "Rotate replaces a cluster's keys in three phases, each of which replaces every machine: the new keys are trusted, they are used, and the old ones are dropped.\n" +
		"If a rotation is under way, it follows that one."
	command.Example = "  slipway rotate credentials shop --pause\n  slipway rotate credentials shop --finish"
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	flags := command.Flags()
	flags.BoolVar(&f.pause, "pause", false, "stop before the last phase, while old and new credentials both work")
	flags.BoolVar(&f.finish, "finish", false, "go on with a rotation that is paused, and begin none")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the machines that each phase replaces, and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask; needed where there is no terminal")
	f.addWaitFlags(flags)
	command.MarkFlagsMutuallyExclusive("pause", "finish")
	return console.Group("rotate", "Replace a cluster's keys", command)
}

const toRenew = `These stop working with the last phase, and are yours to renew:
  - every kubeconfig of the cluster, and every copy of its CA: slipway kubeconfig %[1]s
  - service-account tokens that are kept in Secrets, or outside the cluster
  - the service-account public key, wherever you have published it
  - files that slipway backup has written: take a new one afterwards`

func (a *app) rotate(ctx context.Context, name string, f rotateFlags) error {
	target, node, err := a.cluster(ctx, name)
	if err == nil {
		err = cmp.Or(checkAlive(node), checkHasMachines(node), elsewhere(node))
	}
	if err != nil {
		return err
	}
	keyring, _, err := secrets.LoadKeyring(ctx, a.api, target)
	if err != nil {
		return err
	}
	reference, request := name+lifecycle.NamespaceFlag(target), target.Spec.Rotation.RequestedAt
	underWay := keyring.Rotating() || cluster.RotationAskedFor(target, keyring.RotatedFor, time.Now().Add(time.Minute)) != nil
	switch {
	case f.finish && !underWay:
		return a.Print(fmt.Sprintln(node.Key(), "has no rotation to finish"))
	case f.pause && keyring.Phase == v1alpha1.DroppingPhase:
		return fmt.Errorf("it is too late to pause: cluster %s is dropping its old keys", name)
	case !underWay:
		// The API keeps whole seconds, and its clock may be ahead.
		request = &metav1.Time{Time: slices.MaxFunc([]time.Time{time.Now().Truncate(time.Second), v1alpha1.CreatedAt(target), ptr.Deref(keyring.RotatedFor, metav1.Time{}).Add(time.Second)}, time.Time.Compare)}
		err = cluster.CheckRotation(ctx, a.api, target, view.Below[*v1alpha1.Machine](node), target.Annotations[v1alpha1.SelfHostedAnnotation] != "")
	}
	if refusal, refused := errors.AsType[*lifecycle.Wait](err); refused {
		return fmt.Errorf("nothing was changed: %s.\nFix: %s", refusal.Message, refusal.Fix)
	} else if err != nil {
		return err
	}
	var all edits
	addEdit(&all, target, func(c *v1alpha1.Cluster) {
		c.Spec.Rotation = v1alpha1.Rotation{RequestedAt: request, Paused: f.pause || underWay && !f.finish && c.Spec.Rotation.Paused}
	})
	if a.Sayf(toRenew, reference); f.dryRun {
		return a.previewEdits(ctx, f.reviewFlags, all)
	}
	if err := a.confirm(ctx, f.yes || underWay, fmt.Sprintf("Replace the keys of cluster %s, and each of its machines three times?", name)); err != nil {
		return err
	}
	a.api = client.WithFieldOwner(a.api, "slipway-rotate") // Not apply's own, which would lift the pause, and so drop the old keys.
	stored, err := a.store(ctx, all)
	if err != nil {
		return err
	}
	a.noteSimulated(target)
	fmt.Fprintln(a.Stdout, node.Key(), "is having its credentials rotated")
	return a.await(ctx, f.waitFlags, goal{of: stored[0], reached: func(node *view.Node) string { return rotated(node, reference) }})
}

func rotated(node *view.Node, reference string) string {
	now := view.Below[*v1alpha1.Cluster](node)[0]
	switch keys := now.Status.Keys; {
	case !v1alpha1.IsReady(now) || pausedOutcome(node) != "":
		return pausedOutcome(node)
	case keys.Held:
		return "takes both old and new credentials. Renew them, and then: slipway rotate credentials " + reference + " --finish"
	case keys.Phase == "" && cluster.RotationAskedFor(now, keys.RotatedFor, time.Now().Add(time.Hour)) == nil:
		return "has new credentials, and refuses the old ones"
	}
	return ""
}
