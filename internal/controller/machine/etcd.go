package machine

import (
	"context"
	"errors"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

const (
	// memberPatience outlasts an election, and the broken connections of a machine that has left the balancer.
	memberPatience = 30 * time.Second
	// joinGrace is how long after its token is revoked kubeadm may yet add a member.
	joinGrace = 30 * time.Second
)

// removeMember takes a control-plane machine out of etcd before its host goes.
// This wait has no timeout: giving it up could cost the cluster its quorum.
func (d *departure) removeMember(ctx context.Context) error {
	if !d.machine.IsControlPlane() {
		return nil
	}
	err := d.tryRemoveMember(ctx)
	if _, waiting := errors.AsType[*lifecycle.Wait](err); waiting || err == nil {
		return err
	}
	wait := lifecycle.Waitf(v1alpha1.RemovingEtcdMemberReason, "its etcd member cannot be removed yet: %v", err).Poll(lifecycle.PollInterval)
	if d.waitedFor(v1alpha1.RemovingEtcdMemberReason) < memberPatience {
		return wait
	}
	return wait.WithFix("bring back the other control-plane hosts and their kubelets, or delete the machines of those that are lost. "+
		"If most are lost for good: slipway etcd restore %s SNAPSHOT%s", d.cluster.Name, lifecycle.NamespaceFlag(d.cluster))
}

func (d *departure) tryRemoveMember(ctx context.Context) error {
	api, err := d.Workload(ctx, d.cluster)
	if err != nil {
		return err
	}
	// A kubeadm that went on could add a voter to a host that is about to go.
	if !bootstrapped(d.machine) {
		if err := api.RevokeToken(ctx, bootstrap.TokenID(d.machine.Status.Ledger.Owner)); err != nil {
			return err
		}
	}
	members, err := api.Members(ctx)
	if err != nil {
		return err
	}
	member := members.Of(d.machine)
	if member == nil {
		return d.awaitJoinStopped(ctx)
	}
	if err := members.CheckRemoval(member); err != nil {
		return err
	}
	return api.RemoveMember(ctx, members, member.ID)
}

// awaitJoinStopped gives a script that is at work the time to either add its member or fail for want of its token.
func (d *departure) awaitJoinStopped(ctx context.Context) error {
	if bootstrapped(d.machine) || family.HostLost(d.machine) || d.machine.Status.Deletion.Name != "RemoveEtcdMember" || d.waitedFor(v1alpha1.StoppingJoinReason) >= joinGrace {
		return nil
	}
	chosen, err := d.Provider(ctx)
	if err != nil {
		return err
	}
	if log, _ := chosen.Log(ctx, d.machine); !bootstrap.Running(log) { // A host with no log has not come as far as kubeadm.
		return nil
	}
	return lifecycle.Waitf(v1alpha1.StoppingJoinReason, "its bootstrap script may be about to add an etcd member").Poll(lifecycle.PollInterval)
}

// waitedFor returns how long the machine has waited for a reason.
func (d *departure) waitedFor(reason string) time.Duration {
	if last := d.machine.Status.Waiting; last != nil && last.Reason == reason {
		return d.Clock.Since(last.Since.Time)
	}
	return 0
}
