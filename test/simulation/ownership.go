package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// lineage is one Cluster or Machine as the user knows it, through its restores and adoptions. A copy has another.
// The cloud's record of which lineage asked for a resource is the judge of whose it is, and no ID or ledger is.
type lineage struct {
	key memapi.Key
	// cluster is a machine's, or a cluster itself. It is nil for a machine that has none.
	cluster *lineage
	// forsaken is true once the user has dropped the last object that could delete its resources.
	forsaken bool

	// The rest is for a cluster. holder is the plane that last took it up.
	holder    *World
	heldSince time.Time
	// doubted is true once its ledgers may have fallen behind the cloud.
	doubted bool
	// hosts counts the instances that were ever made for each pool.
	hosts map[string]int32
}

type ownership struct {
	lineages map[types.UID]*lineage
	// keys has each object's own name. Its lineage may have begun under another.
	keys map[types.UID]memapi.Key
	// makers has who asked for each resource, by its ID, and users who first asked under each owner tag.
	makers, users map[string]*lineage
	// returning has the objects that a restore is about to create.
	returning map[memapi.Key]*lineage
	// restoring is that restore's Cluster. One that had no ID yet begins a lineage, though its members may have run.
	restoring memapi.Key
	// stripped objects lack their finalizer by the user's doing, and dropped ones have gone that way.
	stripped, dropped map[types.UID]bool
	droppedIDs        map[string]bool
	droppedAt         time.Time
	// unsealed are copies from a file that has no seal.
	unsealed map[types.UID]bool
	// dropping is true while the user releases a cluster, or clears up after one.
	dropping bool
	// adopting names the cluster of another tool that the user is adopting.
	adopting string
}

func newOwnership() ownership {
	return ownership{
		lineages: map[types.UID]*lineage{}, keys: map[types.UID]memapi.Key{},
		makers: map[string]*lineage{}, users: map[string]*lineage{}, returning: map[memapi.Key]*lineage{},
		stripped: map[types.UID]bool{}, dropped: map[types.UID]bool{}, droppedIDs: map[string]bool{}, unsealed: map[types.UID]bool{},
	}
}

// expectBack takes the next object of a saved one's name for that one, if that had its ID.
func (a *audit) expectBack(saved client.Object) (done func()) {
	key := memapi.KeyOf(saved)
	if own, ok := saved.(v1alpha1.Object); ok && v1alpha1.ClaimedID(own) != "" {
		if known := a.lineages[saved.GetUID()]; known != nil && a.keys[saved.GetUID()] == key {
			a.returning[key] = known
		}
	}
	return func() { delete(a.returning, key) }
}

func (a *audit) beginLineage(obj v1alpha1.Object) {
	begun := &lineage{key: memapi.KeyOf(obj), hosts: map[string]int32{}, doubted: memapi.KeyOf(obj) == a.restoring}
	if a.lineages[obj.GetUID()] = begun; memapi.KindOf(obj) == "Cluster" {
		begun.cluster = begun
	}
}

func (a *audit) clusterOf(obj v1alpha1.Object) *v1alpha1.Cluster {
	return clusterAmong(a.API.Objects, obj)
}

func clusterAmong(objects memapi.Objects, obj v1alpha1.Object) *v1alpha1.Cluster {
	key := memapi.Key{Kind: "Cluster", ObjectKey: client.ObjectKey{Namespace: obj.GetNamespace(), Name: v1alpha1.ClusterOf(obj)}}
	cluster, _ := objects.Find(key).(*v1alpha1.Cluster)
	return cluster
}

// objectOf returns the plane's object of a lineage, or nil.
func (w *World) objectOf(wanted *lineage) v1alpha1.Object {
	for _, kind := range []string{"Cluster", "Machine"} {
		for _, obj := range w.API.Objects[kind] {
			if own, ok := obj.(v1alpha1.Object); ok && w.audit.lineages[obj.GetUID()] == wanted {
				return own
			}
		}
	}
	return nil
}

func (a *audit) noteOwnership(change memapi.Change) {
	obj, _ := change.Object().(v1alpha1.Object)
	before, _ := change.Before.(v1alpha1.Object)
	uid, ledger := obj.GetUID(), ledgerOf(obj)
	a.keys[uid] = memapi.KeyOf(obj)
	if change.After != nil && controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) {
		delete(a.stripped, uid)
	} else if before != nil && a.moving == nil && controllerutil.ContainsFinalizer(before, v1alpha1.Finalizer) {
		a.stripped[uid] = true
	}
	switch {
	case change.After == nil && a.stripped[uid]:
		a.noteDropped(obj)
	case ledger == nil:
	case change.After == nil:
		// What an old state lacks is not found with credentials that are refused, nor waited for by one who abandons.
		if gone := a.lineages[uid]; gone.doubted && (a.lockedOut(obj) || lifecycle.Abandoning(obj) && slices.ContainsFunc(a.Events.Warnings, isUnchecked)) {
			gone.forsaken = true
		}
		if a.lineages[uid].holder == a.World {
			a.lineages[uid].holder = nil
		}
	case before == nil && a.moving != nil && a.moving.pass.key.Kind == "Cluster":
		a.checkAdoption(obj, v1alpha1.IdentityOf(obj).ID)
	case before != nil && a.moving != nil && a.moving.pass.key != memapi.KeyOf(obj) && ledger.Owner != "" && ledger.Owner != v1alpha1.ClaimedID(before):
		a.checkAdoption(obj, ledger.Owner)
	case before == nil && a.moving == nil && a.returning[memapi.KeyOf(obj)] != nil:
		a.lineages[uid] = a.returning[memapi.KeyOf(obj)]
	case before == nil:
		if a.beginLineage(obj); a.adopting != "" && a.moving == nil {
			a.noteAdopted(obj)
		}
	case ledger.Owner != ledgerOf(before).Owner && a.moving != nil:
		a.checkIDIsItsOwn(obj, ledger.Owner)
	case ledgerOf(before).Unproven && !ledger.Unproven && memapi.KindOf(obj) == "Cluster" && a.moving != nil:
		a.takeUp(a.lineages[uid], ledger.Owner)
	case ledgerOf(before).Unproven && !ledger.Unproven && a.moving != nil:
		// A delete lets a machine go ahead of its Cluster, which someone may then remove before it has stored its own proof.
		if cluster := a.clusterOf(obj); a.takingOver(cluster) {
			a.takeUp(a.lineages[cluster.UID], cluster.Status.Ledger.Owner)
		}
	}
}

// lockedOut reports whether an object is a cluster whose credentials the cloud refuses in this plane.
func (a *audit) lockedOut(obj v1alpha1.Object) bool {
	cluster, _ := obj.(*v1alpha1.Cluster)
	if cluster == nil || !hasCredentials(cluster) {
		return false
	}
	secret, _ := a.API.Objects.Find(memapi.KeyOf(NewCredentials(cluster, ""))).(*corev1.Secret)
	return secret == nil || string(secret.Data[sim.AccountKey]) != ownAccount
}

func isUnchecked(warning string) bool { return strings.HasPrefix(warning, string(v1alpha1.Unchecked)) }

// noteDropped records that an object has gone with no teardown. A cluster still answers for such a machine.
func (a *audit) noteDropped(obj v1alpha1.Object) {
	a.dropped[obj.GetUID()], a.droppedAt = true, time.Now()
	gone := a.lineages[obj.GetUID()]
	if gone == nil {
		return
	}
	a.droppedIDs[v1alpha1.ClaimedID(obj)] = true
	if cluster := a.clusterOf(obj); cluster != nil && gone.cluster != gone {
		a.lineages[cluster.UID].doubted = true
	}
	gone.forsaken = gone.forsaken || (gone.cluster == gone || v1alpha1.ClusterOf(obj) == "") && !a.runElsewhere(gone)
}

// runElsewhere reports whether another plane takes itself for a cluster's holder.
func (a *audit) runElsewhere(cluster *lineage) bool {
	return slices.ContainsFunc(a.planes, func(plane *World) bool {
		held, _ := plane.objectOf(cluster).(*v1alpha1.Cluster)
		return plane != a.World && held != nil && held.HeldBy(plane.id) && (!held.Spec.Paused || !held.Status.Ledger.TakingOver)
	})
}

// noteRollback is told what a plane had before its state was put back.
func (a *audit) noteRollback(had []v1alpha1.Object) {
	for _, obj := range memapi.All[v1alpha1.Object](a.API.Objects) {
		delete(a.dropped, obj.GetUID())
		a.stripped[obj.GetUID()] = !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer)
		if ledgerOf(obj) != nil && (v1alpha1.ClaimedID(obj) == "" || a.unsealed[obj.GetUID()] && obj.GetAnnotations()[v1alpha1.SealAnnotation] == "" && !ledgerOf(obj).IsOf(obj)) {
			if known := a.lineages[obj.GetUID()]; known.cluster == known || known.cluster == nil {
				known.forsaken = known.forsaken || !a.runElsewhere(known)
			}
			a.beginLineage(obj)
		}
		if known := a.lineages[obj.GetUID()]; known != nil {
			// Only a cluster is compared with its cloud.
			known.doubted, known.forsaken = true, known.forsaken || known.cluster != known && v1alpha1.ClusterOf(obj) == ""
		}
	}
	for _, obj := range had {
		if now := a.API.Objects.Find(memapi.KeyOf(obj)); now == nil || now.GetUID() != obj.GetUID() {
			a.noteDropped(obj)
		}
	}
}

func (a *audit) noteMaker(call sim.Call) {
	asker := a.moving.pass.seen
	maker := a.lineages[asker.GetUID()]
	if cluster := a.clusterOf(asker); maker.cluster == nil && cluster != nil {
		maker.cluster = a.lineages[cluster.UID]
	} else if maker.cluster == nil && v1alpha1.ClusterOf(asker) != "" { // The user has dropped it since the pass began.
		maker.cluster = a.users[call.Ref.Cluster]
	}
	if a.checkIDIsItsOwn(asker, call.Ref.Owner); a.users[call.Ref.Owner] == nil {
		a.users[call.Ref.Owner] = maker
	}
	for _, resource := range a.Resources() {
		if tagsOf(resource) == (tags{call.Ref.Owner, call.Ref.Key}) && a.makers[resource.ID] == nil {
			if a.makers[resource.ID] = maker; resource.Type == sim.Instance && maker.cluster != nil {
				maker.cluster.hosts[asker.GetLabels()[v1alpha1.PoolLabel]]++
			}
		}
	}
}

// leftByUser reports whether a resource may outlive its owner: the user has abandoned it, or dropped that owner.
func (a *audit) leftByUser(resource sim.Resource) bool {
	maker := a.makers[resource.ID]
	return a.history(tagsOf(resource)).abandoned || maker != nil && (maker.forsaken || maker.cluster != nil && maker.cluster.forsaken)
}

func (a *audit) doubted(obj v1alpha1.Object) bool {
	cluster := a.clusterOf(obj)
	known := a.lineages[obj.GetUID()]
	return cluster != nil && a.lineages[cluster.UID].doubted || known != nil && (known.doubted || known.cluster != nil && known.cluster.doubted)
}

// holds is false for a machine whose Cluster the user has dropped from this plane.
func (a *audit) holds(obj v1alpha1.Object) bool {
	own := a.lineages[obj.GetUID()]
	return own.cluster == nil || own.cluster == own || a.objectOf(own.cluster) != nil
}

// standsBy reports whether an object's pass may have found its cluster in another plane's hands, as a stale cache can for a while.
func (a *audit) standsBy(obj v1alpha1.Object) bool {
	cluster := a.clusterOf(obj)
	if recent := time.Since(a.droppedAt) < lifecycle.Resync; recent || cluster == nil {
		return recent
	}
	return !cluster.HeldBy(a.id) || a.lineages[cluster.UID].doubted && memapi.KindOf(obj) != "Cluster" && obj.GetProgress().ObservedGeneration != obj.GetGeneration()
}

// mayDelete reports whether a resource is an object's own, or that of a machine of its cluster that has no object.
func (a *audit) mayDelete(obj v1alpha1.Object, resource sim.Resource) bool {
	own, maker := a.lineages[obj.GetUID()], a.makers[resource.ID]
	return maker != nil && (maker == own || maker.cluster == own && a.objectOf(maker) == nil)
}

// G10: a resource belongs to one object.
func (a *audit) checkIDIsItsOwn(obj v1alpha1.Object, id string) {
	switch user := a.users[id]; {
	case user == nil || user == a.lineages[obj.GetUID()]:
	case a.unsealed[obj.GetUID()] && a.objectOf(user) == nil:
		a.lineages[obj.GetUID()] = user // With no seal and no original, nothing tells it from a restore.
	default:
		a.violate(OneOwner, "%s takes the ID under which %s has asked for resources", memapi.KeyOf(obj), user.key)
	}
}

func (a *audit) checkAdoption(machine v1alpha1.Object, id string) {
	adopter, maker := a.moving.pass.seen, a.users[id]
	if maker == nil || maker.cluster != a.lineages[adopter.GetUID()] {
		a.violate(OneOwner, "%s adopts %s, which was not made for it", memapi.KeyOf(adopter), memapi.KeyOf(machine))
		a.beginLineage(machine)
		return
	}
	// A Machine that was rolled back to before its ID is known again by its host. With none left, its remains are deleted under another name.
	hosted := slices.ContainsFunc(a.Resources(), func(r sim.Resource) bool { return r.Type == sim.Instance && r.Tags[sim.OwnerTag] == id })
	if other := a.objectOf(maker); other != nil && other.GetUID() != machine.GetUID() && (hosted || v1alpha1.ClaimedID(other) == id) {
		a.violate(OneOwner, "%s is made for the resources of %s", memapi.KeyOf(machine), memapi.KeyOf(other))
	}
	a.lineages[machine.GetUID()], a.restored[machine.GetUID()] = maker, true
}

// takingOver reports whether this plane holds a cluster that it has yet to prove. The cluster may be nil.
func (a *audit) takingOver(cluster *v1alpha1.Cluster) bool {
	return cluster != nil && cluster.HeldBy(a.id) && cluster.Status.Ledger.Unproven
}

func (a *audit) takeUp(cluster *lineage, id string) {
	if cluster.holder == a.World {
		return
	}
	if a.runElsewhere(cluster) && !a.marked(id) {
		a.violate(Unfenced, "%s is taken over with no mark", cluster.key)
	}
	cluster.holder, cluster.heldSince = a.World, time.Now()
}

func (a *audit) marked(id string) bool {
	return slices.ContainsFunc(a.Resources(), func(r sim.Resource) bool {
		return r.Tags[sim.OwnerTag] == id && r.Tags[sim.HolderTag] != "" && r.GoneAt.IsZero()
	})
}

// G10: once a plane has taken a cluster over, no other begins to add to it or take from it.
func (a *audit) checkOnlyHolderActs(call sim.Call) {
	caller := a.moving.pass
	if !slices.Contains([]string{sim.Create, sim.Delete, "remove-member", "evict"}, call.Operation) || len(a.planes) == 1 && caller.key.Kind != "Cluster" {
		return
	}
	acted := a.lineages[caller.seen.GetUID()]
	cluster := a.clusterOf(caller.seen)
	switch {
	case acted != nil && acted.cluster != nil:
		acted = acted.cluster
	case cluster != nil:
		acted = a.lineages[cluster.UID]
	default:
		return
	}
	if seen, isCluster := caller.seen.(*v1alpha1.Cluster); isCluster && a.dropped[seen.UID] {
		cluster = seen
	}
	switch {
	case acted.holder == nil || a.takingOver(cluster):
		a.takeUp(acted, call.Ref.Cluster)
	case acted.holder == a.World || caller.started.Before(acted.heldSince):
	case !a.marked(call.Ref.Cluster) || a.lockedOut(cluster):
		a.violate(Unfenced, "%s has no mark that this plane can read", acted.key)
	default:
		a.violate(OneOwner, "%s calls %s:%s, though another plane has taken its cluster over", caller.key, call.Type, call.Operation)
	}
}

// ownershipDiscrepancy is what keeps a cluster from having a Machine for each of its hosts, in one plane.
func (a *audit) ownershipDiscrepancy(cluster *v1alpha1.Cluster, resources []sim.Resource) string {
	own := a.lineages[cluster.UID]
	if !cluster.HeldBy(a.id) || a.runElsewhere(own) {
		return fmt.Sprintf("cluster %s is not this plane's alone", cluster.Name)
	}
	for _, resource := range resources {
		maker := a.makers[resource.ID]
		if resource.Type == sim.Instance && maker != nil && maker.cluster == own && !a.history(tagsOf(resource)).abandoned && a.objectOf(maker) == nil {
			return fmt.Sprintf("host %s has no Machine", resource.Name)
		}
	}
	return ""
}

// G11: what is replaced goes only once its replacement is there, and nothing that is found running is downgraded.
func (a *audit) checkNoSurprise(change memapi.Change) {
	if a.moving == nil || a.moving.pass.key.Kind != "Cluster" {
		return
	}
	seen, _ := a.moving.pass.seen.(*v1alpha1.Cluster)
	switch obj := change.Object().(type) {
	case *v1alpha1.MachineDeployment:
		live, _ := a.live(a.moving.pass).(*v1alpha1.Cluster)
		deleted := change.Before != nil && change.Before.GetDeletionTimestamp() == nil && (change.After == nil || obj.DeletionTimestamp != nil)
		if !deleted || live == nil || live.DeletionTimestamp != nil {
			return
		}
		for _, pool := range seen.Spec.Workers {
			if hosts := a.lineages[seen.UID].hosts[pool.Name]; hosts < *pool.Replicas {
				a.violate(NoSurprise, "%s is deleted while pool %s has had %d of its %d hosts", memapi.KeyOf(obj), pool.Name, hosts, *pool.Replicas)
			}
		}
	case *v1alpha1.Machine:
		live, _ := a.live(a.moving.pass).(*v1alpha1.Cluster)
		if change.Before != nil || live == nil || live.Spec.Version.Compare(seen.Spec.Version) < 0 {
			return
		}
		for _, host := range a.Resources() {
			if a.makers[host.ID] == a.lineages[obj.UID] && host.Guest != nil && obj.IsControlPlane() && host.Guest.Version.Compare(live.Spec.Version) > 0 {
				a.violate(NoSurprise, "host %s runs %s, and is adopted into a cluster of %s", host.Name, host.Guest.Version, live.Spec.Version)
			}
		}
	}
}
