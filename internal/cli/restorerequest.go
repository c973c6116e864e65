package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/snapshots"
)

// answerPatience is how long a request waits for a controller that says nothing.
const answerPatience = time.Minute

// restoreRequest asks a control plane's controller for a restore.
type restoreRequest struct {
	controlplane.RestoreTarget
	api     client.Client
	sources snapshots.Sources
	path    string
	// snapshot is the name that it is stored under.
	snapshot string
}

// send returns nil once the controller has accepted the request. Otherwise it leaves neither the request nor the snapshot behind.
func (r *restoreRequest) send(ctx context.Context, offer func(request string) (string, error), timeout time.Duration) error {
	_, err := edit(ctx, r.api, r.ControlPlane, func(c *v1alpha1.ControlPlane) {
		lifecycle.SetAnnotation(c, v1alpha1.SnapshotUploadAnnotation, time.Now().UTC().Format(time.RFC3339))
	})
	if err != nil {
		return err
	}
	r.snapshot, err = offer(strings.ToLower(rand.Text()[:8]))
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
	return errors.Join(err, r.sources.Drop(ctx, r.Cluster, r.snapshot))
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
		case waited < answerPatience || waiting != nil && waiting.Reason == v1alpha1.CheckingSnapshotReason && (timeout == 0 || waited < timeout):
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
