package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/clock"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Leftover is a resource that exists, though its receipt does not say that it stays.
type Leftover struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
	ID   string `json:"id"`
}

// Verify asks the cloud for all that has the subject's tags, and by its ID for each deleted resource that had none.
// With an error, it returns what it did find.
func Verify(ctx context.Context, chosen provider.Provider, record v1alpha1.RecordSpec) (left []Leftover, _ error) {
	cloud := record.Cloud
	around := &v1alpha1.Cluster{}
	around.Name, around.Namespace = record.Subject.Name, record.Subject.Namespace
	if cloud.Settings != "" { // With no ID, a listing has all of every owner, so also a machine's that has no cluster.
		if err := json.Unmarshal([]byte(cloud.Settings), &around.Spec.Provider); err != nil {
			return nil, fmt.Errorf("the record's settings are damaged: %w", err)
		}
	}
	ledger := &v1alpha1.Ledger{Provider: cloud.Provider, Cluster: cloud.ID, Account: cloud.Account, Access: cloud.Access}
	observer := engine.Engine{Cloud: chosen.Cloud(), Clock: clock.RealClock{}, Ledger: ledger}
	if err := observer.CheckAccount(ctx); err != nil {
		return nil, err
	}
	tagged, unchecked := provider.InventoryAround(ctx, chosen, around)
	for _, resource := range tagged {
		stays := func(line v1alpha1.RecordedResource) bool {
			sameKey := line.Owner == resource.Owner && line.Key == resource.Key || line.Key == resource.Owner+"/"+resource.Key
			return line.Fate != v1alpha1.Gone && (line.ID == resource.ID || line.ID == "" && sameKey)
		}
		if (resource.Cluster == cloud.ID || resource.Owner == cloud.ID) && !slices.ContainsFunc(record.Resources, stays) {
			left = append(left, Leftover{resource.Type, resource.Name, resource.ID})
		}
	}
	for _, line := range record.Resources {
		if line.Untagged == nil || line.Fate != v1alpha1.Gone || line.ID == "" || slices.ContainsFunc(left, func(l Leftover) bool { return l.ID == line.ID }) {
			continue
		}
		ledger.Owner, ledger.Entries = line.Owner, []v1alpha1.LedgerEntry{{
			Key: line.Key, Type: line.Type, Name: line.Name, ID: line.ID, State: v1alpha1.Created, Location: line.Untagged.Location, Outputs: line.Untagged.Outputs,
			Inside: line.Untagged.Inside, Adopted: !line.Untagged.Inside, CreationTime: line.Untagged.CreationTime,
		}}
		if exists, err := observer.Exists(ctx, line.Key); err != nil {
			unchecked = errors.Join(unchecked, fmt.Errorf("%s %s: %w", line.Type, line.ID, err))
		} else if exists {
			left = append(left, Leftover{line.Type, line.Name, line.ID})
		}
	}
	return left, unchecked
}
