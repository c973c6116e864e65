package controller

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
)

var (
	clusterMetric = prometheus.NewDesc("slipway_cluster_info", "Is 1 for each cluster. The version is the one that it runs.",
		[]string{"namespace", "name", "provider", "version", "template", "phase"}, nil)
	machinesMetric = prometheus.NewDesc("slipway_cluster_machines", "A cluster's machines: all, ready or failed.", []string{"namespace", "name", "state"}, nil)
	endMetric      = prometheus.NewDesc("slipway_cluster_end_timestamp_seconds", "When a cluster's lifetime, certificates, authorities or versionSupport end.",
		[]string{"namespace", "name", "of"}, nil)
	backupMetric = prometheus.NewDesc("slipway_cluster_backup_age_seconds", "The age of a cluster's last good snapshot, or of the cluster if it has a store and none yet.",
		[]string{"namespace", "name"}, nil)
	backupFailingMetric = prometheus.NewDesc("slipway_cluster_backup_failing", "Is 1 while a snapshot of a cluster that has a store fails.", []string{"namespace", "name"}, nil)
	rolloutMetric       = prometheus.NewDesc("slipway_rollout_clusters", "The clusters of a template or a rollout, by the state of their turn.",
		[]string{"kind", "namespace", "name", "phase", "state"}, nil)
)

// fleetCensus reports on each cluster, and each rollout.
type fleetCensus struct {
	census
	providers provider.Registry
}

func (fleetCensus) Describe(to chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{clusterMetric, machinesMetric, endMetric, backupMetric, backupFailingMetric, rolloutMetric} {
		to <- metric
	}
}

func (c fleetCensus) Collect(to chan<- prometheus.Metric) {
	if !c.leads() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	gauge := func(metric *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...)
	}
	// What cannot be listed fails the scrape in the census of all kinds.
	clusters, _ := kinds.List[*v1alpha1.Cluster](ctx, c.cache, kinds.Cluster, client.UnsafeDisableDeepCopy)
	for _, each := range clusters {
		machines, _ := kinds.List[*v1alpha1.Machine](ctx, c.cache, kinds.Machine,
			client.InNamespace(each.Namespace), client.MatchingFields{lifecycle.ClusterIndex: each.Name}, client.UnsafeDisableDeepCopy)
		name, status := each.Spec.Provider.Name(), each.Status
		gauge(clusterMetric, 1, each.Namespace, each.Name, name, string(status.Version), each.Spec.Template, status.Phase)
		gauge(machinesMetric, float64(status.Machines), each.Namespace, each.Name, "all")
		gauge(machinesMetric, float64(status.ReadyMachines), each.Namespace, each.Name, "ready")
		gauge(machinesMetric, float64(len(family.Names(machines, family.Failed))), each.Namespace, each.Name, "failed")
		if each.Store() != nil {
			failing := 0.0
			if meta.IsStatusConditionFalse(status.Conditions, v1alpha1.BackedUpCondition) {
				failing = 1
			}
			gauge(backupMetric, time.Since(ptr.Deref(status.Backup.LastGoodAt, each.CreationTimestamp).Time).Seconds(), each.Namespace, each.Name)
			gauge(backupFailingMetric, failing, each.Namespace, each.Name)
		}
		var on provider.Descriptor
		if chosen := c.providers[name]; chosen != nil {
			on = chosen.Descriptor()
		}
		for _, ending := range cluster.Endings(each, on, machines) {
			gauge(endMetric, float64(ending.At.Unix()), each.Namespace, each.Name, ending.Of)
		}
	}
	for _, kind := range kinds.Rollouts {
		rollouts, _ := kinds.List[v1alpha1.Rollout](ctx, c.cache, kind, client.UnsafeDisableDeepCopy)
		for _, each := range rollouts {
			_, status := each.GetWaves()
			counts := map[v1alpha1.TurnState]float64{}
			for _, turn := range status.Clusters {
				counts[turn.State]++
			}
			for state, count := range counts {
				gauge(rolloutMetric, count, kind.Name, each.GetNamespace(), each.GetName(), status.Phase, string(state))
			}
		}
	}
}
