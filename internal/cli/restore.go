package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/store"
)

func (a *app) restoreCommand() *cobra.Command {
	var cluster string
	var from storeFlags
	command := console.Command("restore (FILE | --store URL --key-file FILE)", "Put the clusters of a backup or a store in the plane, paused", 0, 1, func(ctx context.Context, args []string) (err error) {
		var bundles []*move.Bundle
		switch {
		case (len(args) == 1) == (from.URL != ""):
			return console.BadInputf("name either a backup's file, or a store with --store and --key-file")
		case len(args) == 1:
			bundles, err = a.readBackup(ctx, args[0])
		default:
			bundles, err = a.readStore(ctx, &from, cluster)
		}
		if err != nil {
			return err
		}
		return a.restoreBackup(ctx, cmp.Or(from.URL, strings.Join(args, "")), bundles, cluster)
	})
	command.Flags().StringVar(&cluster, "cluster", "", "only this cluster; -n chooses a namespace of the backup")
	from.addStoreFlags(command.Flags(), "file with the store's age identity")
	return command
}

func (a *app) readBackup(ctx context.Context, path string) ([]*move.Bundle, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, console.BadInput(err)
	}
	bundles, err := move.Decode(text, func() (string, error) { return a.passphrase(ctx, false) })
	if err != nil {
		return nil, console.BadInputf("%s: %w", path, err)
	}
	return bundles, nil
}

func (a *app) readStore(ctx context.Context, from *storeFlags, cluster string) (bundles []*move.Bundle, _ error) {
	opened, _, err := from.open(nil)
	if err != nil {
		return nil, err
	}
	latest, err := opened.Latest(ctx, func(of store.Subject) bool {
		return cmp.Or(a.namespaceFlag, of.Namespace) == of.Namespace && cmp.Or(cluster, of.Name) == of.Name
	})
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", from.URL, err)
	} else if latest == nil {
		return nil, console.BadInputf("%s has no such cluster, or only deleted ones. Give the URL that the clusters have in spec.backup.store", from.URL)
	}
	for _, snapshot := range latest {
		var some []*move.Bundle
		text, err := opened.Backup(ctx, snapshot)
		if err == nil {
			some, err = move.Decode(text, func() (string, error) { return "", errors.New("it is damaged") })
		}
		if err != nil {
			return nil, console.BadInputf("%s of cluster %s/%s: %w\nNothing was restored. To leave that cluster out, name the others with --cluster",
				snapshot.Name, snapshot.Cluster.Namespace, snapshot.Cluster.Name, err)
		}
		a.Sayf("The backup of cluster %s is %s old.", snapshot.Cluster.Name, view.Elapsed(time.Now(), snapshot.TakenAt.Time))
		bundles = append(bundles, some...)
	}
	return bundles, nil
}

func (a *app) restoreBackup(ctx context.Context, path string, bundles []*move.Bundle, cluster string) error {
	bundles = slices.DeleteFunc(bundles, func(b *move.Bundle) bool {
		return a.namespaceFlag != "" && b.Namespace() != a.namespaceFlag || cluster != "" && (b.Cluster == nil || b.Cluster.Name != cluster)
	})
	if len(bundles) == 0 {
		return console.BadInputf("%s has no such cluster or namespace. A restore keeps the names that the backup has", path)
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	to, err := a.open(ctx)
	if err == nil {
		err = to.AwaitControllers(ctx, false)
	}
	if err != nil {
		return err
	}
	present := map[*move.Bundle]bool{}
	for _, b := range bundles {
		if present[b], err = move.CheckRestore(ctx, to, b); err == nil && !present[b] && b.Cluster != nil {
			err = a.checkSelfIsDown(ctx, b.Cluster)
		}
		if err != nil {
			return fmt.Errorf("%w\nNothing was restored", err)
		}
	}
	for _, b := range bundles {
		if present[b] {
			fmt.Fprintln(a.Stdout, bundleName(b), "is there already, and is left as it is")
		} else if err := a.restoreBundle(ctx, to, b); err != nil {
			return fmt.Errorf("%w\nThe same command finishes the restore", err)
		}
	}
	return nil
}

// checkSelfIsDown refuses to give a second holder to a cluster that is seen to manage itself.
func (a *app) checkSelfIsDown(ctx context.Context, cluster *v1alpha1.Cluster) error {
	p := a.pointer(client.ObjectKeyFromObject(cluster))
	if !p.IsFor(cluster) {
		return nil
	}
	if _, inside, err := a.through(ctx, p.Kubeconfig(), ""); err == nil {
		if found, _ := inside.Cluster(ctx, p.ObjectKey); inside.Holds(found) {
			return fmt.Errorf("cluster %s is up, and manages itself. To manage it from here: slipway move %[1]s%s --to embedded", cluster.Name, lifecycle.NamespaceFlag(cluster))
		}
	}
	return nil
}

func (a *app) restoreBundle(ctx context.Context, to move.Plane, b *move.Bundle) error {
	if err := move.Restore(ctx, to, b, pauseOwner); err != nil {
		return err
	}
	if b.Cluster == nil {
		return a.Print(bundleName(b) + " restored\n")
	}
	fmt.Fprintln(a.Stdout, bundleName(b), "restored, and paused")
	if b.Cluster.DeletionTimestamp != nil {
		a.Sayf("It was being deleted, and that goes on once it is resumed.")
	}
	a.Sayf("To take the running cluster over from any other plane: slipway resume cluster %[1]s%[2]s\nTo drop this copy, and delete nothing: slipway release cluster %[1]s%[2]s",
		b.Cluster.Name, lifecycle.NamespaceFlag(b.Cluster))
	return nil
}
