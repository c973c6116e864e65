package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/workload"
)

// answerPatience is how long a request waits for a controller that says nothing.
const answerPatience = time.Minute

var errRestoreReplaced = errors.New("this restore was stuck, and another has taken its place")

func (a *app) restore(ctx context.Context, name, path string, yes bool, f waitFlags) error {
	snapshot, err := os.ReadFile(path)
	if err != nil {
		return console.BadInput(err)
	}
	if err := workload.CheckSnapshot(bytes.NewReader(snapshot)); err != nil {
		return console.BadInputf("%s: %w", path, err)
	}
	target, err := a.restoreTarget(ctx, name)
	if err != nil {
		return err
	}
	// The controller decides. To ask its questions here too spares the user a question and an upload.
	if refusal := target.Check(); refusal != nil {
		return restoreRefused(path, refusal.Wait)
	}
	gzipped := bootstrap.Compress(snapshot)
	if refusal := target.CheckSnapshot(gzipped); refusal != nil {
		return restoreRefused(path, refusal.Wait)
	}
	// With the quorum lost, there is nothing left to lose.
	waiting := target.ControlPlane.Status.Waiting
	question := fmt.Sprintf("Replace the control plane of cluster %s, and lose all that was written since the snapshot?", name)
	if err := a.confirm(ctx, yes || waiting != nil && waiting.Reason == v1alpha1.QuorumLostReason, question); err != nil {
		return err
	}

	request := restoreRequest{api: a.api, RestoreTarget: target, path: path}
	if err := request.send(ctx, gzipped, f.timeout); err != nil {
		return err
	}
	a.noteSimulated(target.Cluster)
	if err := a.Print(fmt.Sprintln(view.KeyOf(target.Cluster), "is being restored from", path)); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = a.await(ctx, f, restored(target.ControlPlane, request.snapshot, func() { stop(errRestoreReplaced) }), ready(target.Cluster))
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
	pki, err := secrets.LoadPKI(ctx, a.api, cluster)
	if err != nil || controlPlanes == nil {
		return target, cmp.Or(err, fmt.Errorf("cluster %s has no control plane yet", name))
	}
	chosen, err := a.providers().Get(cluster.Spec.Provider.Name())
	if err != nil {
		return target, err
	}
	return controlplane.RestoreTarget{
		Cluster: cluster, ControlPlane: controlPlanes[0], CACert: pki[bootstrap.ClusterCA].Cert, MaxSnapshot: chosen.ClusterInfo(cluster).MaxSnapshot,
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

// restoreRequest asks a control plane's controller for a restore.
type restoreRequest struct {
	controlplane.RestoreTarget
	api  client.Client
	path string
	// snapshot is the name that it is stored under.
	snapshot string
}

// send returns nil once the controller has accepted the request. Otherwise it leaves neither the request nor the snapshot behind.
func (r *restoreRequest) send(ctx context.Context, gzipped []byte, timeout time.Duration) error {
	_, err := edit(ctx, r.api, r.ControlPlane, func(c *v1alpha1.ControlPlane) {
		lifecycle.SetAnnotation(c, v1alpha1.SnapshotUploadAnnotation, time.Now().UTC().Format(time.RFC3339))
	})
	if err != nil {
		return err
	}
	r.snapshot, err = secrets.StoreSnapshot(ctx, r.api, r.Cluster, strings.ToLower(rand.Text()[:8]), gzipped)
	if err != nil {
		err = fmt.Errorf("storing %s in the management plane: %w", r.path, err)
	} else if err = r.place(ctx); err == nil {
		err = r.awaitAnswer(ctx, timeout)
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerPatience)
	defer cancel()
	controlPlane, withdrawErr := edit(ctx, r.api, r.ControlPlane, func(c *v1alpha1.ControlPlane) {
		if r.unanswered(c) {
			lifecycle.SetAnnotation(c, v1alpha1.RestoreAnnotation, c.Status.Restoring)
		}
	})
	if withdrawErr != nil {
		return errors.Join(err, fmt.Errorf("the restore may yet begin: %w", withdrawErr))
	}
	if accepted, listErr := r.accepted(ctx, controlPlane); accepted || listErr != nil {
		return listErr
	}
	if refused := controlPlane.Status.RefusedRestore; refused != nil && refused.Snapshot == r.snapshot {
		err = restoreRefused(r.path, v1alpha1.Wait{Reason: refused.Reason, Message: refused.Message, Fix: refused.Fix})
	}
	err = cmp.Or(err, fmt.Errorf("%s is not restored: someone withdrew or replaced the request", r.path))
	return errors.Join(err, secrets.DropSnapshot(ctx, r.api, r.api, r.Cluster, r.snapshot))
}

// place makes the request, unless another waits for its answer.
func (r *restoreRequest) place(ctx context.Context) error {
	placed, err := edit(ctx, r.api, r.ControlPlane, func(c *v1alpha1.ControlPlane) {
		if other := c.Annotations[v1alpha1.RestoreAnnotation]; other == "" || other == c.Status.Restoring {
			lifecycle.SetAnnotation(c, v1alpha1.RestoreAnnotation, r.snapshot)
		}
	})
	if err == nil && placed.Annotations[v1alpha1.RestoreAnnotation] != r.snapshot {
		return restoreRefused(r.path, controlplane.RestoreUnderWay(r.Cluster).Wait)
	}
	return err
}

func (r *restoreRequest) unanswered(controlPlane *v1alpha1.ControlPlane) bool {
	return controlPlane.Annotations[v1alpha1.RestoreAnnotation] == r.snapshot && controlPlane.Status.Restoring != r.snapshot
}

// awaitAnswer waits beyond answerPatience only for a controller that is getting ready, as by building a node image.
func (r *restoreRequest) awaitAnswer(ctx context.Context, timeout time.Duration) error {
	began := time.Now()
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var controlPlane v1alpha1.ControlPlane
		if err := r.api.Get(ctx, client.ObjectKeyFromObject(r.ControlPlane), &controlPlane); err != nil || !r.unanswered(&controlPlane) {
			return true, err
		}
		switch waiting, waited := controlPlane.Status.Waiting, time.Since(began); {
		case waited < answerPatience:
			return false, nil
		case waiting == nil || waiting.Since.Time.Before(began.Add(-time.Second)):
			return false, errors.New("no controller took the request up: see slipway plane status")
		case waiting.Fix != "" || timeout > 0 && waited > timeout:
			return false, errors.New(waiting.Message)
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("%s is not restored, and nothing was changed: %w", r.path, err)
	}
	return nil
}

// accepted reports whether the restore is under way, or already through.
func (r *restoreRequest) accepted(ctx context.Context, controlPlane *v1alpha1.ControlPlane) (bool, error) {
	if controlPlane.Status.Restoring == r.snapshot {
		return true, nil
	}
	var machines v1alpha1.MachineList
	err := r.api.List(ctx, &machines, client.InNamespace(controlPlane.Namespace), client.HasLabels{v1alpha1.ControlPlaneLabel})
	return slices.ContainsFunc(machines.Items, func(m v1alpha1.Machine) bool { return m.Annotations[v1alpha1.RestoreAnnotation] == r.snapshot }), err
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
