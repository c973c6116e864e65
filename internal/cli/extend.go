package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
)

func (a *app) extendCommand() *cobra.Command {
	var by time.Duration
	var forever bool
	command := a.eachClusterCommand("extend cluster (NAME | -l SELECTOR | --all) (--by DURATION | --forever)", "Give a cluster that has a ttl more time",
		func(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node) error {
			if err := cmp.Or(elsewhere(node), checkAlive(node)); err != nil {
				return err
			}
			if cluster.Spec.TTL == nil {
				return a.Print(fmt.Sprintln(node.Key(), "has no ttl"))
			}
			if !forever {
				return a.extend(ctx, cluster, by)
			}
			if _, err := edit(ctx, a.api, cluster, func(c *v1alpha1.Cluster) { c.Spec.TTL = nil }); err != nil {
				return err
			}
			return a.Print(fmt.Sprintln(node.Key(), "no longer expires"))
		})
	command.Long = "Extend gives a cluster that has a ttl more time. No apply takes that back.\nWith --forever it removes the ttl, and a file that still has one starts it anew."
	command.PreRunE = func(*cobra.Command, []string) error {
		if forever == (by >= time.Second) || by < 0 {
			return errors.New("say how much more time it gets, with --by 2h or --forever")
		}
		return nil
	}
	command.Flags().DurationVar(&by, "by", 0, "how much more time, such as 2h")
	command.Flags().BoolVar(&forever, "forever", false, "remove the ttl")
	return command
}

func (a *app) extend(ctx context.Context, cluster *v1alpha1.Cluster, by time.Duration) error {
	var latest *v1alpha1.Cluster
	err := retry.RetryOnConflict(patience, func() error {
		latest = &v1alpha1.Cluster{}
		if err := a.api.Get(ctx, client.ObjectKeyFromObject(cluster), latest); err != nil {
			return err
		} else if latest.DeletionTimestamp != nil {
			return fmt.Errorf("it is too late: cluster %s is being deleted", cluster.Name)
		}
		before := latest.DeepCopy()
		latest.Status.Lifetime = cmp.Or(latest.Status.Lifetime, &v1alpha1.Lifetime{Since: metav1.Now()})
		latest.Status.Lifetime.ExtendedSeconds += int64(by / time.Second)
		return a.api.Status().Patch(ctx, latest, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if err != nil {
		return err
	} else if latest.ExpiresAt().IsZero() {
		return a.Print(fmt.Sprintf("%s has %s more, and its clock does not run now\n", view.KeyOf(cluster), by))
	}
	return a.Print(fmt.Sprintf("%s expires at %s\n", view.KeyOf(cluster), latest.ExpiresAt().UTC().Format(time.DateTime+" MST")))
}

// noteLifetimes says what a ttl rests on, where that is this machine.
func (a *app) noteLifetimes(objects ...v1alpha1.Object) {
	for _, obj := range objects {
		if cluster, ok := obj.(*v1alpha1.Cluster); ok && cluster.Spec.TTL != nil && a.embedded() {
			a.Sayf("Note: a ttl acts only while this machine is on and its plane runs. After a reboot, any slipway command starts that.")
			return
		}
	}
}
