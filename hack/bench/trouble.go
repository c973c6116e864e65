package main

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
)

// timeTrouble kills one worker's kubelet, and then makes the cluster's API hang. It returns how long each takes to show in a worker.
func (b *bed) timeTrouble(ctx context.Context) (deadKubelet, outage time.Duration, err error) {
	var workers v1alpha1.MachineList
	if err := b.api.List(ctx, &workers, client.InNamespace(metav1.NamespaceDefault), client.HasLabels{v1alpha1.PoolLabel}, client.Limit(2)); err != nil {
		return 0, 0, err
	}
	first, second := &workers.Items[0], &workers.Items[1]
	if err := b.cloud.KillKubelet(first.Status.Ledger.ID(provider.HostKey)); err != nil {
		return 0, 0, err
	}
	if deadKubelet, err = b.untilNotReady(ctx, first); err != nil {
		return 0, 0, err
	}
	if err := b.cloud.Configure(func(s *sim.Settings) { s.Faults = []sim.Fault{{Kind: sim.Hang, Type: sim.API}} }); err != nil {
		return 0, 0, err
	}
	outage, err = b.untilNotReady(ctx, second)
	return deadKubelet, outage, errors.Join(err, b.cloud.Configure(func(s *sim.Settings) { s.Faults = nil }))
}

// untilNotReady sees a machine as get and why do.
func (b *bed) untilNotReady(ctx context.Context, machine *v1alpha1.Machine) (time.Duration, error) {
	began := time.Now()
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
		var cluster v1alpha1.Cluster
		err := errors.Join(b.api.Get(ctx, client.ObjectKeyFromObject(machine), machine),
			b.api.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: v1alpha1.ClusterOf(machine)}, &cluster))
		lifecycle.ShowOutage(machine, &cluster)
		return !v1alpha1.IsReady(machine), err
	})
	return time.Since(began), err
}
