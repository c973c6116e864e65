package machine

import (
	"context"

	"slipway.dev/slipway/internal/controller/lifecycle"
)

// removeMember takes a control-plane machine out of etcd before its host goes.
// This wait has no timeout: giving it up could cost the cluster its quorum.
func (d *departure) removeMember(ctx context.Context) error {
	if !d.machine.IsControlPlane() {
		return nil
	}
	if err := d.tryRemoveMember(ctx); err != nil {
		return lifecycle.Waitf("RemovingEtcdMember", "its etcd member cannot be removed yet: %v", err).Poll(lifecycle.Soon)
	}
	return nil
}

func (d *departure) tryRemoveMember(ctx context.Context) error {
	api, err := d.Workload(ctx, d.cluster)
	if err != nil {
		return err
	}
	members, err := api.Members(ctx)
	if err != nil {
		return err
	}
	member := members.Of(d.machine)
	if member == nil {
		return nil
	}
	if err := members.CheckRemoval(member); err != nil {
		return err
	}
	return api.RemoveMember(ctx, members, member.ID)
}
