package controller

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
)

func addMonitoring(mgr manager.Manager, options Options) error {
	// A standby counts as ready once it could take over with a full cache.
	synced := func(request *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(request.Context()) {
			return errors.New("the cache is still filling")
		}
		return nil
	}
	err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced))
	if err != nil || options.MetricsAddress == "" {
		return err
	}
	counts := census{mgr.GetCache(), mgr.Elected()}
	return errors.Join(metrics.Registry.Register(counts), metrics.Registry.Register(fleetCensus{counts, options.Providers}))
}

var (
	objectsMetric = prometheus.NewDesc("slipway_objects", "Objects by kind and state: ready, waiting or deleting.", []string{"kind", "state"}, nil)
	deleteMetric  = prometheus.NewDesc("slipway_delete_seconds", "How long ago the delete of an object that still exists was asked for.",
		[]string{"kind", "namespace", "name"}, nil)
	blockedMetric = prometheus.NewDesc("slipway_delete_blocked_seconds", "How long a delete has been blocked, by reason and by the resource that blocks it, if any.",
		[]string{"kind", "namespace", "name", "reason", "resource"}, nil)
)

// census reads its figures from the cache at each scrape, so none outlives its object. Only the leader reports.
type census struct {
	cache   client.Reader
	elected <-chan struct{}
}

func (census) Describe(to chan<- *prometheus.Desc) {
	to <- objectsMetric
	to <- deleteMetric
	to <- blockedMetric
}

func (c census) leads() bool {
	select {
	case <-c.elected:
		return true
	default:
		return false
	}
}

func (c census) Collect(to chan<- prometheus.Metric) {
	if !c.leads() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, kind := range kinds.All {
		objects, err := kinds.List[v1alpha1.Object](ctx, c.cache, kind, client.UnsafeDisableDeepCopy)
		if err != nil {
			to <- prometheus.NewInvalidMetric(objectsMetric, err)
			return
		}
		counts := map[string]float64{"ready": 0, "waiting": 0, "deleting": 0}
		for _, obj := range objects {
			counts[c.measure(ctx, obj, to)]++
		}
		for state, count := range counts {
			to <- prometheus.MustNewConstMetric(objectsMetric, prometheus.GaugeValue, count, kind.Name, state)
		}
	}
}

// measure reports on an object's delete, and returns its state.
func (c census) measure(ctx context.Context, obj v1alpha1.Object, to chan<- prometheus.Metric) string {
	var cluster v1alpha1.Cluster
	_ = c.cache.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: v1alpha1.ClusterOf(obj)}, &cluster, client.UnsafeDisableDeepCopy) // With none, there is no outage.
	if v1alpha1.IsReady(obj) && lifecycle.Outage(&cluster) == nil {
		return "ready"
	} else if obj.GetDeletionTimestamp() == nil {
		return "waiting"
	}
	since := func(metric *prometheus.Desc, start time.Time, more ...string) {
		labels := append([]string{v1alpha1.KindOf(obj), obj.GetNamespace(), obj.GetName()}, more...)
		to <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, time.Since(start).Seconds(), labels...)
	}
	since(deleteMetric, obj.GetDeletionTimestamp().Time)
	switch wait := obj.GetProgress().Waiting; {
	case wait == nil:
	case lifecycle.AboutResources(wait):
		for _, entry := range lifecycle.LedgerOf(obj).Entries {
			if problem := entry.Problem; problem != nil && problem.Class != v1alpha1.Pending && entry.State.MayExist() {
				since(blockedMetric, problem.Since.Time, string(problem.Class), entry.Key)
			}
		}
	case wait.Fix != "" || wait.Reason == v1alpha1.ErrorReason:
		since(blockedMetric, wait.Since.Time, wait.Reason, "")
	}
	return "deleting"
}
