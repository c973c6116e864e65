package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/controller/snapshots"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/store"
	"slipway.dev/slipway/internal/validate"
)

// storeFlags name a store, and the key to it.
type storeFlags struct {
	v1alpha1.Store
	keyFile, caFile string
}

func (f *storeFlags) addStoreFlags(flags *pflag.FlagSet, keyUsage string) {
	flags.StringVar(&f.URL, "store", "", "s3://BUCKET/PREFIX, with the keys in "+store.AccessKeyID+" and "+store.SecretAccessKey+"; or a folder")
	flags.StringVar(&f.keyFile, "key-file", "", keyUsage)
	flags.StringVar(&f.Endpoint, "endpoint", "", "URL of an S3 service other than Amazon's")
	flags.StringVar(&f.Region, "region", "", "the bucket's region; by default the service is asked")
	flags.StringVar(&f.caFile, "ca-file", "", "CAs of that endpoint, if they are not the system's")
}

// open returns the store, and the values of a Secret for it. The identity stands in for a key file that is yet to be written.
func (f *storeFlags) open(identity []byte) (_ *store.Store, values map[string][]byte, err error) {
	if f.URL == "" || f.keyFile == "" {
		return nil, nil, console.BadInputf("name the store with --store, and the file of its key with --key-file")
	}
	values = map[string][]byte{store.IdentityKey: identity}
	if identity == nil {
		values[store.IdentityKey], err = os.ReadFile(f.keyFile)
	}
	if f.caFile != "" && err == nil {
		values[store.AuthorityKey], err = os.ReadFile(f.caFile)
	}
	switch path := strings.TrimPrefix(f.URL, store.FolderScheme); {
	case err != nil:
	case strings.HasPrefix(f.URL, "s3://"):
		for _, name := range []string{store.AccessKeyID, store.SecretAccessKey, store.SessionToken} {
			if value := os.Getenv(name); value != "" {
				values[name] = []byte(value)
			}
		}
	case strings.Contains(path, "://"):
		err = fmt.Errorf("--store %s: give s3://BUCKET/PREFIX, or a folder", f.URL)
	default:
		path, err = filepath.Abs(path)
		f.URL = store.FolderScheme + path
	}
	if err != nil {
		return nil, nil, console.BadInput(err)
	}
	opened, err := store.New(store.OpenBucket, f.Store, values)
	if err != nil {
		return nil, nil, console.BadInputf("with --key-file %s and this shell's variables: %w", f.keyFile, err)
	}
	return opened, values, nil
}

type scheduleFlags struct {
	storeFlags
	waitFlags
	cron string
	keep int32
	off  bool
}

func (a *app) scheduleCommand() *cobra.Command {
	var f scheduleFlags
	command := console.Command("schedule NAME (--store URL --key-file FILE | --off)", "Save a cluster to a store from now on: on a schedule, and before each upgrade and rotation", 1, 1,
		func(ctx context.Context, args []string) error { return a.schedule(ctx, args[0], f) })
	command.Example = `  slipway etcd schedule shop --store s3://backups/clusters --key-file ~/keys/backups.key
  slipway etcd schedule shop --cron @daily --keep 14`
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	flags := command.Flags()
	f.addStoreFlags(flags, "file with the age identity that encrypts the snapshots; it is made if it does not exist")
	flags.StringVar(&f.cron, "cron", "", `when, in UTC; the default is "0 * * * *"`)
	flags.Int32Var(&f.keep, "keep", 0, "how many scheduled snapshots stay; the default is 24")
	flags.BoolVar(&f.off, "off", false, "take no more; those in the store stay")
	f.addWaitFlags(flags)
	return command
}

func (a *app) schedule(ctx context.Context, name string, f scheduleFlags) error {
	if f.off && f.URL+f.cron != "" {
		return console.BadInputf("--off goes with no other setting")
	} else if _, mistakes := validate.Backup(&v1alpha1.Backup{Schedule: cmp.Or(f.cron, "@daily"), Store: &f.Store}); mistakes != nil {
		return console.BadInputf("--cron: %s", mistakes[0].Message)
	}
	cluster, node, err := a.cluster(ctx, name)
	if err == nil {
		err = cmp.Or(checkAlive(node), elsewhere(node))
	}
	if err != nil {
		return err
	}
	f.SecretName = secrets.StoreName(cluster)
	newStore := !f.off && (f.URL+f.keyFile+f.Endpoint+f.Region+f.caFile != "" || cluster.Store() == nil)
	change := func(c *v1alpha1.Cluster) {
		backup := ptr.Deref(c.Spec.Backup, v1alpha1.Backup{})
		if backup.Schedule, backup.Keep = cmp.Or(f.cron, backup.Schedule), cmp.Or(f.keep, backup.Keep); newStore {
			backup.Store = &f.Store
		}
		if c.Spec.Backup = &backup; f.off {
			c.Spec.Backup = nil
		}
	}
	if newStore {
		if err := a.setUpStore(ctx, cluster, &f.storeFlags, change); err != nil {
			return err
		}
	}
	if cluster, err = edit(ctx, a.api, cluster, change); err != nil {
		return err
	} else if f.off {
		return a.Print(fmt.Sprintln(node.Key(), "is no longer backed up"))
	}
	a.noteSimulated(cluster)
	fmt.Fprintf(a.Stdout, "%s is saved to %s at %q, and %d are kept\n", node.Key(), store.Location(cluster), cluster.Spec.Backup.Schedule, cluster.Spec.Backup.Keep)
	if a.embedded() {
		a.Sayf("Note: snapshots are taken only while this machine is on and its plane runs. After a reboot, any slipway command starts that.")
	}
	return a.await(ctx, f.waitFlags, goal{of: cluster, reached: func(node *view.Node) string {
		if now, _ := node.Object.(*v1alpha1.Cluster); now.Status.Backup.Location == store.Location(cluster) && now.Status.Backup.LastGoodAt != nil {
			return "has a good snapshot"
		}
		return pausedOutcome(node)
	}})
}

// setUpStore tries the store and the change, and only then writes the key's file and the Secret.
func (a *app) setUpStore(ctx context.Context, cluster *v1alpha1.Cluster, f *storeFlags, change func(*v1alpha1.Cluster)) error {
	var fresh []byte
	if _, err := os.Stat(f.keyFile); errors.Is(err, fs.ErrNotExist) {
		identity, err := age.GenerateX25519Identity()
		if err != nil {
			return err
		}
		fresh = fmt.Appendf(nil, "# public key: %s\n%s\n", identity.Recipient(), identity)
	}
	opened, values, err := f.open(fresh)
	if err != nil {
		return err
	}
	if strings.HasPrefix(f.URL+"/", store.FolderScheme+a.Folders.State+"/") {
		return console.BadInputf("--store: a folder in %s would be lost with the plane: choose another", a.Folders.State)
	} else if cluster.Status.Ledger.Owner == "" {
		return fmt.Errorf("cluster %s has not been taken up yet. To see why: slipway why cluster %[1]s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	if _, err := edit(ctx, a.api, cluster, change, client.DryRunAll); err != nil {
		return console.BadInput(err)
	}
	if err := a.checkKey(ctx, opened, cluster, f); err != nil {
		return err
	}
	secret, err := secrets.Get(ctx, a.api, cluster, f.SecretName)
	if err != nil {
		return err
	} else if secret != nil && !secrets.MadeFor(secret, cluster) {
		return fmt.Errorf("the Secret %s exists, and Slipway never overwrites a Secret that it did not make: name it in spec.backup.store.secretName, or delete it", secret.Name)
	}
	if fresh != nil {
		if err := renameio.WriteFile(f.keyFile, fresh, 0o600, renameio.WithTempDir(filepath.Dir(f.keyFile))); err != nil {
			return console.BadInputf("%s cannot be written: %w", f.keyFile, cmp.Or(errors.Unwrap(err), err))
		}
		a.Sayf("A new key is in %s. Keep a copy away from this machine: without it, no snapshot can be read.", f.keyFile)
	}
	if values[store.SessionToken] != nil {
		a.Sayf("Warning: %s is set, so these keys will end, and the backups with them. Use keys that last.", store.SessionToken)
	}
	if secret == nil {
		return a.api.Create(ctx, secrets.New(cluster, f.SecretName, values))
	}
	// The earlier snapshots need the earlier key.
	if earlier := secret.Data[store.IdentityKey]; !bytes.Contains(values[store.IdentityKey], earlier) {
		if !bytes.HasPrefix(earlier, values[store.IdentityKey]) {
			earlier = slices.Concat(values[store.IdentityKey], []byte("\n"), earlier)
		}
		values[store.IdentityKey] = earlier
	}
	secret.Data = values
	return a.api.Update(ctx, secret)
}

// checkKey refuses one that cannot read the cluster's own snapshots. If there are none, it tries another cluster's.
func (a *app) checkKey(ctx context.Context, opened *store.Store, cluster *v1alpha1.Cluster, f *storeFlags) error {
	latest, err := opened.Latest(ctx, func(store.Subject) bool { return true })
	if err != nil {
		return fmt.Errorf("%s cannot be used, so nothing was changed: %w", f.URL, err)
	} else if len(latest) == 0 {
		return nil
	}
	own := slices.IndexFunc(latest, func(snapshot store.Snapshot) bool { return snapshot.Cluster == store.SubjectOf(cluster) })
	tried := latest[max(own, 0)]
	switch _, err := opened.Backup(ctx, tried); {
	case !errors.Is(err, store.ErrOtherKey):
	case own >= 0:
		return console.BadInputf("--key-file %s: the snapshots of cluster %s in that store have another key: give its file, or for a new key another --store", f.keyFile, cluster.Name)
	default:
		a.Sayf("Warning: the snapshots of cluster %s in that store have another key than %s, so slipway restore will need each key, with --cluster.", tried.Cluster.Name, f.keyFile)
	}
	return nil
}

func (a *app) snapshots() snapshots.Sources {
	sources := snapshots.Sources{Live: a.api, Client: a.api, Buckets: store.OpenBucket}
	if a.embedded() {
		sources.Spool = a.plane().SpoolPath()
	}
	return sources
}

func checkHasStore(cluster *v1alpha1.Cluster) error {
	if cluster.Store() == nil {
		return console.BadInputf("cluster %s has no store: name a file, or give it one with slipway etcd schedule %[1]s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	return nil
}

func (a *app) snapshotToStore(ctx context.Context, name string, f waitFlags) error {
	cluster, node, err := a.cluster(ctx, name)
	if err == nil {
		err = cmp.Or(checkAlive(node), elsewhere(node), checkHasStore(cluster))
	}
	if err != nil {
		return err
	}
	task := &v1alpha1.EtcdSnapshot{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, GenerateName: name + "-manual-"}, Spec: v1alpha1.EtcdSnapshotSpec{Cluster: name}}
	if err := a.api.Create(ctx, task); err != nil {
		return err
	}
	a.noteSimulated(cluster)
	if err := a.await(ctx, f, ready(task)); err != nil {
		return err
	}
	if err := a.api.Get(ctx, client.ObjectKeyFromObject(task), task); err != nil {
		return err
	} else if task.Status.Snapshot == "" {
		return a.Print(fmt.Sprintln(view.KeyOf(task), "created"))
	}
	return a.Print(fmt.Sprintf("%s saved to its store as %s (%d KiB)\n", node.Key(), task.Status.Snapshot, (task.Status.Bytes+1023)>>10))
}

// storedSnapshots asks the store itself, the newest first.
func (a *app) storedSnapshots(ctx context.Context, cluster *v1alpha1.Cluster) ([]store.Snapshot, error) {
	if err := checkHasStore(cluster); err != nil {
		return nil, err
	}
	opened, err := a.snapshots().Store(ctx, cluster)
	if err != nil {
		return nil, err
	}
	all, err := opened.List(ctx, store.SubjectOf(cluster))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", cluster.Store().URL, err)
	}
	return all, nil
}

func (a *app) listSnapshotsCommand() *cobra.Command {
	var output string
	command := console.Command("list NAME", "List the snapshots in a cluster's store, the newest first", 1, 1, func(ctx context.Context, args []string) error {
		if err := console.CheckOutput(output, "json", "yaml"); err != nil {
			return err
		}
		cluster, _, err := a.cluster(ctx, args[0])
		if err != nil {
			return err
		}
		all, err := a.storedSnapshots(ctx, cluster)
		switch {
		case err != nil:
			return err
		case output != "":
			return a.PrintData(output, append([]store.Snapshot{}, all...))
		case all == nil:
			a.Sayf("%s has no snapshot yet.", store.Location(cluster))
			return nil
		}
		rows := [][]string{{"SNAPSHOT", "AGE", "VERSION", "SIZE"}}
		for _, snapshot := range all {
			rows = append(rows, []string{snapshot.Name, view.Elapsed(time.Now(), snapshot.TakenAt.Time), string(snapshot.Kubernetes), fmt.Sprint((snapshot.Bytes+1023)>>10, " KiB")})
		}
		return a.Print(console.Table(rows))
	})
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	command.Flags().StringVarP(&output, "output", "o", "", "json or yaml: an array")
	return command
}
