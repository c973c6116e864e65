package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/sim"
)

// run takes a workload through its life on a new plane.
func (w workload) run(ctx context.Context, p program) (f figures, err error) {
	b, err := newBed(ctx, p)
	if err != nil {
		return f, err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if err := w.setScene(ctx, b); err != nil {
		return f, err
	}
	before, err := b.cloud.List()
	if err != nil {
		return f, err
	}

	f.machines = w.machines()
	f.create, err = b.measure(ctx, w.name+"-create", func() error { return b.slipway(ctx, w.manifest(p), "apply", "-f", "-") })
	if err != nil {
		return f, err
	}
	if f.createPath, f.deletePath, err = w.criticalPaths(ctx, b.api); err != nil {
		return f, err
	}
	if w.bystanders.clusters == 0 && *resting > 0 {
		if f.rest, err = b.measure(ctx, w.name+"-rest", func() error { return sleep(ctx, *resting) }); err != nil {
			return f, err
		}
	}
	if *trouble && p.own {
		if f.deadKubelet, f.outage, err = b.timeTrouble(ctx); err != nil {
			return f, err
		}
	}
	f.delete, err = b.measure(ctx, w.name+"-delete", func() error { return b.slipway(ctx, "", "delete", "clusters", "--all", "--yes") })
	if err != nil {
		return f, err
	}

	after, err := b.cloud.List()
	if err == nil && len(after) != len(before) {
		err = fmt.Errorf("the cloud had %d resources before, and has %d now", len(before), len(after))
	}
	f.peakMemory = b.peakMemory()
	return f, err
}

// setScene makes the bystanders, and sets how the cloud behaves.
func (w workload) setScene(ctx context.Context, b *bed) error {
	const namespace = "bystanders"
	var clusters v1alpha1.ClusterList
	if w.bystanders.clusters > 0 {
		if err := b.slipway(ctx, w.bystanders.manifest(b.program), "apply", "-f", "-", "-n", namespace); err != nil {
			return err
		}
		if err := b.api.List(ctx, &clusters, client.InNamespace(namespace)); err != nil {
			return err
		}
	}
	err := b.cloud.Configure(func(settings *sim.Settings) {
		settings.Latency = w.latency
		for _, cluster := range clusters.Items {
			for _, hanging := range w.hanging {
				settings.Faults = append(settings.Faults, sim.Fault{Kind: sim.Hang, Type: hanging, Cluster: cluster.Status.Ledger.Owner})
			}
		}
	})
	if err != nil || w.bystanders.clusters == 0 {
		return err
	}
	return sleep(ctx, 2*lifecycle.Resync) // By then each of them has run into the fault, and said so.
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
