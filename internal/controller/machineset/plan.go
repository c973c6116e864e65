package machineset

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
)

// plan is what a set has to do now.
type plan struct {
	missing int
	// surplus machines are deleted, and unhealthy ones replaced.
	surplus, unhealthy []*v1alpha1.Machine
}

func (p plan) empty() bool { return p.missing+len(p.surplus)+len(p.unhealthy) == 0 }

func decide(spec *v1alpha1.MachineSetSpec, machines []*v1alpha1.Machine, heldBack func(*v1alpha1.Machine) bool) plan {
	active, leaving := family.Split(machines)
	wanted := int(ptr.Deref(spec.Replicas, 1))
	switch {
	case len(active) < wanted:
		return plan{missing: wanted - len(active)}
	case len(active) > wanted:
		return plan{surplus: chooseSurplus(active, len(active)-wanted, spec.DeletePolicy)}
	}

	// A replacement is in flight until the old machine is gone and the new one has come up.
	starting := family.Names(active, func(m *v1alpha1.Machine) bool {
		return m.Status.NodeRef == nil && !family.Ready(m) && !family.Unhealthy(m)
	})
	limit := int(ptr.Deref(spec.Remediation.MaxInFlight, 1))
	room := limit - max(len(starting), len(family.Names(leaving, family.Unhealthy)))
	var next plan
	for _, machine := range active {
		// A host that is being taken back goes whatever the limit says, and only a drain can still do any good.
		if family.Unhealthy(machine) && !v1alpha1.Protected(machine) && !heldBack(machine) && (len(next.unhealthy) < room || limit > 0 && family.HostEnding(machine)) {
			next.unhealthy = append(next.unhealthy, machine)
		}
	}
	return next
}

// chooseSurplus picks the marked, then the unhealthy, then the unready, and
// then by policy from the most crowded failure domain.
func chooseSurplus(active []*v1alpha1.Machine, count int, policy string) (chosen []*v1alpha1.Machine) {
	crowding := family.Crowding(active)
	type candidate struct {
		*v1alpha1.Machine
		marked, unhealthy, unready bool
	}
	var candidates []candidate
	for _, machine := range active {
		if !v1alpha1.Protected(machine) {
			candidates = append(candidates, candidate{machine, family.Marked(machine), family.Unhealthy(machine), !family.Ready(machine)})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		switch policy {
		case "Oldest":
			return v1alpha1.CreatedAt(a).Compare(v1alpha1.CreatedAt(b))
		case "Random":
			return cmp.Compare(a.UID, b.UID)
		}
		return v1alpha1.CreatedAt(b).Compare(v1alpha1.CreatedAt(a))
	})
	for len(chosen) < count && len(candidates) > 0 {
		first := slices.MinFunc(candidates, func(a, b candidate) int {
			return cmp.Or(family.TrueFirst(a.marked, b.marked), family.TrueFirst(a.unhealthy, b.unhealthy), family.TrueFirst(a.unready, b.unready),
				cmp.Compare(crowding[b.Spec.FailureDomain], crowding[a.Spec.FailureDomain]))
		})
		crowding[first.Spec.FailureDomain]--
		chosen = append(chosen, first.Machine)
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c == first })
	}
	return chosen
}
