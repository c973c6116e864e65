package controlplane

import (
	"context"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider"
)

// operate takes the next step for a control plane that has run.
func (w *work) operate(ctx context.Context) (err error) {
	if err := w.checkAPI(ctx); err != nil {
		return err
	}
	if w.members, err = w.api.Members(ctx); err != nil {
		return w.ifItLasts(lifecycle.Waitf(v1alpha1.EtcdUnknownReason, "etcd's members cannot be read: %v", err).Poll(2*lifecycle.PollInterval),
			"etcd is reached through the kubelets, so start the kubelet of a control-plane host. If none can be brought back: "+w.restoreCommand())
	}

	switch next, pinned := w.decide(), find(w.machines, w.hasTheEndpoint); {
	case next.wait != nil:
		return next.wait
	case pinned != nil && (next.add || next.consent == pinned || next.remove == pinned):
		return lifecycle.Waitf(v1alpha1.EndpointOnMachineReason, "the cluster's API has the address of Machine %s, so the control plane can neither grow nor be replaced", pinned.Name).
			WithFix("take the change back. Every kubelet has that address, so only a new cluster can have another.")
	case next.consent != nil:
		return w.consent(ctx, next.consent)
	case next.stray != nil:
		w.Warn(w.Object, "RemovingMember", "etcd member %s has no machine, and does not answer.", next.stray)
		if err := w.api.RemoveMember(ctx, w.members, next.stray.ID); err != nil {
			return err
		}
		return lifecycle.Waitf(v1alpha1.EtcdUnhealthyReason, "etcd member %s was removed", next.stray).Poll(lifecycle.PollInterval)
	case next.remove != nil:
		if err := family.Guard(next.remove); err != nil {
			return err
		}
		if family.Unhealthy(next.remove) {
			if err := family.RecordHealing(ctx, w.scope, &w.Object.Status.Healing, next.remove); err != nil {
				return err
			}
		}
		family.NoteFailedDomain(w.Env, w.Object, next.remove)
		w.Note(w.Object, "RemovingMachine", "Removing machine %s: %s.", next.remove.Name, next.because)
		if err := w.Delete(ctx, next.remove); err != nil {
			return err
		}
		return w.leaving(next.remove)
	case next.add:
		return w.join(ctx)
	}
	return w.upgradeAddons(ctx)
}

func (w *work) hasTheEndpoint(machine *v1alpha1.Machine) bool {
	return HasTheEndpoint(w.cluster, machine)
}

// HasTheEndpoint is true of the first host of a cluster that kubeadm made with no balancer.
func HasTheEndpoint(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine) bool {
	host := cluster.Status.ControlPlaneEndpoint.Host
	return machine.Status.Ledger.Adoption != nil && (machine.NodeName() == host || machine.Status.Ledger.Output(provider.HostKey, provider.AddressOutput) == host)
}

func (w *work) checkAPI(ctx context.Context) (err error) {
	if w.api, err = w.Workload(ctx, w.cluster); err == nil {
		err = w.api.Ping(ctx)
	}
	if err != nil {
		return w.unreachable(err)
	}
	return nil
}

func (w *work) consent(ctx context.Context, machine *v1alpha1.Machine) error {
	if err := w.Annotate(ctx, machine, v1alpha1.LeaveAnnotation, v1alpha1.LeaveInOrder); err != nil {
		return err
	}
	return w.leaving(machine)
}

func (w *work) join(ctx context.Context) error {
	spec := &w.Object.Spec
	if wait := w.checkSkew(spec.Version); wait != nil {
		return wait
	}
	if wait := w.checkEtcd(spec.Version, spec.ClusterConfiguration.Etcd.ImageTag); wait != nil {
		return wait
	}
	keyring, _, err := secrets.LoadKeyring(ctx, w.Live, w.cluster)
	if err != nil {
		return err
	}
	shared, err := w.BootstrapCluster(ctx, w.cluster, spec.Version, spec, keyring)
	if err != nil {
		return err
	}
	configuration, err := shared.KubeadmConfiguration()
	if err != nil {
		return err
	}
	if err := w.api.PrepareJoin(ctx, configuration); err != nil {
		return err
	}
	return w.addMachine(ctx, nil, keyring)
}

// upgradeAddons runs once every API server has the new release, since kube-proxy may not be newer than any.
func (w *work) upgradeAddons(ctx context.Context) error {
	controlPlane := w.Object
	if version := controlPlane.Spec.Version; controlPlane.Status.AddonsVersion != version {
		if err := w.api.UpgradeAddons(ctx, version, w.machines[0].NodeName()); err != nil {
			return w.ifItLasts(lifecycle.Waitf(v1alpha1.UpgradingAddonsReason, "kube-proxy and CoreDNS are not upgraded yet: %v", err).Poll(2*lifecycle.PollInterval),
				"correct that in the cluster's namespace kube-system. The upgrade is tried again by itself.")
		}
		controlPlane.Status.AddonsVersion = version
		w.Note(controlPlane, "Upgraded", "The control plane, kube-proxy and CoreDNS are at %s.", version)
	}
	return family.AwaitMachines(w.machines, w.wanted)
}

// unreachable explains an API that does not answer. Nothing is replaced then,
// and above all no empty cluster is started in this one's place.
func (w *work) unreachable(cause error) error {
	if lost := w.cluster.Status.Ledger.Lost(); lost != nil {
		return lifecycle.Waitf(v1alpha1.APIUnreachableReason, "the cluster's API does not answer, since %s %s is lost", lost.Type, lost.Name).
			WithFix("its address is in every certificate, so create a new cluster, and delete this one.")
	}
	restore := w.restoreCommand()
	// A machine whose host is being deleted has left etcd, so it counts neither way.
	joined := slices.DeleteFunc(w.joined(), func(m *v1alpha1.Machine) bool { return !provider.HostMayRun(&m.Status.Ledger) })
	lost := family.Names(joined, family.HostLost)
	if len(w.machines) == 0 || lost != nil && len(joined)-len(lost) <= len(joined)/2 {
		return lifecycle.Waitf(v1alpha1.QuorumLostReason, "etcd has lost its quorum: %d of %d control-plane hosts are left", len(joined)-len(lost), len(joined)).
			WithFix("rebuild the control plane from a snapshot: %s", restore)
	}
	wait := lifecycle.Unreachable(cause)
	last := w.Object.Status.Waiting
	brief := last == nil || last.Reason != wait.Reason || w.Clock.Since(last.Since.Time) < 3*lifecycle.Resync
	if brief && slices.ContainsFunc(w.machines, func(m *v1alpha1.Machine) bool { return m.DeletionTimestamp != nil && consented(m) }) {
		return wait // Connections break for a moment when a machine leaves.
	}
	return wait.WithFix("check the network and the control-plane hosts. If most of them are lost for good: %s", restore)
}
