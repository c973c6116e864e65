package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/workload"
)

const (
	// connectionLifetime is well within the life of the certificates that a connection signs for itself.
	connectionLifetime = 24 * time.Hour
	// ProbeInterval and a request's timeout add up to the time in which an outage shows.
	ProbeInterval = 6 * time.Second
	// probeLife is how long a watch is believed with no probe. One that has lost its API looks like one with no news.
	probeLife = 3 * Resync
)

type connection struct {
	workload.Cluster
	opened time.Time
	// revision is that of the cluster's keys, or of the cloud's credentials.
	revision string
}

// Workload returns a cluster's API. It makes no call to it.
func (e *Env) Workload(ctx context.Context, cluster *v1alpha1.Cluster) (workload.Cluster, error) {
	id, revision := cluster.Status.Ledger.Owner, strconv.Itoa(int(cluster.Status.Keys.Revision))
	if id == "" || cluster.Status.ControlPlaneEndpoint.Host == "" {
		return nil, errors.New("its address is not known yet") // As after a restore.
	}
	managed := cluster.Spec.Provider.Managed()
	if managed {
		revision = cluster.Status.Ledger.Revision
	}
	if open, ok := e.connections.load(cluster.UID); ok && open.revision == revision && e.Clock.Since(open.opened) < connectionLifetime {
		return open.Cluster, nil
	}
	chosen, err := e.providerOf(ctx, cluster)
	var pki bootstrap.PKI
	if err == nil && !managed {
		pki, err = secrets.LoadPKI(ctx, e.Live, cluster)
	}
	if err != nil {
		return nil, err
	}
	api, err := chosen.Workload(cluster, pki)
	if err != nil {
		return nil, err
	}
	e.connections.store(cluster.UID, connection{api, e.Clock.Now(), revision})
	return api, nil
}

// nodeWatch is the watch of one cluster's Nodes.
type nodeWatch struct {
	uid   types.UID
	api   workload.Cluster
	nodes workload.NodeCache
	// machines has the name of each adopted Machine by that of its Node.
	machines            *sync.Map
	stop                context.CancelFunc
	startedAt, probedAt time.Time
}

// Probe sets a cluster's APIReachable condition, and watches its Nodes for as long as that holds.
// The watch outlives the reconcile, whose context ends only with the controllers.
func (e *Env) Probe(ctx context.Context, cluster *v1alpha1.Cluster) error {
	if !cluster.Initialized() || cluster.Status.ControlPlaneEndpoint.Host == "" {
		return nil
	}
	key := client.ObjectKeyFromObject(cluster)
	api, err := e.Workload(ctx, cluster)
	if err == nil {
		err = api.Ping(ctx)
	}
	if err != nil {
		e.stopWatch(key) // What comes back may be a restored etcd, in which the watch's position means nothing.
		e.Report(cluster, v1alpha1.APIReachableCondition, Unreachable(err))
		return Unreachable(err)
	}
	watch, _ := e.watches.load(key)
	if watch.api != api || e.Clock.Since(watch.probedAt) > probeLife {
		e.stopWatch(key)
		watching, stop := context.WithCancel(ctx)
		machines := &sync.Map{}
		wake := func(node string) {
			name, _ := machines.Load(node)
			machine, _ := name.(string)
			e.WakeMachine(client.ObjectKey{Namespace: key.Namespace, Name: cmp.Or(machine, node)})
		}
		watch = nodeWatch{uid: cluster.UID, api: api, nodes: api.WatchNodes(watching, wake), machines: machines, stop: stop, startedAt: e.Clock.Now()}
	}
	watch.probedAt = e.Clock.Now()
	e.watches.store(key, watch)
	// The workers' status is from before the outage. No rollout may go by it until they have had time to correct it.
	if left := 3*PollInterval + time.Duration(cluster.Status.Machines)*2*time.Millisecond - e.Clock.Since(watch.startedAt); left > 0 && Outage(cluster) != nil {
		wait := Waitf(v1alpha1.CheckingNodesReason, "the cluster's API answers again, and its Nodes are being checked").Poll(min(left, ProbeInterval))
		e.Report(cluster, v1alpha1.APIReachableCondition, wait)
		return wait
	}
	e.Report(cluster, v1alpha1.APIReachableCondition, nil)
	return nil
}

func (e *Env) stopWatch(cluster client.ObjectKey) {
	if watch, ok := e.watches.remove(cluster); ok {
		watch.stop()
	}
}

// WatchedNode returns a machine's Node from its cluster's watch, or nil if that cannot tell. It must not be changed.
func (e *Env) WatchedNode(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine) *corev1.Node {
	watch, _ := e.watches.load(client.ObjectKeyFromObject(cluster))
	if watch.uid != cluster.UID || e.Clock.Since(watch.probedAt) > probeLife {
		return nil
	}
	if machine.NodeName() != machine.Name {
		watch.machines.Store(machine.NodeName(), machine.Name)
	}
	return watch.nodes(machine.NodeName())
}

// InventoryDue reports whether a living cluster's inventory should be taken again, and counts it as taken.
func (e *Env) InventoryDue(cluster *v1alpha1.Cluster) bool {
	remembered := e.memoryOf(cluster)
	if e.Clock.Since(remembered.inventoryAt) < Resync {
		return false
	}
	remembered.inventoryAt = e.Clock.Now()
	return true
}

// RecordDue reports whether a cluster may lack the record of its present spec, and counts a try to write it.
func (e *Env) RecordDue(cluster *v1alpha1.Cluster) bool {
	remembered := e.memoryOf(cluster)
	if remembered.recorded == recordVersion(cluster) || e.Clock.Since(remembered.recordTriedAt) < Resync {
		return false
	}
	remembered.recordTriedAt = e.Clock.Now()
	return true
}

// NoteRecorded ends the tries until the spec or the keyring changes.
func (e *Env) NoteRecorded(cluster *v1alpha1.Cluster) {
	remembered := e.memoryOf(cluster)
	remembered.recorded, remembered.recordTriedAt = recordVersion(cluster), time.Time{}
}

func recordVersion(cluster *v1alpha1.Cluster) [2]int64 {
	return [2]int64{cluster.Generation, int64(cluster.Status.Keys.Revision)}
}

// BootstrapCluster returns what the machines of a cluster agree on, at a release.
func (e *Env) BootstrapCluster(ctx context.Context, cluster *v1alpha1.Cluster, version v1alpha1.Version, spec *v1alpha1.ControlPlaneSpec, keyring bootstrap.Keyring) (bootstrap.Cluster, error) {
	chosen, err := e.providerOf(ctx, cluster)
	if err != nil {
		return bootstrap.Cluster{}, err
	}
	return bootstrap.Cluster{
		Name: cmp.Or(cluster.Status.Ledger.AdoptedName(), cluster.Name), Version: version, Endpoint: cluster.Status.ControlPlaneEndpoint,
		Network: cluster.Spec.ClusterNetwork, Configuration: spec.ClusterConfiguration, Access: spec.Access, Keyring: keyring, Platform: chosen.ClusterInfo(cluster).Platform,
	}, nil
}
