//go:build linux

package aws_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
)

func TestCallsAtRestDoNotGrowWithTheMachines(t *testing.T) {
	fleet := newFleet(t)
	few := fleet.growTo(2).callsAMinute()
	if many := fleet.growTo(12).callsAMinute(); many > few+1 || many > 40 {
		t.Errorf("2 workers take %.1f calls a minute, and 12 take %.1f", few, many)
	}
}

func BenchmarkCallsAtRest(b *testing.B) {
	fleet := newFleet(b).growTo(1000)
	for b.Loop() {
		b.ReportMetric(fleet.callsAMinute(), "calls/min")
	}
	b.ReportMetric(0, "ns/op")
}

// fleet is a cluster whose workers have instances, on which nothing boots.
type fleet struct {
	*conformance.Plane
	workers int
}

func newFleet(t testing.TB) *fleet {
	c := newCloud(t, plainAWS)
	bed := c.Bed
	bed.Cluster.Spec.Workers = nil
	bed.Start = func() provider.Registry {
		connector, _ := c.Start()["aws"].(provider.Connector)
		return provider.Registry{"aws": withNoAPI{connector}}
	}
	p := conformance.NewPlane(t, bed).Build() // The whole account goes with the test.
	cluster := p.Cluster()
	cluster.Status.Initialized, cluster.Status.Version = true, cluster.Spec.Version
	lab.Check(t, p.User.Status().Update(ctx, cluster))
	p.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "script"}, Data: map[string][]byte{"value": []byte("#!/bin/sh\n")}})
	return &fleet{Plane: p}
}

type withNoAPI struct{ provider.Connector }

func (p withNoAPI) Connect(credentials provider.Credentials) provider.Provider {
	p.Connector, _ = p.Connector.Connect(credentials).(provider.Connector)
	return p
}

func (withNoAPI) Workload(*v1alpha1.Cluster, bootstrap.PKI) (workload.Cluster, error) {
	return nil, errors.New("nothing boots")
}

// growTo adds workers that have nothing left to bootstrap, a few at a time.
func (f *fleet) growTo(workers int) *fleet {
	const batch = 25
	for f.workers < workers {
		f.workers++
		machine := &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("web-", f.workers), Labels: map[string]string{v1alpha1.ClusterNameLabel: "shop"}}}
		machine.Spec.Bootstrap.DataSecretName = "script"
		f.Create(machine)
		if f.workers%batch == 0 || f.workers == workers {
			f.Run(func() bool { return !slices.ContainsFunc(f.Machines(), launching) })
		}
	}
	for _, machine := range f.Machines() {
		machine = machine.DeepCopy()
		machine.Status.Conditions = slices.DeleteFunc(machine.Status.Conditions, func(c metav1.Condition) bool { return c.Type == v1alpha1.BootstrappedCondition })
		machine.Status.Conditions = append(machine.Status.Conditions, metav1.Condition{Type: v1alpha1.BootstrappedCondition, Status: metav1.ConditionTrue})
		lab.Must(0, f.User.Status().Update(ctx, machine))
	}
	return f
}

func launching(machine *v1alpha1.Machine) bool {
	host := machine.Status.Ledger.Entry(provider.HostKey)
	return host == nil || host.ID == "" || host.Problem != nil
}

// callsAMinute reconciles every object at each resync, and counts the calls of three minutes after a first two.
func (f *fleet) callsAMinute() float64 {
	pass := func(duration time.Duration) {
		for range duration / lifecycle.Resync {
			f.Skip(lifecycle.Resync)
			f.Round()
		}
	}
	pass(2 * time.Minute)
	f.Calls = nil
	began := f.Now()
	pass(3 * time.Minute)
	return float64(len(f.Calls)) / f.Now().Sub(began).Minutes()
}
