package adopt

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/sweep"
)

// findings is a cluster as its owner tags have it, beside the Machines that the plane has.
type findings struct {
	// own has the cluster's own resources.
	own   *v1alpha1.Ledger
	found []*foundMachine
	// machines are all that the API server has, found or not.
	machines []*v1alpha1.Machine
	// partial is why some resources may be missing.
	partial error
}

// foundMachine is the resources that have one machine's owner tag.
type foundMachine struct {
	ledger *v1alpha1.Ledger
	// host is nil if only other resources are left of it.
	host      *v1alpha1.LedgerEntry
	placement provider.Placement
	// created is zero if the cloud does not tell the host's age.
	created time.Time
	// object is nil if no Machine stands for it.
	object *v1alpha1.Machine
}

// listingCalls is how many call timeouts a listing may take. The cluster's members wait for it.
const listingCalls = 3

// find lists the cloud before the plane. A Machine has its ID before it has a resource, so none that is new can pass for unknown.
func find(ctx context.Context, s *clusterScope) (*findings, error) {
	cluster, own := s.Object, &s.Object.Status.Ledger
	chosen, err := s.Provider(ctx)
	if err != nil {
		return nil, err
	}
	f := &findings{own: &v1alpha1.Ledger{}}
	var tagged []provider.Tagged
	if f.partial = checkAccount(ctx, chosen.Cloud(), own); f.partial == nil {
		listing, cancel := context.WithTimeout(ctx, listingCalls*chosen.Cloud().CallTimeout)
		tagged, f.partial = provider.InventoryAround(listing, chosen, cluster)
		cancel()
	}
	if f.machines, err = family.Members[*v1alpha1.Machine](ctx, s.Env, family.Live, cluster); err != nil {
		return nil, err
	}
	objects, hosts := map[string]*v1alpha1.Machine{}, map[string]provider.Tagged{}
	for _, machine := range f.machines {
		if id := v1alpha1.ClaimedID(machine); objects[id] == nil || machine.Status.Ledger.IsOf(machine) {
			objects[id] = machine
		}
	}
	for _, resource := range tagged {
		if resource.Cluster == own.Owner && resource.Key == provider.HostKey {
			hosts[resource.Owner] = resource
		}
	}
	for _, ledger := range sweep.Ledgers(own.Owner, tagged) {
		if ledger.Owner == own.Owner {
			f.own = ledger
		} else if !slices.Contains(cluster.Status.AbandonedMachines, ledger.Owner) {
			ledger.Provider, ledger.Access, ledger.Account = own.Provider, own.Access, own.Account
			host := hosts[ledger.Owner]
			f.found = append(f.found, &foundMachine{ledger, ledger.Entry(provider.HostKey), provider.ParsePlacement(host.Placement), host.Created, objects[ledger.Owner]})
		}
	}
	return f, nil
}

func (f *findings) hasHost() bool {
	return slices.ContainsFunc(f.found, func(machine *foundMachine) bool { return machine.host != nil })
}

// checkAccount refuses credentials for another account, in which a cluster would seem to have nothing.
func checkAccount(ctx context.Context, cloud engine.Cloud, ledger *v1alpha1.Ledger) error {
	return (&engine.Engine{Cloud: cloud, Ledger: ledger.DeepCopy()}).CheckAccount(ctx)
}

// findAll is find for an unproven cluster, which cannot go on with a part. It completes the cluster's own ledger.
func findAll(ctx context.Context, s *clusterScope) (*findings, error) {
	cluster, own := s.Object, &s.Object.Status.Ledger
	f, err := find(ctx, s)
	switch {
	case err != nil:
		return nil, err
	case f.partial == nil:
	case cluster.DeletionTimestamp != nil && lifecycle.Abandoning(cluster),
		cluster.DeletionTimestamp == nil && engine.ClassOf(f.partial) == v1alpha1.Denied && f.hasHost(): // It may be a service that the cluster never used.
		s.Warn(cluster, string(v1alpha1.Unchecked), "What its ledgers lack could not all be looked for: %v", f.partial)
	default:
		return nil, lifecycle.Waitf(v1alpha1.LookingForStraysReason, "its ledgers may lack some of its resources, which cannot be looked for: %v", f.partial).
			WithFix("%s", cmp.Or(engine.FixFor(f.partial), "none is needed if this passes. Take a host that is gone for good out of the spec, or add --abandon to the cluster's delete.")).Poll(2 * lifecycle.PollInterval)
	}
	for _, entry := range f.own.Entries {
		if own.Entry(entry.Key) == nil {
			own.Entries = append(own.Entries, entry)
		}
	}
	return f, nil
}

// Verify compares a cluster's ledgers with its cloud. If they may lack something, it has every resource looked for.
// A listing that fails holds nothing up unless there is another reason for doubt, so it needs no permission.
func Verify(ctx context.Context, s *clusterScope) (again time.Duration, _ error) {
	cluster, ledger := s.Object, &s.Object.Status.Ledger
	chosen, err := s.Provider(ctx)
	if err != nil {
		return 0, err
	}
	// Hosts that were never claimed are someone else's. A mistyped address gets no more visits once its cluster is deleted.
	if _, borrowsHosts := chosen.(provider.Pool); borrowsHosts && s.EndsUnbuilt(ctx, cluster) && !s.MissesMachine(cluster) {
		return 0, nil
	}
	if !ledger.Unproven {
		before, err := family.Members[*v1alpha1.Machine](ctx, s.Env, family.Live, cluster)
		if err != nil {
			return 0, err
		}
		f, err := find(ctx, s)
		if err != nil {
			return 0, err
		}
		// While a comparison is repeated, machines are torn down between the listing and the look at the plane.
		known := sets.New[string]()
		for _, machine := range before {
			known.Insert(v1alpha1.ClaimedID(machine))
		}
		f.found = slices.DeleteFunc(f.found, func(machine *foundMachine) bool { return machine.object == nil && known.Has(machine.ledger.Owner) })
		// Remains with no host, or with no placement, may be what the user abandoned under an earlier release. They wait for the delete.
		running, remains := f.unknown(ledger)
		if missed := s.MissesMachine(cluster) && (remains || f.partial != nil); !running && !missed && (!remains || cluster.DeletionTimestamp == nil) {
			return f.again(cluster, remains), nil
		}
		s.Warn(cluster, "Unproven", "Its ledgers may lack some of its resources: the plane's state was put back from a copy, or a Machine went without its teardown.")
		ledger.Unproven = true
	}
	if err := s.AwaitFence(cluster); err != nil {
		return 0, err
	}
	var resources []engine.Resource
	if !ledger.DeleteOnly() {
		resources = chosen.ClusterResources(cluster)
	}
	if err := recoverAdopted(ctx, s); err != nil {
		return 0, err
	}
	if err := presume(ledger, resources, s.Clock.Now()); err != nil {
		return 0, err
	}
	// A host has the cluster's address in its certificates, so that may not be made anew.
	if cluster.DeletionTimestamp == nil && cluster.Status.ControlPlaneEndpoint.Host == "" {
		f, err := find(ctx, s)
		if err != nil {
			return 0, err
		}
		if f.hasHost() {
			Existed(ledger, resources)
		}
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, s.Env, family.Live, cluster)
	if err != nil {
		return 0, err
	}
	err = lifecycle.Each(s.Env, machines, func(machine *v1alpha1.Machine) error {
		if machine.Status.Ledger.Unproven || v1alpha1.ClaimedID(machine) == "" {
			return nil
		}
		machine.Status.Ledger.Unproven = true
		return s.Client.Status().Update(ctx, machine)
	})
	if err != nil {
		return 0, err
	}
	if err := s.Save(ctx); err != nil || cluster.DeletionTimestamp != nil {
		return 0, err
	}
	return 0, awaitMembersHeld(ctx, s)
}

// recoverAdopted gives a ledger that has lost them the resources that its cluster came with. The spec names them as if they were borrowed.
func recoverAdopted(ctx context.Context, s *clusterScope) error {
	ledger := &s.Object.Status.Ledger
	if ledger.Adoption == nil || len(ledger.Entries) > 0 {
		return nil
	}
	_, err := findAll(ctx, s)
	if err == nil && ledger.DeleteOnly() {
		sweep.AddSearch(ledger)
	}
	return err
}

// again returns when to repeat a comparison that has found nothing to do, or 0 if it was conclusive.
func (f *findings) again(cluster *v1alpha1.Cluster, remains bool) time.Duration {
	switch {
	case f.partial == nil && !remains:
		return 0
	case engine.ClassOf(f.partial) == v1alpha1.CredentialsInvalid:
		return time.Nanosecond // Whichever reconcile finds them mended looks before it acts.
	case cluster.DeletionTimestamp != nil:
		return lifecycle.Resync
	case f.partial == nil || engine.ClassOf(f.partial) == v1alpha1.Denied:
		return 10 * time.Minute
	}
	return time.Minute
}

// unknown reports whether the ledgers lack something that is in use, and whether they lack other remains.
func (f *findings) unknown(own *v1alpha1.Ledger) (running, remains bool) {
	running = len(unknownTo(own, f.own)) > 0
	for _, machine := range f.found {
		switch {
		case machine.object != nil:
			stored := &machine.object.Status.Ledger
			running = running || !stored.Unproven && len(unknownTo(stored, machine.ledger)) > 0
		case machine.placement.Role != "":
			running = true
		default:
			remains = true
		}
	}
	return running, remains
}
