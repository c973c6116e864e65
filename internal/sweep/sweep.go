// Package sweep deletes resources whose ledger is lost. It makes new ledgers
// from their tags, so the engine deletes them as it would any others.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/utils/clock"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// GroupOf returns the ID of a resource's cluster, or for a machine with none the machine's.
func GroupOf(resource provider.Tagged) string { return cmp.Or(resource.Cluster, resource.Owner) }

// Marks returns the marks by cluster ID. Like any delete, a sweep goes on without those that it may not read.
func Marks(ctx context.Context, chosen provider.Provider, around *v1alpha1.Cluster) (map[string]provider.Mark, error) {
	texts, err := chosen.Marks(ctx, around)
	if err != nil && engine.ClassOf(err) != v1alpha1.Denied {
		return nil, fmt.Errorf("reading who holds each cluster: %w", err)
	}
	marks := map[string]provider.Mark{}
	for id, text := range texts {
		marks[id] = provider.ParseMark(text)
	}
	return marks, nil
}

// CheckUnprotected refuses the sweep of a cluster whose mark says that it is protected.
func CheckUnprotected(mark provider.Mark) error {
	if mark.Protected {
		return fmt.Errorf("cluster %s is protected by plane %s", mark.Cluster, mark.Holder.Plane)
	}
	return nil
}

// Sweep is the delete of one group's resources.
type Sweep struct {
	cloud engine.Cloud
	// stages are the ledgers of the machines, then that of their cluster.
	stages [2][]*v1alpha1.Ledger
}

// New returns the delete of those resources that are in a group.
func New(cloud engine.Cloud, group string, resources []provider.Tagged) *Sweep {
	s := &Sweep{cloud: cloud}
	for _, ledger := range Ledgers(group, resources) {
		if ledger.Owner != group {
			s.stages[0] = append(s.stages[0], ledger)
			continue
		}
		// Machines alone may be strays of a cluster that lives.
		if s.stages[1] = append(s.stages[1], ledger); cloud.Search != nil && ledger.Cluster == group {
			AddSearch(ledger)
		}
	}
	return s
}

// Ledgers returns one for each owner of the resources that are in a group.
func Ledgers(group string, resources []provider.Tagged) (all []*v1alpha1.Ledger) {
	ledgers := map[string]*v1alpha1.Ledger{}
	for _, resource := range resources {
		if GroupOf(resource) != group {
			continue
		}
		ledger := ledgers[resource.Owner]
		if ledger == nil {
			ledger = &v1alpha1.Ledger{Owner: resource.Owner, Cluster: resource.Cluster}
			ledgers[resource.Owner], all = ledger, append(all, ledger)
		}
		var born *metav1.Time
		if resource.AdoptedAs != "" {
			if ledger.Adoption = (&v1alpha1.Adoption{Name: resource.AdoptedAs}); !resource.Created.IsZero() {
				born = &metav1.Time{Time: resource.Created}
			}
		}
		if ledger.Entry(resource.Key) == nil { // An entry stands for all that have its tags.
			ledger.Entries = append(ledger.Entries, v1alpha1.LedgerEntry{
				Key: resource.Key, Type: resource.Type, Name: resource.Name, ID: resource.ID,
				State: v1alpha1.Created, Location: resource.Location, DependsOn: resource.DependsOn, Outputs: resource.Outputs,
				Adopted: resource.AdoptedAs != "", CreationTime: born,
			})
		}
	}
	return all
}

// AddSearch has a cluster's own resources looked for once nothing can make more, and before all else goes.
func AddSearch(ledger *v1alpha1.Ledger) {
	search := v1alpha1.LedgerEntry{Key: provider.SearchKey, Type: engine.SearchType, Name: provider.Search().Name, State: v1alpha1.Intended}
	for _, entry := range ledger.Entries {
		if entry.Key != provider.ControlPlaneKey && !slices.Contains(engine.HeldBack(ledger, entry.Key), provider.ControlPlaneKey) {
			search.DependsOn = append(search.DependsOn, entry.Key)
		}
	}
	if controlPlane := ledger.Entry(provider.ControlPlaneKey); controlPlane != nil {
		controlPlane.DependsOn = append(slices.Clone(controlPlane.DependsOn), search.Key)
	}
	ledger.Entries = append(ledger.Entries, search)
}

// Run deletes until all is gone or ctx ends. It returns what was still in the way then, and what stays on purpose.
func (s *Sweep) Run(ctx context.Context) (left []v1alpha1.LedgerEntry, done bool) {
	for _, ledgers := range s.stages {
		for {
			finished := true
			for _, ledger := range ledgers {
				// A call is not cut short, so that each problem is the cloud's own.
				remover := engine.Engine{Cloud: s.cloud, Clock: clock.RealClock{}, Ledger: ledger}
				finished = remover.Teardown(context.WithoutCancel(ctx), engine.TeardownOptions{}).Done && finished
			}
			if finished {
				break
			}
			select {
			case <-ctx.Done():
				return problemsIn(ledgers), false
			case <-time.After(s.cloud.Poll):
			}
		}
	}
	return problemsIn(s.stages[1]), true
}

func problemsIn(ledgers []*v1alpha1.Ledger) (entries []v1alpha1.LedgerEntry) {
	for _, ledger := range ledgers {
		entries = append(entries, ledger.Entries...)
	}
	return slices.DeleteFunc(entries, func(entry v1alpha1.LedgerEntry) bool { return entry.Problem == nil })
}
