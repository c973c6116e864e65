package cli

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/controller/snapshots"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/store"
	"slipway.dev/slipway/internal/workload"
)

var errRestoreReplaced = errors.New("this restore was stuck, and another has taken its place")

type etcdRestoreFlags struct {
	waitFlags
	yes       bool
	fromStore string
}

func (a *app) etcdRestoreCommand() *cobra.Command {
	var f etcdRestoreFlags
	command := console.Command("restore NAME (FILE | --from-store SNAPSHOT)", "Replace a cluster's control plane with one that runs from a snapshot", 1, 2, func(ctx context.Context, args []string) error {
		if (len(args) == 2) == (f.fromStore != "") {
			return console.BadInputf("name either a file, or a snapshot with --from-store")
		} else if len(args) == 1 {
			return a.restoreFromStore(ctx, args[0], f)
		}
		return a.restoreFromFile(ctx, args[0], args[1], f)
	})
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	command.Flags().StringVar(&f.fromStore, "from-store", "", "a snapshot in the cluster's store, or latest")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask; needed where there is no terminal, unless the quorum is lost")
	f.addWaitFlags(command.Flags())
	return command
}

// restoreSource is a snapshot as a command has it.
type restoreSource struct {
	// title is for messages.
	title string
	// open returns it gzipped.
	open func() (io.ReadCloser, error)
	// offer puts it where the controllers find it, and returns its name there, even with an error.
	offer func(request string) (string, error)
}

func (a *app) restoreFromStore(ctx context.Context, name string, f etcdRestoreFlags) error {
	target, err := a.restoreTarget(ctx, name)
	if err != nil {
		return err
	}
	all, err := a.storedSnapshots(ctx, target.Cluster)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(snapshot store.Snapshot) bool { return snapshot.Name == f.fromStore || f.fromStore == "latest" })
	if i < 0 {
		return console.BadInputf("%s has no snapshot %s. To list them: slipway etcd list %s%s", store.Location(target.Cluster), f.fromStore, name, lifecycle.NamespaceFlag(target.Cluster))
	}
	chosen := all[i].Name
	a.Sayf("Snapshot %s is %s old.", chosen, view.Elapsed(time.Now(), all[i].TakenAt.Time))
	return a.restore(ctx, target, f, restoreSource{
		title: "snapshot " + chosen,
		open: func() (io.ReadCloser, error) {
			return a.snapshots().Open(ctx, target.Cluster, snapshots.InStore("", chosen))
		},
		offer: func(request string) (string, error) { return snapshots.InStore(request, chosen), nil },
	})
}

func (a *app) restoreFromFile(ctx context.Context, name, path string, f etcdRestoreFlags) error {
	// It is read more than once, which a pipe cannot be.
	gzipped, err := os.CreateTemp("", "slipway-snapshot-")
	if err != nil {
		return err
	}
	defer gzipped.Close()
	if err := cmp.Or(os.Remove(gzipped.Name()), compressSnapshot(gzipped, path)); err != nil {
		return err
	}
	content := func() io.Reader { return io.NewSectionReader(gzipped, 0, math.MaxInt64) }
	target, err := a.restoreTarget(ctx, name)
	if err != nil {
		return err
	}
	return a.restore(ctx, target, f, restoreSource{
		title: path, open: func() (io.ReadCloser, error) { return io.NopCloser(content()), nil },
		offer: func(request string) (string, error) {
			if !a.embedded() && target.Cluster.Store() != nil {
				stored, err := a.upload(ctx, target.Cluster, request, content())
				if err == nil {
					return snapshots.InStore(request, stored), nil
				}
				a.Sayf("Warning: the cluster's store does not take the snapshot, so it goes by way of the plane's Secrets: %v", err)
			}
			return a.snapshots().Put(ctx, target.Cluster, request, content())
		},
	})
}

func compressSnapshot(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return console.BadInput(err)
	}
	defer file.Close()
	compressed := gzip.NewWriter(to)
	if err := workload.CheckSnapshot(io.TeeReader(file, compressed)); err != nil {
		return console.BadInputf("%s: %w", path, err)
	}
	return compressed.Close()
}

func (a *app) upload(ctx context.Context, cluster *v1alpha1.Cluster, request string, gzipped io.Reader) (string, error) {
	opened, err := a.snapshots().Store(ctx, cluster)
	if err != nil {
		return "", err
	}
	snapshot := store.Snapshot{Name: store.NameFor(time.Now(), v1alpha1.ManualTrigger, request), Cluster: store.SubjectOf(cluster), Trigger: v1alpha1.ManualTrigger, TakenAt: metav1.Now()}
	_, err = opened.Save(ctx, snapshot, store.Content{Etcd: func(to io.Writer) error {
		return store.Unzip(io.NopCloser(gzipped), func(content io.Reader) error {
			_, err := io.Copy(to, content)
			return err
		})
	}})
	return snapshot.Name, err
}

func (a *app) restore(ctx context.Context, target controlplane.RestoreTarget, f etcdRestoreFlags, source restoreSource) error {
	name, path := target.Cluster.Name, source.title
	// The controller decides. To ask its questions here too spares the user a question and an upload.
	if refusal := target.Check(); refusal != nil {
		return restoreRefused(path, refusal.Wait)
	}
	if refusal := target.CheckSnapshot(source.open); refusal != nil {
		return restoreRefused(path, refusal.Wait)
	}
	// With the quorum lost, there is nothing left to lose.
	waiting := target.ControlPlane.Status.Waiting
	question := fmt.Sprintf("Replace the control plane of cluster %s, and lose all that was written since the snapshot?", name)
	if err := a.confirm(ctx, f.yes || waiting != nil && waiting.Reason == v1alpha1.QuorumLostReason, question); err != nil {
		return err
	}

	request := restoreRequest{api: a.api, sources: a.snapshots(), RestoreTarget: target, path: path}
	if err := request.send(ctx, source.offer, f.timeout); err != nil {
		return err
	}
	a.noteSimulated(target.Cluster)
	if err := a.Print(fmt.Sprintln(view.KeyOf(target.Cluster), "is being restored from", path)); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := a.await(ctx, f.waitFlags, restored(target.ControlPlane, request.snapshot, func() { stop(errRestoreReplaced) }), ready(target.Cluster))
	if cause := context.Cause(ctx); errors.Is(cause, errRestoreReplaced) {
		return cause
	}
	return err
}

func (a *app) restoreTarget(ctx context.Context, name string) (target controlplane.RestoreTarget, _ error) {
	cluster, node, err := a.cluster(ctx, name)
	if err == nil {
		err = cmp.Or(checkAlive(node), checkHasMachines(node), elsewhere(node))
	}
	if err != nil {
		return target, err
	}
	controlPlanes := view.Below[*v1alpha1.ControlPlane](node)
	keys, err := secrets.LoadKeys(ctx, a.api, cluster)
	if err != nil || controlPlanes == nil {
		return target, cmp.Or(err, fmt.Errorf("cluster %s has no control plane yet", name))
	}
	return controlplane.RestoreTarget{
		Cluster: cluster, ControlPlane: controlPlanes[0], Authorities: keys.Authorities(),
		Machines: slices.DeleteFunc(view.Below[*v1alpha1.Machine](node), func(m *v1alpha1.Machine) bool { return !m.IsControlPlane() }),
	}, nil
}

func restoreRefused(path string, refusal v1alpha1.Wait) error {
	err := fmt.Errorf("%s is not restored, and nothing was changed: %s.\nFix: %s", path, refusal.Message, refusal.Fix)
	if refusal.Reason == v1alpha1.SnapshotDamagedReason || refusal.Reason == v1alpha1.SnapshotOfAnotherClusterReason {
		return console.BadInput(err)
	}
	return err
}

// restored is reached when a machine runs from the snapshot. An annotation changes no generation, so Ready alone could be the old one.
func restored(controlPlane *v1alpha1.ControlPlane, snapshot string, replaced func()) goal {
	return goal{of: controlPlane, reached: func(node *view.Node) string {
		if now, ok := node.Object.(*v1alpha1.ControlPlane); ok && now.Status.Restoring != "" && now.Status.Restoring != snapshot {
			replaced()
		}
		for _, machine := range view.Below[*v1alpha1.Machine](node) {
			if machine.Annotations[v1alpha1.RestoreAnnotation] == snapshot && node.GetAnnotations()[v1alpha1.RestoreAnnotation] == "" && v1alpha1.IsReady(node.Object) {
				return "is restored"
			}
		}
		return ""
	}}
}
