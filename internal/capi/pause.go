package capi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/controller/lifecycle"
)

const (
	// claimAnnotation has a claim as JSON, on Cluster API's Cluster.
	claimAnnotation = "slipway.dev/adopted-by"
	// pausedAnnotation stops a controller whatever the Cluster says. With the value pausedBySlipway, an undo takes it off.
	pausedAnnotation = clusterAPIGroup + "/paused"
	pausedBySlipway  = "slipway"
)

// State is how far an adoption has come.
type State string

// The states of an adoption.
const (
	Adopting  State = "adopting"
	Adopted   State = "adopted"
	Returning State = "returning"
)

type claim struct {
	// By names a plane, and the cluster's name there.
	By        string `json:"by"`
	State     State  `json:"state"`
	WasPaused bool   `json:"wasPaused,omitempty"`
}

func claimOn(cluster *liveObject) (c claim) {
	_ = json.Unmarshal([]byte(cluster.GetAnnotations()[claimAnnotation]), &c) // With none, it is unclaimed.
	return c
}

func (c claim) putOn(cluster *liveObject) {
	text, _ := json.Marshal(c) // It has only plain values.
	lifecycle.SetAnnotation(cluster, claimAnnotation, string(text))
}

func (c claim) admits(by string) error {
	plane, name, _ := strings.Cut(c.By, "/")
	switch {
	case c.State == Returning:
		return errors.New("the cluster is being handed back to Cluster API: run this with --undo to finish that")
	case c.State == Adopted:
		return fmt.Errorf("plane %s has adopted the cluster already, as %s. If it has since been deleted, remove Cluster API's objects with --finish", plane, name)
	case c.By != "" && c.By != by:
		return fmt.Errorf("plane %s has begun to adopt the cluster, as %s: finish or undo that there. If that plane is gone, remove the Cluster's annotation %s", plane, name, claimAnnotation)
	}
	return nil
}

func (l *Live) claim(ctx context.Context) (claim, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return claim{}, err
	}
	return claimOn(cluster), nil
}

// CheckClaim refuses a cluster that another adoption has.
func (l *Live) CheckClaim(ctx context.Context, by string) error {
	c, err := l.claim(ctx)
	return cmp.Or(err, c.admits(by))
}

// CheckAdopted refuses a cluster whose adoption has not gone through.
func (l *Live) CheckAdopted(ctx context.Context) error {
	c, err := l.claim(ctx)
	if err == nil && c.State != Adopted {
		err = fmt.Errorf("cluster %s has not been adopted, so nothing else would look after it: run this without --finish first", l.Cluster)
	}
	return err
}

// CheckResume is for a plane that does not have the cluster. It refuses one that another may have, or that may be gone.
func (l *Live) CheckResume(ctx context.Context, by string) error {
	switch c, err := l.claim(ctx); {
	case err != nil || c.State == Returning || c.State == Adopting && c.By == by:
		return err
	case c.State == "":
		return fmt.Errorf("cluster %s is Cluster API's, so there is nothing to undo", l.Cluster)
	default:
		return fmt.Errorf("this plane does not have the cluster, and %w", c.admits(by))
	}
}

// change stores an edit of the latest version of an object.
func (l *Live) change(ctx context.Context, obj *liveObject, edit func(*liveObject) error) error {
	err := retry.RetryOnConflict(wait.Backoff{Steps: 20, Duration: 20 * time.Millisecond, Factor: 1.2}, func() error {
		if err := l.API.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		before := obj.DeepCopy()
		if err := edit(obj); err != nil || lifecycle.Same(before, obj) {
			return err
		}
		return l.API.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing Cluster API's %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return nil
}

func annotatePause(obj *liveObject) error {
	if _, paused := obj.GetAnnotations()[pausedAnnotation]; !paused {
		lifecycle.SetAnnotation(obj, pausedAnnotation, pausedBySlipway)
	}
	return nil
}

func endPause(obj *liveObject) error {
	if obj.GetAnnotations()[pausedAnnotation] == pausedBySlipway {
		lifecycle.SetAnnotation(obj, pausedAnnotation, "")
	}
	return nil
}

// Pause claims the Cluster and stops its controllers. Each object is annotated too, since GitOps may put spec.paused back.
func (l *Live) Pause(ctx context.Context, by string) error {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return err
	}
	err = l.change(ctx, cluster, func(cluster *liveObject) error {
		c := claimOn(cluster)
		if err := c.admits(by); err != nil {
			return err
		}
		if c.By == "" {
			wasPaused, _, _ := unstructured.NestedBool(cluster.Object, "spec", "paused")
			claim{By: by, State: Adopting, WasPaused: wasPaused}.putOn(cluster)
		}
		return errors.Join(annotatePause(cluster), unstructured.SetNestedField(cluster.Object, true, "spec", "paused"))
	})
	if err != nil {
		return err
	}
	return l.changeMembers(ctx, annotatePause)
}

// isPattern is true of a template, which stands for nothing in the cloud. Its controller, if it has one, does not follow the Cluster's pause.
func isPattern(obj *liveObject) bool { return strings.HasSuffix(obj.GetKind(), "Template") }

func (l *Live) changeMembers(ctx context.Context, edit func(*liveObject) error) error {
	family, _, err := l.objects(ctx)
	if err != nil {
		return err
	}
	for _, obj := range family[1:] {
		if isPattern(obj) {
			continue
		}
		if err := l.change(ctx, obj, edit); err != nil {
			return err
		}
	}
	return nil
}

// AwaitPaused returns once each controller that reports a pause has, which it does between two reconciles.
func (l *Live) AwaitPaused(ctx context.Context) error {
	var busy []string
	err := wait.PollUntilContextTimeout(ctx, time.Second/2, l.Patience, true, func(context.Context) (bool, error) {
		family, _, err := l.objects(ctx)
		busy = nil
		for _, obj := range family {
			if !isPattern(obj) && condition(obj, "Paused") == string(metav1.ConditionFalse) {
				busy = append(busy, obj.GetKind()+" "+obj.GetName())
			}
		}
		return busy == nil, err
	})
	if busy != nil && ctx.Err() == nil {
		return fmt.Errorf("after %s, Cluster API has not confirmed the pause of %s", l.Patience, lifecycle.Listing(busy))
	}
	if err != nil {
		return err
	}
	return l.changeMembers(ctx, annotatePause) // Their last reconciles may have made more.
}

// SetState records how far the adoption has come.
func (l *Live) SetState(ctx context.Context, state State) error {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return err
	}
	return l.change(ctx, cluster, func(cluster *liveObject) error {
		c := claimOn(cluster)
		c.State = state
		c.putOn(cluster)
		return nil
	})
}

// Resume gives the Cluster back to its controllers. The claim goes last.
func (l *Live) Resume(ctx context.Context) error {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return err
	}
	if err := l.changeMembers(ctx, endPause); err != nil {
		return err
	}
	return l.change(ctx, cluster, func(cluster *liveObject) error {
		if !claimOn(cluster).WasPaused {
			unstructured.RemoveNestedField(cluster.Object, "spec", "paused")
		}
		lifecycle.SetAnnotation(cluster, claimAnnotation, "")
		return endPause(cluster)
	})
}

// holdsAddress is true of a claim on a pool of addresses, and of its answer. The pool's controller heeds no pause.
func holdsAddress(obj *liveObject) bool {
	return obj.GroupVersionKind().Group == "ipam."+clusterAPIGroup
}

// spareAddresses keeps the garbage collector from those that are not going already. Their pool would give them to others, or delete them.
func (l *Live) spareAddresses(ctx context.Context, family []*liveObject) (rest []*liveObject, _ error) {
	for _, obj := range family {
		if !holdsAddress(obj) || obj.GetDeletionTimestamp() != nil {
			rest = append(rest, obj)
			continue
		}
		err := l.change(ctx, obj, func(obj *liveObject) error {
			obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
				return slices.ContainsFunc(family, func(member *liveObject) bool { return member.GetUID() == owner.UID && !holdsAddress(member) })
			}))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return rest, nil
}

// Remove deletes the Cluster's family with no teardown. Each is paused when it is deleted, and loses its
// finalizers only then, so that no controller can put them back. The garbage collector takes their Secrets.
func (l *Live) Remove(ctx context.Context) error {
	family, _, err := l.objects(ctx)
	if err != nil {
		return err
	}
	for _, obj := range family {
		if err := l.change(ctx, obj, annotatePause); err != nil {
			return err
		}
	}
	if family, err = l.spareAddresses(ctx, family); err != nil {
		return err
	}
	for _, obj := range slices.Backward(family) {
		err := l.API.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Cluster API's %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
		err = l.change(ctx, obj, func(obj *liveObject) error {
			obj.SetFinalizers(nil)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// gitOpsMarks has the tool that each label or annotation shows.
var gitOpsMarks = [][2]string{
	{"kustomize.toolkit.fluxcd.io/name", "Flux"}, {"helm.toolkit.fluxcd.io/name", "Flux"},
	{"argocd.argoproj.io/tracking-id", "Argo CD"}, {"argocd.argoproj.io/instance", "Argo CD"}, {"meta.helm.sh/release-name", "Helm"},
	{"app.kubernetes.io/instance", "Argo CD or Helm"}, {"objectset.rio.cattle.io/id", "Fleet"},
}

func gitOpsWarning(cluster *liveObject) string {
	for _, mark := range gitOpsMarks {
		if name := cmp.Or(cluster.GetLabels()[mark[0]], cluster.GetAnnotations()[mark[0]]); name != "" {
			return fmt.Sprintf("%s applies Cluster API's objects (%s=%s). It could end their pause, or make them again once they are removed, "+
				"and two tools would then run the cluster. Suspend it for them now, and take them out of its source, with no prune, before --finish.", mark[1], mark[0], name)
		}
	}
	return ""
}

// GitOpsWarning says which tool would put the Cluster back as it was, or is empty.
func (l *Live) GitOpsWarning(ctx context.Context) (string, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return "", err
	}
	return gitOpsWarning(cluster), nil
}
