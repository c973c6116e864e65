package machine

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// launched reports whether the machine's host was ever seen. It is never made a second time.
func launched(machine *v1alpha1.Machine) bool {
	return machine.Status.Ledger.ID(provider.HostKey) != ""
}

// launch makes the machine's resources, and from then on checks that they are still there.
func (l *life) launch(ctx context.Context) (err error) {
	var data bootstrap.Data
	adopted := l.machine.Status.Ledger.Adoption != nil
	if ledger := &l.machine.Status.Ledger; adopted && l.cluster != nil && ledger.Provider == "" { // It has lost its status.
		ledger.Provider, ledger.Cluster = l.cluster.Spec.Provider.Name(), l.cluster.Status.Ledger.Owner
	}
	if !launched(l.machine) && !adopted {
		if data, err = l.prepare(ctx); err != nil {
			return err
		}
	}
	existed, err := l.hasRun(ctx, data.Role)
	if err != nil {
		return lifecycle.Unreachable(err)
	}
	resources := l.provider.MachineResources(l.cluster, l.machine, data)
	if err := adopt.Machine(l.scope, resources); err != nil {
		return err
	}
	if existed {
		adopt.Existed(&l.machine.Status.Ledger, resources)
	}
	err = l.Ensure(ctx, resources)
	l.machine.Status.Addresses = provider.Addresses(&l.machine.Status.Ledger)
	if providerID := l.provider.ProviderID(l.machine); !adopted && providerID != "" && providerID != l.machine.Spec.ProviderID {
		return cmp.Or(l.Edit(ctx, func() { l.machine.Spec.ProviderID = providerID }), err)
	}
	return err
}

// dropDelivery removes what brought the script its private files, so that no ready machine has the cluster's keys lying in the cloud.
func (l *life) dropDelivery(ctx context.Context) error {
	resources := l.provider.MachineResources(l.cluster, l.machine, bootstrap.Data{})
	changing := func(resource engine.Resource) bool { return resource.AlwaysObserve }
	if len(resources) == len(l.machine.Status.Ledger.Entries) && !slices.ContainsFunc(resources, changing) {
		return nil
	}
	return l.Ensure(ctx, resources)
}

// hasRun asks the cluster whether a machine that is about to be launched in a
// role has run before. One that comes back from a backup without its ledger may
// find its host, but not make another: that would start an empty cluster, or
// pass for the old host's Node and etcd member.
func (l *life) hasRun(ctx context.Context, role bootstrap.Role) (bool, error) {
	if !role.Joins() {
		return role == bootstrap.Init && l.cluster.Initialized(), nil
	}
	api, err := l.Workload(ctx, l.cluster)
	if err != nil {
		return false, err
	}
	node, err := nodeOf(ctx, api, l.machine)
	return node != nil && node.Spec.ProviderID != "", err
}

// prepare waits until the host can be made, and returns what it will boot with.
func (l *life) prepare(ctx context.Context) (data bootstrap.Data, _ error) {
	machine, ledger := l.machine, &l.machine.Status.Ledger
	version := machine.Spec.Version
	if l.cluster != nil {
		if err := l.awaitCluster(); err != nil {
			return data, err
		}
		if version == "" {
			version = l.cluster.Status.Version
		}
	}
	if wait := l.provider.Prepare(version); wait != nil {
		return data, &lifecycle.Wait{Wait: *wait, After: lifecycle.PollInterval}
	}
	if err := family.Admit(ctx, l.scope, l.cluster); err != nil {
		return data, err
	}
	if roleOf(machine) == bootstrap.Init && !l.cluster.Initialized() && !ledger.Unproven && !provider.HostAttempted(ledger) {
		if err := l.AwaitOnlyControlPlane(l.cluster); err != nil {
			return data, err
		}
	}
	if err := l.leaveRefusingDomain(ctx); err != nil {
		return data, err
	}
	if err := l.place(ctx); err != nil {
		return data, err
	}
	if providerID := cmp.Or(l.provider.ProviderID(machine), machine.Spec.ProviderID); machine.Spec.ProviderID != providerID || machine.Spec.Version != version {
		if err := l.Edit(ctx, func() { machine.Spec.ProviderID, machine.Spec.Version = providerID, version }); err != nil {
			return data, err
		}
	}
	if l.cluster != nil {
		ledger.Provider, ledger.Cluster = l.cluster.Spec.Provider.Name(), l.cluster.Status.Ledger.Owner
	} else if ledger.Provider == "" {
		ledger.Provider = machine.Spec.Provider.Name()
		log.FromContext(ctx).Info("The machine belongs to no cluster, and uses its own settings")
	}
	return l.userData(ctx)
}

// place records which of a pool's hosts the machine is to have, before any call that could take it.
func (l *life) place(ctx context.Context) error {
	pool, isPool := l.provider.(provider.Pool)
	if !isPool || slices.ContainsFunc(l.machine.Status.Ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.State.MayExist() }) {
		return nil
	}
	host, wait := pool.Place(ctx, l.cluster, l.machine)
	if wait != nil {
		return &lifecycle.Wait{Wait: *wait, After: 3 * lifecycle.PollInterval}
	}
	return l.Annotate(ctx, l.machine, v1alpha1.HostAnnotation, host)
}

func (l *life) awaitCluster() error {
	cluster, machine := l.cluster, l.machine
	domain, domains := machine.Spec.FailureDomain, cluster.Status.FailureDomains
	switch {
	case cluster.DeletionTimestamp != nil:
		return lifecycle.Waitf(v1alpha1.ClusterDeletingReason, "its cluster is being deleted, so nothing is made")
	case cluster.Status.ControlPlaneEndpoint.Host == "":
		return lifecycle.Waitf(v1alpha1.ClusterNotReadyReason, "the cluster's own resources come first")
	case domain != "" && !slices.Contains(domains, domain):
		return lifecycle.Waitf(v1alpha1.UnknownFailureDomainReason, "the cluster has no failure domain %q", domain).
			WithFix("leave out failureDomain, or choose from the cluster's: [%s].", lifecycle.Listing(domains))
	case machine.IsControlPlane():
		return nil
	case !cluster.Initialized() || cluster.Status.Version == "":
		return lifecycle.Waitf(v1alpha1.ControlPlaneNotInitializedReason, "the control plane comes first")
	}
	if gap := cluster.Status.Version.Minor() - machine.Spec.Version.Minor(); machine.Spec.Version != "" && (gap < 0 || gap > v1alpha1.MaxKubeletSkew) {
		return lifecycle.Waitf(v1alpha1.VersionSkewReason, "a node of %s may not join a control plane of %s", machine.Spec.Version, cluster.Status.Version).
			WithFix("use the control plane's minor version, or one of the %d before it.", v1alpha1.MaxKubeletSkew)
	}
	return nil
}
