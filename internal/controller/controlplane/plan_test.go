package controlplane

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// host is a machine and its etcd member. Either may be nil.
type host struct {
	machine *v1alpha1.Machine
	member  *workload.Member
}

// traits are the ways in which a host can differ from one that is ready, up to date and serving.
var traits = map[string]func(*host){
	"outdated":  func(h *host) { h.machine.Labels[v1alpha1.TemplateHashLabel] = "old" },
	"expiring":  func(h *host) { h.machine.CreationTimestamp.Time = now.Add(-MaxAge) },
	"young":     func(h *host) { h.machine.CreationTimestamp.Time = now },
	"deleted":   func(h *host) { h.machine.DeletionTimestamp = &metav1.Time{Time: now} },
	"consented": func(h *host) { h.machine.Annotations[v1alpha1.LeaveAnnotation] = v1alpha1.LeaveInOrder },
	"marked":    func(h *host) { h.machine.Annotations[v1alpha1.DeleteMachineAnnotation] = "" },
	"protected": func(h *host) { h.machine.Annotations[v1alpha1.ProtectAnnotation] = "true" },
	"crowded":   func(h *host) { h.machine.Spec.FailureDomain = "crowded" },
	"unready":   func(h *host) { h.machine.Status.Conditions = nil },
	"unhealthy": func(h *host) {
		h.machine.Status.Conditions = []metav1.Condition{{Type: v1alpha1.HealthyCondition, Status: metav1.ConditionFalse}}
	},
	"nodeless":   func(h *host) { h.machine.Status.NodeRef, h.machine.Status.Conditions = nil, nil },
	"hostless":   func(h *host) { h.machine.Status, h.member = v1alpha1.MachineStatus{}, nil },
	"memberless": func(h *host) { h.member = nil },
	"learner":    func(h *host) { h.member.Learner = true },
	"unstarted":  func(h *host) { h.member.Name, h.member.Learner, h.member.Healthy = "", true, false },
	"down":       func(h *host) { h.member.Healthy = false },
	"silent":     func(h *host) { h.member.Healthy, h.member.Connected = false, true },
	"alarmed":    func(h *host) { h.member.Healthy, h.member.Alarm = false, "NOSPACE" },
	"moved":      func(h *host) { h.member.PeerHost = "elsewhere" },
	"unbalanced": func(h *host) {
		h.machine.Status.Ledger.Entries = append(h.machine.Status.Ledger.Entries, v1alpha1.LedgerEntry{Key: provider.BalancerMemberKey, State: v1alpha1.Planned})
	},
	"unserved": func(h *host) {
		h.machine.Status.Ledger.Entries = append(h.machine.Status.Ledger.Entries,
			v1alpha1.LedgerEntry{Key: provider.BalancerMemberKey, State: v1alpha1.Created, Outputs: map[string]string{provider.UnservedOutput: "true"}})
	},
	"stray": func(h *host) { h.machine = nil },
}

// situationOf reads hosts like "a, b outdated, c deleted down". The first is the oldest.
func situationOf(wanted int, hosts string) situation {
	s := situation{wanted: wanted, hash: "new", now: now}
	for i, words := range strings.Split(hosts, ", ") {
		name, rest, _ := strings.Cut(words, " ")
		h := host{&v1alpha1.Machine{}, &workload.Member{ID: uint64(i), Name: name, PeerHost: "address-of-" + name, Healthy: true}}
		h.machine.Name, h.machine.CreationTimestamp.Time = name, now.Add(time.Duration(i-24)*time.Hour)
		h.machine.Labels, h.machine.Annotations = map[string]string{v1alpha1.TemplateHashLabel: "new"}, map[string]string{}
		h.machine.Spec.FailureDomain = name
		status := &h.machine.Status
		status.NodeRef, status.Addresses = &v1alpha1.NodeReference{Name: name}, []corev1.NodeAddress{{Address: h.member.PeerHost}}
		status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionTrue}}
		status.Ledger.Entries = []v1alpha1.LedgerEntry{{Key: provider.HostKey, State: v1alpha1.Created}}
		for trait := range strings.FieldsSeq(rest) {
			traits[trait](&h)
		}
		if h.machine != nil {
			s.machines = append(s.machines, h.machine)
		}
		if h.member != nil {
			s.members = append(s.members, *h.member)
		}
	}
	return s
}

func describe(next step) string {
	switch {
	case next.wait != nil:
		return "wait: " + next.wait.Reason
	case next.consent != nil:
		return "let " + next.consent.Name + " go"
	case next.remove != nil:
		return "delete " + next.remove.Name
	case next.stray != nil:
		return "remove member " + next.stray.String()
	case next.add:
		return "add"
	}
	return "nothing"
}

func TestNextStep(t *testing.T) {
	for _, test := range []struct {
		name   string
		wanted int
		hosts  string
		want   string
	}{
		{"all is well", 3, "a, b, c", "nothing"},

		{"it grows", 3, "a", "add"},
		{"one joins at a time", 3, "a, b nodeless memberless", "wait: MachineJoining"},
		{"a learner has not joined", 3, "a, b learner", "wait: MachineJoining"},
		{"a machine with no host is not joined by another", 3, "a, b hostless", "wait: MachineJoining"},
		{"it shrinks from the oldest", 1, "a, b, c", "delete a"},
		{"the most crowded zone gives way", 1, "a, b crowded, c crowded", "delete b"},
		{"the marked goes before the crowded", 1, "a crowded, b crowded, c marked", "delete c"},
		{"the protected goes last", 1, "a protected marked, b, c", "delete b"},
		{"a joiner that is no longer wanted goes first", 1, "a, b nodeless memberless", "delete b"},

		{"a rollout adds first", 3, "a outdated, b outdated, c outdated", "add"},
		{"certificates near their end call for a rollout", 1, "a expiring", "add"},
		{"the outdated goes before the marked", 3, "a marked, b outdated, c, d", "delete b"},
		{"no voter goes for a learner", 1, "a outdated, b learner", "wait: MachineJoining"},
		{"no voter goes for a member that is behind", 3, "a outdated, b, c, d down", "wait: EtcdUnhealthy"},
		{"no voter goes for a machine that is not ready", 1, "a outdated, b unready", "wait: MachinesNotReady"},
		{"a joiner of an abandoned rollout goes", 1, "a, b outdated nodeless unstarted", "delete b"},

		{"a deleted voter of three may go", 3, "a deleted, b, c", "let a go"},
		{"a deleted voter of two is replaced first", 3, "a deleted, b", "add"},
		{"the only machine is replaced first", 1, "a deleted", "add"},
		{"the only machine goes once it is replaced", 1, "a deleted, b", "let a go"},
		{"the only machine behind the balancer stays", 1, "a deleted, b unbalanced unready", "wait: MachinesNotReady"},
		{"and outlasts a deleted one that never got there", 1, "a deleted, b deleted unbalanced", "let b go"},
		{"or one in a zone that the balancer lacks", 1, "a deleted, b unserved", "add"},
		{"one leaves at a time", 3, "a deleted consented, b deleted, c", "wait: MachinesDeleting"},
		{"a missing member is no fault in one that leaves", 1, "a deleted consented memberless, b, c", "wait: MachinesDeleting"},
		{"the unhealthy of the deleted goes first", 3, "a deleted, b deleted unhealthy, c", "let b go"},
		{"a voter stays while another is down", 3, "a deleted, b down, c", "wait: EtcdUnhealthy"},
		{"a member that is down may always go", 3, "a deleted, b deleted down, c", "let b go"},
		{"a learner that never started is known by its address", 3, "a, b deleted nodeless unstarted", "let b go"},
		{"a full quota holds up no delete", 3, "a deleted, b, c, d hostless", "let a go"},

		{"an unhealthy machine with a dead member goes", 3, "a, b unhealthy down, c", "delete b"},
		{"an unhealthy machine with a serving member goes", 3, "a, b unhealthy, c", "delete b"},
		{"so does one whose Node never came", 3, "a, b nodeless unhealthy, c", "delete b"},
		{"a machine whose member was removed goes", 3, "a, b memberless, c", "delete b"},
		{"a young machine may yet get its member", 3, "a, b, c memberless young", "wait: MachineJoining"},
		{"a dead member with no machine is removed", 3, "a, b, c, x down stray", "remove member x"},
		{"so is one that an earlier host of a machine left", 3, "a, b down stray moved, b, c", "remove member b"},
		{"a living member with no machine is not Slipway's", 3, "a, b, c, x stray", "nothing"},
		{"nothing is done while too few are known to vote", 3, "a, b unhealthy down, c deleted down", "wait: EtcdUnhealthy"},
		{"nor during an alarm", 3, "a alarmed, b alarmed, c deleted alarmed", "wait: EtcdUnhealthy"},

		{"a voter with no Node may yet get one", 1, "a outdated, b nodeless silent", "wait: MachineJoining"},
		{"it goes when its change is taken back", 1, "a, b outdated nodeless silent", "delete b"},
		{"or when it is overdue", 1, "a outdated, b nodeless unhealthy silent", "delete b"},
		{"etcd can spare it beside one other", 1, "a, b deleted nodeless silent", "let b go"},
		{"and beside three of which one is down", 3, "a, b, c down, d deleted nodeless silent", "let d go"},
		{"it stays while the quorum rests on it", 3, "a, b down, c deleted nodeless silent", "wait: EtcdUnhealthy"},
		{"so the member that is down goes first", 3, "a, c deleted nodeless silent, b deleted down", "let b go"},
		{"silent voters leave one at a time", 3, "a, b down, c deleted consented silent, d deleted silent", "wait: MachinesDeleting"},
		{"a protected machine holds up no revert", 3, "a, b protected unhealthy down, c, d outdated nodeless silent", "delete d"},
		{"the only API server stays for a machine that never came up", 1, "a deleted, b unready", "wait: MachinesNotReady"},

		{"no rollout begins that a protected machine would stop", 3, "a outdated, b outdated, c outdated protected", "wait: Protected"},
		{"nor does such a scale-down", 1, "a, b protected, c protected", "wait: Protected"},
		{"but a lost machine is made up for", 3, "a outdated, b outdated protected", "add"},
		{"and certificates are renewed", 3, "a expiring, b expiring protected, c", "add"},
	} {
		if got := describe(situationOf(test.wanted, test.hosts).decide()); got != test.want {
			t.Errorf("%s: with %d wanted and the hosts %q, got %q, want %q", test.name, test.wanted, test.hosts, got, test.want)
		}
	}
}

// TestNoStepCostsTheQuorum tries every mix of up to four hosts that has a quorum. All who may leave do so at once.
func TestNoStepCostsTheQuorum(t *testing.T) {
	kinds := []string{
		"", " outdated", " deleted", " deleted down", " unhealthy", " unhealthy down", " down", " learner", " hostless", " down stray",
		" nodeless silent", " deleted silent", " silent stray",
	}
	hasQuorum := func(members workload.Members) bool {
		lead := 0
		for _, member := range members {
			switch {
			case member.Learner:
			case member.Healthy || member.Connected:
				lead++
			default:
				lead--
			}
		}
		return lead > 0
	}
	var try func(hosts []string)
	try = func(hosts []string) {
		for _, wanted := range []int{1, 3, 5} {
			s := situationOf(wanted, strings.Join(hosts, ", "))
			after := slices.Clone(s.members)
			for hasQuorum(after) {
				next := s.decide()
				leaving := next.stray
				if next.consent != nil {
					leaving, next.consent.Annotations[v1alpha1.LeaveAnnotation] = s.members.Of(next.consent), v1alpha1.LeaveInOrder
				}
				if leaving == nil {
					break
				}
				if after = slices.DeleteFunc(after, func(m workload.Member) bool { return m.ID == leaving.ID }); !hasQuorum(after) {
					t.Fatalf("with %d wanted and the hosts %q, %q loses the quorum", wanted, hosts, describe(next))
				}
				if next.stray != nil { // The control plane removes it itself, before its next step.
					s.members = slices.DeleteFunc(slices.Clone(s.members), func(m workload.Member) bool { return m.ID == leaving.ID })
				}
			}
		}
		if len(hosts) < 4 {
			for _, kind := range kinds {
				try(append(slices.Clone(hosts), string(rune('a'+len(hosts)))+kind))
			}
		}
	}
	for _, kind := range kinds {
		try([]string{"a" + kind})
	}
}

func TestEveryWaitThatLastsHasAFix(t *testing.T) {
	for hosts, fix := range map[string]string{
		"a, b nodeless silent":                 "slipway delete machine b",
		"a, b, c down":                         "slipway delete machine c",
		"a, b, c down protected":               "slipway.dev/protect",
		"a, b, c unready":                      "slipway delete machine c",
		"a, b, c deleted consented":            "slipway why machine c",
		"a, b down, c deleted nodeless silent": "slipway delete machine b",
		"a, b down, c down":                    "slipway etcd restore",
		"a alarmed, b alarmed, c alarmed":      "etcdctl alarm disarm",
	} {
		s := situationOf(3, hosts)
		s.now = now.Add(time.Hour)
		if next := s.decide(); next.wait == nil || !strings.Contains(next.wait.Fix, fix) {
			t.Errorf("with the hosts %q, got %+v, want a fix with %q", hosts, next.wait, fix)
		}
	}
}

func TestVersionSkew(t *testing.T) {
	for _, test := range []struct {
		server, worker, joining v1alpha1.Version
		allowed                 bool
	}{
		{server: "v1.33.5", joining: "v1.33.9", allowed: true},
		{server: "v1.33.5", joining: "v1.34.0", allowed: true},
		{server: "v1.33.5", joining: "v1.35.0"},
		{server: "v1.33.5", joining: "v1.32.0"},
		{server: "v1.34.0", worker: "v1.32.0", joining: "v1.35.0", allowed: true},
		{server: "v1.34.0", worker: "v1.31.0", joining: "v1.35.0"},
	} {
		s := situationOf(1, "a")
		s.machines[0].Spec.Version = test.server
		s.workers = []*v1alpha1.Machine{{Spec: v1alpha1.MachineSpec{Version: cmp.Or(test.worker, test.server)}}}
		if wait := s.checkSkew(test.joining); (wait == nil) != test.allowed {
			t.Errorf("%+v: got the wait %v", test, wait)
		}
	}
}

func TestAnEtcdThatIsTooOldToUpgradeHoldsTheNextMachineBack(t *testing.T) {
	for _, c := range []struct{ running, release, tag, says string }{
		{"3.5.21", "v1.33.13", "", ""},
		{"3.5.21", "v1.34.3", "", "only 3.5.24 or later"},
		{"3.5.21", "v1.34.3", "3.5.24-0", ""},
		{"3.5.24", "v1.34.3", "", ""},
		{"3.6.8", "v1.37.2", "", "only 3.6.11 or later"},
		{"3.6.5", "v1.34.3", "3.5.24-0", "may not join"},
	} {
		s := situationOf(1, "a")
		s.members[0].Version = c.running
		if wait := s.checkEtcd(v1alpha1.Version(c.release), c.tag); (wait == nil) != (c.says == "") || wait != nil && !strings.Contains(wait.Error(), c.says) {
			t.Errorf("%v gives %v", c, wait)
		}
	}
}
