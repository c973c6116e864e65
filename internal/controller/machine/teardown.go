package machine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// departure is one reconcile of a machine that is being deleted.
type departure struct {
	*scope
	machine *v1alpha1.Machine
	// cluster is nil if the machine has none, or it is gone.
	cluster *v1alpha1.Cluster
	// ending is true when the whole cluster or namespace goes.
	ending bool
	// givenUp says what the present step no longer waits for.
	givenUp string
}

// step is one stage of a delete. It returns nil when it is through.
type step struct {
	name string
	run  func(*departure, context.Context) error
	// graceful steps look after the cluster that stays behind.
	graceful bool
	// recheck repeats the step until the cloud has accepted the host's delete, since what it ensures can be undone.
	recheck bool
}

var steps = []step{
	{name: "AwaitTurn", run: (*departure).awaitTurn, recheck: true},
	{name: "PreDrainHooks", run: (*departure).awaitPreDrainHooks},
	{name: "Drain", run: (*departure).drain, graceful: true},
	{name: "HandOver", run: (*departure).handOver, recheck: true},
	{name: "DetachVolumes", run: (*departure).awaitVolumes, graceful: true},
	{name: "PreTerminateHooks", run: (*departure).awaitPreTerminateHooks},
	{name: "LeaveBalancer", run: (*departure).leaveBalancer, graceful: true},
	{name: "RemoveEtcdMember", run: (*departure).removeMember, graceful: true, recheck: true},
	{name: "DeleteHost", run: (*departure).deleteHost},
	{name: "DeleteNode", run: (*departure).deleteNode, graceful: true},
	{name: "ReleaseSecrets", run: (*departure).releaseSecrets},
}

func stepIndex(name string) int {
	return slices.IndexFunc(steps, func(s step) bool { return s.name == name })
}

func teardown(ctx context.Context, s *scope) (err error) {
	d := &departure{scope: s, machine: s.Object}
	if err := family.Guard(d.machine); err != nil {
		return err
	}
	if d.ending, d.cluster, err = family.Ending(ctx, s.Env, d.machine); err != nil {
		return err
	}
	if d.cluster != nil && !family.BelongsTo(d.machine, d.cluster) {
		d.cluster, d.ending = nil, true
	}
	if d.ending && d.cluster != nil {
		d.GoesWithCluster()
		if err := family.Guard(d.cluster); err != nil {
			return err
		}
	}
	if d.cluster == nil && v1alpha1.ClusterOf(d.machine) != "" {
		if elsewhere, err := d.HeldElsewhere(ctx); err != nil {
			return err
		} else if elsewhere {
			d.Warn(d.machine, "Released", "It is a copy whose Cluster is gone, so its resources stay. If no other plane has them, slipway sweep finds them.")
			return d.releaseSecrets(ctx)
		}
	}
	if d.machine.Status.Deletion == nil {
		if err := family.GuardPoolMachine(ctx, s.Env, d.cluster, d.machine); err != nil {
			return err
		}
	}
	if err := useCredentials(ctx, s, d.cluster); err != nil {
		return err
	}
	if err := d.verifyLedger(ctx); err != nil {
		return err
	}

	status, reached := &d.machine.Status, -1
	if status.Deletion != nil {
		reached = stepIndex(status.Deletion.Name)
	}
	graceful := d.cluster != nil && !d.ending && provider.HostAttempted(&status.Ledger) &&
		d.machine.Annotations[v1alpha1.LeaveAnnotation] != v1alpha1.LeaveAtOnce
	for i, step := range steps {
		if i < reached && (!step.recheck || !provider.HostMayRun(&status.Ledger)) || step.graceful && !graceful {
			continue
		}
		if i > reached {
			status.Deletion = &v1alpha1.DeletionStep{Name: step.name, Since: d.Now()}
		}
		if err := step.run(d, ctx); err != nil {
			return err
		}
		if err := d.reportTimeout(ctx); err != nil {
			return err
		}
	}
	return nil
}

// verifyLedger fills the ledger of a restored machine with all that it may have.
func (d *departure) verifyLedger(ctx context.Context) error {
	ledger := &d.machine.Status.Ledger
	if !ledger.Unproven {
		return nil
	}
	ledger.Provider = d.machine.Spec.Provider.Name()
	if d.cluster != nil {
		ledger.Provider, ledger.Cluster = d.cluster.Spec.Provider.Name(), d.cluster.Status.Ledger.Owner
	}
	if ledger.Provider == "" {
		return nil
	}
	chosen, err := d.Provider(ctx)
	if err != nil {
		return err
	}
	return adopt.Machine(d.scope, chosen.MachineResources(d.cluster, d.machine, bootstrap.Data{}))
}

// awaitTurn holds a control-plane machine back: for the workers if the cluster
// is ending, and otherwise until its ControlPlane finds that etcd can spare it.
func (d *departure) awaitTurn(ctx context.Context) error {
	if !d.machine.IsControlPlane() || d.cluster == nil {
		return nil
	}
	if !d.ending {
		if d.machine.Annotations[v1alpha1.LeaveAnnotation] == "" && provider.HostAttempted(&d.machine.Status.Ledger) {
			wait := lifecycle.Waitf(v1alpha1.AwaitingControlPlaneReason, "it goes when ControlPlane %s can spare it", d.cluster.Name)
			if d.waitedFor(wait.Reason) > 10*time.Minute {
				return wait.WithFix("see what that waits for: slipway why cluster %s%s", d.cluster.Name, lifecycle.NamespaceFlag(d.cluster))
			}
			return wait
		}
		return nil
	}
	ledger := &d.cluster.Status.Ledger
	startedLate := engine.SearchUnarmed(ledger) && provider.HostAttempted(&d.machine.Status.Ledger)
	if engine.Searches(ledger) && (ledger.Inventory == nil || !ledger.Inventory.Final || startedLate) {
		return lifecycle.Waitf(v1alpha1.AwaitingWorkersReason, "the cluster's Services and volumes are recorded first").Poll(lifecycle.PollInterval / 2)
	}
	if adopt.WorkersMayRemain(d.Env, d.cluster) {
		return lifecycle.Waitf(v1alpha1.AwaitingWorkersReason, "the cluster's workers go first, and it looks for those that have no Machine").Poll(lifecycle.PollInterval / 2)
	}
	for _, from := range []family.Freshness{family.Cached, family.Live} {
		machines, err := family.Members[*v1alpha1.Machine](ctx, d.Env, from, d.machine)
		if err != nil {
			return err
		}
		if workers := family.Names(machines, func(m *v1alpha1.Machine) bool { return !m.IsControlPlane() }); workers != nil {
			return lifecycle.Waitf(v1alpha1.AwaitingWorkersReason, "the cluster's workers go first").Poll(lifecycle.PollInterval / 2)
		}
	}
	return nil
}

func (d *departure) awaitPreDrainHooks(context.Context) error {
	return d.awaitHooks(v1alpha1.PreDrainHookPrefix)
}

func (d *departure) awaitPreTerminateHooks(context.Context) error {
	return d.awaitHooks(v1alpha1.PreTerminateHookPrefix)
}

// awaitHooks waits for other controllers, which hold a machine by annotations in Cluster API's group or in Slipway's.
func (d *departure) awaitHooks(prefix string) error {
	hooks := slices.DeleteFunc(slices.Sorted(maps.Keys(d.machine.Annotations)), func(key string) bool {
		return !strings.HasPrefix(key, prefix+"cluster.x-k8s.io") && !strings.HasPrefix(key, prefix+"slipway.dev")
	})
	if len(hooks) == 0 || d.expired(d.machine.Spec.Deletion.HookTimeoutSeconds, "hook "+hooks[0]) {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.AwaitingHooksReason, "it is held by hook %s", lifecycle.Listing(hooks)).
		WithFix("the hook's owner (%q) removes that annotation when it is done. If it never will, remove it yourself.", d.machine.Annotations[hooks[0]])
}

func (d *departure) abandoning() bool {
	return lifecycle.Abandoning(d.machine) || d.ending && d.cluster != nil && lifecycle.Abandoning(d.cluster)
}

func (d *departure) leaveBalancer(ctx context.Context) error {
	return d.Teardown(ctx, engine.TeardownOptions{Abandon: d.abandoning(), Only: []string{provider.BalancerMemberKey}})
}

func (d *departure) deleteHost(ctx context.Context) error {
	if err := d.Teardown(ctx, engine.TeardownOptions{Abandon: d.abandoning(), WithCluster: d.ending && d.cluster != nil}); err != nil {
		adopt.SuspectHost(&d.machine.Status.Ledger)
		return err
	}
	return adopt.RecordAbandoned(ctx, d.Env, d.cluster, d.machine)
}

func (d *departure) releaseSecrets(ctx context.Context) error {
	if name := d.machine.Spec.Bootstrap.DataSecretName; name != "" {
		if err := secrets.Release(ctx, d.Live, d.Client, d.machine, name); err != nil {
			return err
		}
	}
	if v1alpha1.ClusterOf(d.machine) == "" {
		if err := d.ReleaseCredentials(ctx); err != nil {
			return err
		}
	}
	return secrets.Release(ctx, d.Live, d.Client, d.machine, secrets.BootstrapName(d.machine))
}
