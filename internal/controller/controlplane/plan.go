package controlplane

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/internal/workload"
)

// MaxAge replaces a machine three months before its certificates expire.
const MaxAge = bootstrap.CertificateLifetime - 90*24*time.Hour

// situation is all that the next step depends on.
type situation struct {
	wanted   int
	hash     string
	now      time.Time
	machines []*v1alpha1.Machine
	workers  []*v1alpha1.Machine
	members  workload.Members
}

// step is one thing to do, or to wait for. The zero step says that the machines are as they should be.
type step struct {
	// consent lets a deleted machine go.
	consent *v1alpha1.Machine
	// remove deletes a machine.
	remove  *v1alpha1.Machine
	because string
	// stray removes an etcd member that has no machine.
	stray *workload.Member
	add   bool
	wait  *lifecycle.Wait
}

func (s situation) upToDate(machine *v1alpha1.Machine) bool {
	return machine.Labels[v1alpha1.TemplateHashLabel] == s.hash && !s.expiring(machine)
}

func (s situation) expiring(machine *v1alpha1.Machine) bool {
	return s.now.Sub(v1alpha1.CreatedAt(machine)) >= MaxAge
}

func (s situation) joined() (joined []*v1alpha1.Machine) {
	for _, machine := range s.machines {
		if machine.Status.NodeRef != nil {
			joined = append(joined, machine)
		}
	}
	return joined
}

func (s situation) serving(machine *v1alpha1.Machine) bool { return s.members.Of(machine).Serving() }

func consented(machine *v1alpha1.Machine) bool {
	return machine.Annotations[v1alpha1.LeaveAnnotation] != ""
}

func find(machines []*v1alpha1.Machine, chosen func(*v1alpha1.Machine) bool) *v1alpha1.Machine {
	if i := slices.IndexFunc(machines, chosen); i >= 0 {
		return machines[i]
	}
	return nil
}

// decide is asked only while etcd has its quorum. It first clears away what does not serve, if the
// rest can do without it. It changes the other voters only when all of them are healthy, and then by one.
func (s situation) decide() step {
	if next := s.clearAway(); next != (step{}) {
		return next
	}

	active, deleted := family.Split(s.machines)
	if machine := find(deleted, consented); machine != nil {
		return step{wait: s.leaving(machine)}
	}
	// A Node that is overdue is not waited for: its machine is replaced below.
	unsettled := func(m *v1alpha1.Machine) bool {
		return !s.serving(m) || m.Status.NodeRef == nil && !family.Unhealthy(m)
	}
	// A machine that got no host holds up no delete, or a full quota would block it for ever.
	if machine := find(active, func(m *v1alpha1.Machine) bool { return unsettled(m) && provider.HostAttempted(&m.Status.Ledger) }); machine != nil {
		return s.awaitMember(machine)
	}
	for _, member := range s.members {
		if !member.Serving() {
			return step{wait: s.unhealthy(member)}
		}
	}
	voters := len(s.members)
	// A voter goes before its replacement comes only if at least two are left.
	if spare := slices.DeleteFunc(slices.Clone(deleted), s.carriesTheAPI); len(spare) > 0 && voters >= max(2, min(s.wanted, 3)) {
		return step{consent: slices.MinFunc(spare, func(a, b *v1alpha1.Machine) int { return family.TrueFirst(family.Unhealthy(a), family.Unhealthy(b)) })}
	}
	if machine := find(active, unsettled); machine != nil {
		return s.awaitMember(machine)
	}
	if machine := find(active, family.Unhealthy); machine != nil && len(deleted) == 0 {
		return step{remove: machine, because: "it is unhealthy"}
	}

	// An old machine makes way only for one that is ready.
	if machine := find(active, func(m *v1alpha1.Machine) bool { return s.upToDate(m) && !family.Ready(m) && !family.Unhealthy(m) }); machine != nil {
		return step{wait: s.notReady(machine)}
	}
	return s.resize(active, deleted)
}

// resize scales or rolls out. It begins neither if a protected machine would stop it half way, at an even number of voters.
func (s situation) resize(active, deleted []*v1alpha1.Machine) step {
	protected := slices.DeleteFunc(slices.Clone(active), func(m *v1alpha1.Machine) bool { return !v1alpha1.Protected(m) })
	outdated := func(m *v1alpha1.Machine) bool { return !s.upToDate(m) }
	switch {
	case len(protected) > s.wanted:
		return step{wait: heldBy(protected[0], "the control plane does not shrink")}
	case len(active) > s.wanted:
		return step{remove: s.firstToGo(active), because: "it is outdated, or one too many"}
	case len(active) < s.wanted || len(deleted) > 0:
		return step{add: true}
	case find(active, func(m *v1alpha1.Machine) bool { return s.expiring(m) && !v1alpha1.Protected(m) }) != nil:
		return step{add: true} // No other machine's protection lets certificates run out.
	case find(protected, outdated) != nil:
		return step{wait: heldBy(find(protected, outdated), "the control plane is not rolled out")}
	}
	return step{add: find(active, outdated) != nil}
}

// carriesTheAPI reports whether no other machine is known to serve behind the
// load balancer. Without this one, nobody could then reach the cluster.
func (s situation) carriesTheAPI(machine *v1alpha1.Machine) bool {
	return !slices.ContainsFunc(s.joined(), func(other *v1alpha1.Machine) bool {
		target := other.Status.Ledger.Entry(provider.BalancerMemberKey)
		// A machine can have a Node and a member, and yet no API server.
		cameUp := family.Ready(other) || meta.IsStatusConditionTrue(other.Status.Conditions, v1alpha1.BootstrappedCondition)
		return other != machine && cameUp && s.serving(other) && (target == nil || target.State == v1alpha1.Created && target.Problem == nil && target.Outputs[provider.UnservedOutput] == "")
	})
}

// canSpare reports whether etcd can do without a member that does not serve. Those
// that vote leave one at a time, since each is let go on the strength of the others.
func (s situation) canSpare(member *workload.Member) bool {
	if member == nil {
		return true
	}
	if member.Votes() && find(s.machines, func(m *v1alpha1.Machine) bool { return consented(m) && s.members.Of(m).Votes() && !s.serving(m) }) != nil {
		return false
	}
	return s.members.CheckRemoval(member) == nil
}

// clearAway deals with the machines and members that do not serve.
func (s situation) clearAway() step {
	active, deleted := family.Split(s.machines)
	if machine := find(deleted, func(m *v1alpha1.Machine) bool { return !consented(m) && !s.serving(m) && s.canSpare(s.members.Of(m)) }); machine != nil {
		return step{consent: machine}
	}
	// One that cannot be deleted holds up no other.
	slices.SortStableFunc(active, func(a, b *v1alpha1.Machine) int {
		return family.TrueFirst(!v1alpha1.Protected(a), !v1alpha1.Protected(b))
	})
	for _, machine := range active {
		switch joined := machine.Status.NodeRef != nil; {
		case s.serving(machine) || !s.canSpare(s.members.Of(machine)):
		case family.Unhealthy(machine):
			return step{remove: machine, because: "it is unhealthy"}
		case joined && s.members.Of(machine) == nil && family.Ready(machine) && s.now.Sub(machine.CreationTimestamp.Time) > joinPatience:
			return step{remove: machine, because: "it has no etcd member"}
		case !joined && (!s.upToDate(machine) || len(active) > s.wanted && find(active, func(m *v1alpha1.Machine) bool { return !s.upToDate(m) }) == nil):
			return step{remove: machine, because: "it is no longer wanted, and never joined"}
		}
	}
	for i, member := range s.members {
		if !member.Healthy && s.canSpare(&member) && find(s.machines, func(m *v1alpha1.Machine) bool { return s.members.Of(m) == &s.members[i] }) == nil {
			return step{stray: &s.members[i]}
		}
	}
	return step{}
}

// joinPatience is how long after its creation a machine may have a Node but no member. kubeadm registers the Node first.
const joinPatience = 20 * time.Minute

func (s situation) awaitMember(machine *v1alpha1.Machine) step {
	member := s.members.Of(machine)
	if member == nil || member.Learner || machine.Status.NodeRef == nil && member.Alarm == "" {
		return step{wait: s.joining(machine)}
	}
	return step{wait: s.unhealthy(*member)}
}

// firstToGo picks the outdated before the others, and among them the marked, then the oldest of the most crowded failure domain.
func (s situation) firstToGo(active []*v1alpha1.Machine) *v1alpha1.Machine {
	crowding := family.Crowding(active)
	return slices.MinFunc(active, func(a, b *v1alpha1.Machine) int {
		return cmp.Or(
			family.TrueFirst(!s.upToDate(a), !s.upToDate(b)),
			family.TrueFirst(!v1alpha1.Protected(a), !v1alpha1.Protected(b)),
			family.TrueFirst(family.Marked(a), family.Marked(b)),
			cmp.Compare(crowding[b.Spec.FailureDomain], crowding[a.Spec.FailureDomain]),
			v1alpha1.CreatedAt(a).Compare(v1alpha1.CreatedAt(b)))
	})
}

// checkSkew holds back a machine of a release that Kubernetes does not allow beside the running ones.
func (s situation) checkSkew(version v1alpha1.Version) *lifecycle.Wait {
	for _, machine := range s.joined() {
		if gap := version.Minor() - machine.Spec.Version.Minor(); gap < 0 || gap > 1 {
			return lifecycle.Waitf(v1alpha1.VersionSkewReason, "Machine %s runs %s, and an API server of %s may not join it", machine.Name, machine.Spec.Version, version).
				WithFix("set the cluster's version to %s, and then go one minor version at a time.", slices.MaxFunc(s.joined(), byVersion).Spec.Version)
		}
	}
	for _, worker := range s.workers {
		if version.Minor()-worker.Spec.Version.Minor() > v1alpha1.MaxKubeletSkew {
			return lifecycle.Waitf(v1alpha1.VersionSkewReason, "Machine %s runs %s, which is too old for an API server of %s", worker.Name, worker.Spec.Version, version).
				WithFix("upgrade or delete that machine's pool.")
		}
	}
	return nil
}

// checkEtcd holds back a machine whose etcd the members that run cannot be upgraded to. Tag is the user's.
func (s situation) checkEtcd(version v1alpha1.Version, tag string) *lifecycle.Wait {
	const field = "controlPlane.clusterConfiguration.etcd.imageTag"
	for _, member := range s.members {
		switch obstacle := versions.CheckEtcd(member.Version, version, tag); {
		case obstacle == nil:
		case obstacle.First == "":
			return lifecycle.Waitf(v1alpha1.EtcdVersionReason, "etcd member %s runs %s, and one of %s may not join it", member, member.Version, obstacle.Target).
				WithFix("remove %s, or set it to the minor version that runs.", field)
		default:
			return lifecycle.Waitf(v1alpha1.EtcdVersionReason, "etcd member %s runs %s, and only %s or later can be upgraded to %s", member, member.Version, obstacle.First, obstacle.Target).
				WithFix("set %s to %s. Once that has rolled out, remove it again.", field, obstacle.Via)
		}
	}
	return nil
}
