// Package controlplane runs a cluster's API servers and stacked etcd. It
// changes one member at a time, and takes no step that could lose the quorum.
package controlplane

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

type scope = lifecycle.Scope[*v1alpha1.ControlPlane]

// New returns the ControlPlane controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.ControlPlane] {
	return &lifecycle.Reconciler[*v1alpha1.ControlPlane]{
		Env: env, Build: build, Teardown: teardown,
		Role: lifecycle.MemberRole[*v1alpha1.ControlPlane]{},
		Status: lifecycle.StatusWriter[*v1alpha1.ControlPlane]{
			ClearCounts: func(controlPlane *v1alpha1.ControlPlane) {
				controlPlane.Status.ReplicaCounts = v1alpha1.ReplicaCounts{}
			},
		},
	}
}

// work is one reconcile of a control plane whose cluster is alive.
type work struct {
	*scope
	situation
	cluster *v1alpha1.Cluster
	api     workload.Cluster
}

func build(ctx context.Context, s *scope) error {
	w := &work{scope: s}
	if err := w.observe(ctx, family.Cached); err != nil {
		return err
	}
	if err := w.dropAbandonedUpload(ctx); err != nil {
		return err
	}
	if w.atRest() {
		return nil
	}
	// The calls below can take many seconds, in which it must not pass for ready with a machine short.
	if wait, short := errors.AsType[*lifecycle.Wait](family.AwaitMachines(w.machines, w.wanted)); short && v1alpha1.IsReady(s.Object) {
		if err := s.SaveWait(ctx, wait); err != nil {
			return err
		}
	}
	// Every step from here on is hard to undo, so none is decided on a cache.
	if err := family.Admit(ctx, s, w.cluster); err != nil {
		return err
	}
	if err := w.observe(ctx, family.Live); err != nil {
		return err
	}
	if err := w.answerRestore(ctx); err != nil {
		return err
	}
	if snapshot := s.Object.Status.Restoring; snapshot != "" {
		return w.restore(ctx, snapshot)
	}
	if !w.cluster.Initialized() {
		if err := w.initialize(ctx); err != nil {
			return err
		}
	}
	return w.operate(ctx)
}

// observe reads the cluster and the machines, and brings the status and the machines' settings up to date.
func (w *work) observe(ctx context.Context, from family.Freshness) (err error) {
	controlPlane := w.Object
	if w.cluster, err = family.FindCluster(ctx, w.Env, from, controlPlane); err != nil {
		return err
	}
	if w.cluster == nil {
		return lifecycle.Waitf(v1alpha1.ClusterNotFoundReason, "namespace %s has no cluster %s", controlPlane.Namespace, controlPlane.Name).
			WithFix("create that cluster: a ControlPlane has its cluster's name.")
	}
	if w.cluster.Status.ControlPlaneEndpoint.Host == "" || controlPlane.Spec.Version == "" {
		return lifecycle.Waitf(v1alpha1.ClusterNotReadyReason, "the cluster's own resources come first")
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, w.Env, from, controlPlane)
	if err != nil {
		return err
	}
	w.situation = situation{wanted: int(ptr.Deref(controlPlane.Spec.Replicas, 1)), hash: templateHash(controlPlane), now: w.Clock.Now()}
	for _, machine := range machines {
		if !family.BelongsTo(machine, w.cluster) {
			continue
		}
		if machine.IsControlPlane() {
			w.machines = append(w.machines, machine)
			err = cmp.Or(err, family.Adopt(ctx, w.Env, controlPlane, machine))
		} else if machine.Status.NodeRef != nil {
			w.workers = append(w.workers, machine)
		}
	}

	status := &controlPlane.Status
	status.ReplicaCounts = family.Count(w.machines, w.upToDate)
	status.Selector = labels.Set{v1alpha1.ClusterNameLabel: w.cluster.Name, v1alpha1.ControlPlaneLabel: ""}.String()
	if joined := w.joined(); joined != nil {
		status.Version = slices.MinFunc(joined, byVersion).Spec.Version
		status.AddonsVersion = cmp.Or(status.AddonsVersion, status.Version) // kubeadm init installed them.
	}
	return cmp.Or(err, family.SyncInPlace(ctx, w.Env, w.machines, template(controlPlane)))
}

func byVersion(a, b *v1alpha1.Machine) int { return a.Spec.Version.Compare(b.Spec.Version) }

// atRest is true if the last reconcile found nothing to do, and nothing has changed since.
func (w *work) atRest() bool {
	status := &w.Object.Status
	// A delete that a rollback has undone may have cost a machine its etcd member. Only the cordon tells of that.
	suspect := func(machine *v1alpha1.Machine) bool {
		node := w.WatchedNode(w.cluster, machine)
		return family.Unhealthy(machine) || node != nil && node.Spec.Unschedulable
	}
	return v1alpha1.IsReady(w.Object) && w.cluster.Initialized() && !lifecycle.APIDown(w.cluster) && !w.restoreAskedFor() && len(w.machines) == w.wanted &&
		int(status.ReadyReplicas) == w.wanted && int(status.UpToDateReplicas) == w.wanted && !slices.ContainsFunc(w.machines, suspect)
}

// Template returns that of a control plane's up-to-date machines.
func Template(controlPlane *v1alpha1.ControlPlane) *v1alpha1.MachineTemplate {
	current := template(controlPlane)
	current.Metadata.Labels[v1alpha1.TemplateHashLabel] = templateHash(controlPlane)
	return current
}

func template(controlPlane *v1alpha1.ControlPlane) *v1alpha1.MachineTemplate {
	return &v1alpha1.MachineTemplate{
		Metadata: v1alpha1.TemplateMetadata{Labels: map[string]string{v1alpha1.ControlPlaneLabel: ""}},
		Spec:     v1alpha1.MachineSpec{Version: controlPlane.Spec.Version, MachineSettings: controlPlane.Spec.MachineSettings},
	}
}

func templateHash(controlPlane *v1alpha1.ControlPlane) string {
	blueprint := family.BlueprintOf(&template(controlPlane).Spec)
	blueprint.ClusterConfiguration, blueprint.RestartedAt = controlPlane.Spec.ClusterConfiguration, controlPlane.Spec.RestartedAt
	blueprint.Access = controlPlane.Spec.Access
	return blueprint.Hash()
}

// addMachine creates a machine. It spreads over the machines that stay, so that a rollout ends evenly.
func (w *work) addMachine(ctx context.Context, annotations map[string]string, keyring bootstrap.Keyring) error {
	staying := slices.DeleteFunc(slices.Clone(w.machines), func(m *v1alpha1.Machine) bool { return m.DeletionTimestamp != nil || !w.upToDate(m) })
	machine := family.NewMachine(w.Env, w.Object, w.Object.Name+"-cp", Template(w.Object), w.cluster, family.Crowding(staying))
	machine.Annotations = annotations
	lifecycle.SetAnnotation(machine, v1alpha1.KeysAnnotation, family.KeysRevision(keyring.Revision))
	// With its finalizer from the start, even a machine that is deleted at once asks before it goes.
	machine.Finalizers = []string{v1alpha1.Finalizer}
	if err := w.Client.Create(ctx, machine); err != nil {
		return err
	}
	w.Note(w.Object, "AddedMachine", "Added machine %s.", machine.Name)
	return w.joining(machine)
}

func teardown(ctx context.Context, s *scope) error {
	controlPlane := s.Object
	ending, cluster, err := family.Ending(ctx, s.Env, controlPlane)
	if err != nil {
		return err
	}
	if !ending {
		// One that is left of an earlier cluster of the name has no host of this one to destroy.
		machines, err := family.Members[*v1alpha1.Machine](ctx, s.Env, family.Live, controlPlane)
		own := func(machine *v1alpha1.Machine) bool {
			ledger := &machine.Status.Ledger
			return machine.IsControlPlane() && family.BelongsTo(machine, cluster) && (provider.HostAttempted(ledger) || ledger.Unproven)
		}
		if err != nil {
			return err
		} else if !slices.ContainsFunc(machines, own) {
			return family.DeleteAll(ctx, s.Env, controlPlane, v1alpha1.DeletingChildrenReason, func(machine *v1alpha1.Machine) bool {
				return machine.IsControlPlane() && !own(machine)
			})
		}
		return lifecycle.Waitf(v1alpha1.ClusterAliveReason, "its cluster is alive, so the control plane is not destroyed").
			WithFix("slipway delete cluster %s%s", controlPlane.Name, lifecycle.NamespaceFlag(controlPlane))
	}
	if cluster != nil {
		if err := family.Guard(cluster); err != nil {
			return err
		}
	}
	return family.DeleteAll(ctx, s.Env, controlPlane, v1alpha1.DeletingChildrenReason, (*v1alpha1.Machine).IsControlPlane)
}
