// Package cluster builds a Cluster's keys, cloud resources, control plane and
// pools, and deletes them in the opposite order.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

type scope = lifecycle.Scope[*v1alpha1.Cluster]

// New returns the Cluster controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.Cluster] {
	offered := newCatalog()
	return &lifecycle.Reconciler[*v1alpha1.Cluster]{
		Env: env,
		Prepare: func(ctx context.Context, s *scope) error {
			if err := expire(ctx, s); err != nil {
				return err
			}
			return inherit(ctx, s)
		},
		Build: func(ctx context.Context, s *scope) error {
			err := build(ctx, s, offered)
			keepRecord(ctx, s)
			keepBackups(ctx, s)
			return err
		},
		Teardown: teardown,
		Role:     lifecycle.ClusterRole{Verify: verify},
		Status: lifecycle.StatusWriter[*v1alpha1.Cluster]{
			Summarize:    summarize,
			ResyncPeriod: func(_, _ *v1alpha1.Cluster) time.Duration { return lifecycle.ProbeInterval },
			ClearCounts:  func(cluster *v1alpha1.Cluster) { cluster.Status.Machines, cluster.Status.ReadyMachines = 0, 0 },
		},
	}
}

func verify(ctx context.Context, s *scope) (again time.Duration, _ error) {
	if err := pin(ctx, s); err != nil {
		return 0, err
	}
	return adopt.Verify(ctx, s)
}

func build(ctx context.Context, s *scope, offered *catalog) error {
	cluster := s.Object
	if err := pin(ctx, s); err != nil {
		return err
	}
	if ledger := &cluster.Status.Ledger; ledger.DeleteOnly() {
		return lifecycle.Waitf(v1alpha1.DeleteOnlyReason, "it was adopted from %s only to be deleted", ledger.Adoption.From).
			WithFix("slipway delete cluster %s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	defer advise(s)
	if cluster.Spec.Provider.Managed() {
		return cmp.Or(adopt.Machines(ctx, s), buildManaged(ctx, s, offered))
	}
	outage := s.Probe(ctx, cluster)
	machines, err := countMachines(ctx, s)
	if err == nil && outage != nil {
		err = s.Save(ctx) // The steps below may each wait for the same API.
	}
	if err != nil {
		return err
	}
	pairs, err := ensureKeys(ctx, s, len(machines))
	if err != nil {
		return err
	}
	keys, err := ensureKeyring(ctx, s, pairs, machines)
	if err != nil {
		return err
	}
	cluster.Status.Initialized = cluster.Initialized()

	// Once the cluster has an endpoint, trouble with one part does not stop the work on the others.
	infrastructure := ensureInfrastructure(ctx, s, machines)
	if _, waiting := errors.AsType[*lifecycle.Wait](infrastructure); infrastructure != nil && (!waiting || cluster.Status.ControlPlaneEndpoint.Host == "") {
		return infrastructure
	}
	if err := adopt.Machines(ctx, s); err != nil {
		return err
	}
	signKubelets(ctx, s, keys.Keys, machines)
	ca := keys.PKI[bootstrap.ClusterCA]
	kubeconfig := ensureKubeconfig(ctx, s, ca)
	addons := ensureAddons(ctx, s, ca.Key, offered)
	if cluster.Status.Initialized {
		keepInventory(ctx, s)
	}
	poolVersion, controlPlane := ensureControlPlane(ctx, s)
	report(s, v1alpha1.ControlPlaneReadyCondition, controlPlane)
	if poolVersion == "" {
		return cmp.Or(infrastructure, controlPlane)
	}
	workers := ensurePools(ctx, s, poolVersion)
	report(s, v1alpha1.WorkersReadyCondition, workers)
	var rotation error
	if outage == nil && cluster.Status.Initialized {
		rotation = turnKeys(ctx, s, keys, controlPlane == nil)
	}
	return cmp.Or(infrastructure, kubeconfig, addons, rotation, controlPlane, outage, workers)
}

// pin puts in the ledger what a delete will need of the spec.
func pin(ctx context.Context, s *scope) error {
	spec, ledger := &s.Object.Spec, &s.Object.Status.Ledger
	ledger.Provider, ledger.Cluster = spec.Provider.Name(), ledger.Owner
	if engine.Searches(ledger) {
		s.Object.Status.CloudName = provider.CloudName(s.Object)
	}
	return s.UseCredentials(ctx, spec.Provider.Access())
}

// report sets a condition from a step's outcome. An error says nothing either way.
func report(s *scope, conditionType string, outcome error) {
	if wait, waiting := errors.AsType[*lifecycle.Wait](outcome); waiting || outcome == nil {
		s.Report(s.Object, conditionType, wait)
	}
}

func ensureInfrastructure(ctx context.Context, s *scope, machines []*v1alpha1.Machine) error {
	cluster := s.Object
	chosen, err := s.Provider(ctx)
	if err != nil {
		return err
	}
	resources := chosen.ClusterResources(cluster)
	// No machine is launched before all of the resources are there.
	launched := func(m *v1alpha1.Machine) bool {
		return m.IsControlPlane() && m.Spec.ProviderID != "" && family.BelongsTo(m, cluster)
	}
	// A cache may still have a machine of an earlier cluster of this name.
	if cluster.Status.ControlPlaneEndpoint.Host == "" && slices.ContainsFunc(machines, launched) {
		if machines, err = family.Members[*v1alpha1.Machine](ctx, s.Env, family.Live, cluster); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(machines, launched) || cluster.Status.Initialized {
		adopt.Existed(&cluster.Status.Ledger, resources)
	} else if err := preflight(ctx, s, chosen); err != nil {
		return err
	}
	if err := s.Ensure(ctx, resources); err != nil {
		return err
	}
	info := chosen.ClusterInfo(cluster)
	if adoption := cluster.Status.Ledger.Adoption; adoption != nil {
		info.Endpoint = adoption.Endpoint
	}
	cluster.Status.ControlPlaneEndpoint, cluster.Status.FailureDomains = info.Endpoint, info.FailureDomains
	return nil
}

// countMachines returns the cache's own machines, which must not be changed.
func countMachines(ctx context.Context, s *scope) ([]*v1alpha1.Machine, error) {
	machines, err := family.Members[*v1alpha1.Machine](ctx, s.Env, family.Cached, s.Object, client.UnsafeDisableDeepCopy)
	counts := family.Count(machines, family.Ready)
	s.Object.Status.Machines, s.Object.Status.ReadyMachines = counts.Replicas+counts.TerminatingReplicas, counts.ReadyReplicas
	if lifecycle.Outage(s.Object) != nil {
		s.Object.Status.ReadyMachines = 0
	}
	return machines, err
}

func summarize(cluster *v1alpha1.Cluster) {
	// What was adjusted is news until the user's next change.
	adjusted := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.SpecAdjustedCondition)
	if adjusted != nil && cluster.Status.Ledger.Unproven {
		adjusted.ObservedGeneration = cluster.Generation
	} else if adjusted != nil && adjusted.ObservedGeneration != cluster.Generation {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.SpecAdjustedCondition)
	}
	switch status := &cluster.Status; {
	case lifecycle.StoodDown(cluster):
		status.Phase = "HeldElsewhere"
	case cluster.DeletionTimestamp != nil:
		status.Phase = "Deleting"
	case cluster.Spec.Paused:
		status.Phase = "Paused"
	case status.Ledger.DeleteOnly():
		status.Phase = "Degraded"
	case meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ReadyCondition):
		status.Phase = "Ready"
	case status.Phase == "" || status.Phase == "Provisioning" || !status.Initialized:
		status.Phase = "Provisioning"
	case status.ReadyMachines == 0 && !cluster.Spec.Provider.Managed() || status.Ledger.Lost() != nil:
		status.Phase = "Degraded"
	default:
		status.Phase = "Updating"
	}
}
