package vsphere

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Survey implements provider.Adopter.
func (p vCenter) Survey(ctx context.Context, survey *provider.Survey) error {
	if survey.Record == nil {
		return engine.Errorf(v1alpha1.Invalid, "only Cluster API's objects say which virtual machines are a cluster's").WithFix("use --from-cluster-api.")
	}
	var record struct {
		Spec struct {
			ClusterModules []struct{ TargetObjectName, ModuleUUID string }
		}
	}
	if err := json.Unmarshal(survey.Record, &record); err != nil {
		return fmt.Errorf("reading what Cluster API has recorded: %w", err)
	}
	for _, module := range record.Spec.ClusterModules {
		survey.Resources.Keep("cluster-module", module.TargetObjectName, module.ModuleUUID, "it holds nothing and costs nothing: `govc cluster.module.rm` removes it")
	}
	survey.Needs = map[string][]string{engine.SearchType: nil}
	spec := survey.Cluster.Spec.Provider.VSphere
	datacenter, err := p.datacenters(ctx, query{Ref: engine.Ref{ID: string(spec.Datacenter)}})
	if err != nil {
		return err
	}
	survey.Resources.Borrow(v1alpha1.LedgerEntry{Key: datacenterType, Type: datacenterType, Name: cmp.Or(string(spec.Datacenter), "*"), ID: datacenter[0].ID, Outputs: datacenter[0].Outputs})
	for _, host := range survey.Hosts {
		if err := p.surveyHost(ctx, survey, host); err != nil {
			return p.explain("look for virtual machine "+host.Name, err)
		}
	}
	return nil
}

// surveyHost goes by the BIOS UUID of a provider ID. A name proves nothing.
func (s *session) surveyHost(ctx context.Context, survey *provider.Survey, host *provider.RunningHost) error {
	var record struct{ Spec struct{ ProviderID string } }
	_ = json.Unmarshal(host.Record, &record) // A Machine may have none.
	bios := strings.TrimPrefix(cmp.Or(record.Spec.ProviderID, host.ProviderID), providerIDPrefix)
	if bios == "" {
		all, err := s.allVMs(ctx)
		for _, v := range all {
			if v.Name == host.Name && v.mark.Owner == "" {
				survey.Resources.Keep(vmType, v.Name, v.instance(), "it has the name of a machine that has no provider ID, and nothing else proves whose it is")
			}
		}
		return err
	}
	refs, err := s.byUUID(ctx, bios, false)
	if len(refs) > 1 {
		return engine.Errorf(v1alpha1.Invalid, "%d virtual machines have the BIOS UUID of %s", len(refs), host.Name).WithFix("give the copies another, or remove them.")
	} else if len(refs) == 0 {
		return err
	}
	found, err := s.readVM(ctx, refs[0])
	if err != nil {
		return err
	}
	it := found.item()
	if it.Status != engine.Ready {
		host.Trouble = it.Detail
	}
	delete(it.Outputs, reportedOutput)
	it.Adopt(survey, &host.Resources, vmType, provider.HostKey)
	return nil
}

// Tag implements provider.Adopter.
func (p vCenter) Tag(ctx context.Context, ledger *v1alpha1.Ledger, placement string) error {
	return p.setOnAdopted(ctx, ledger, func(entry v1alpha1.LedgerEntry) map[string]string {
		own := mark{Instance: entry.ID, Owner: ledger.Owner, Key: entry.Key, Cluster: ledger.Cluster, Name: entry.Name, Placement: placement, AdoptedAs: ledger.Adoption.Name}
		return map[string]string{markKey: own.String()}
	})
}

// Untag implements provider.Adopter.
func (p vCenter) Untag(ctx context.Context, ledger *v1alpha1.Ledger) error {
	return p.setOnAdopted(ctx, ledger, func(v1alpha1.LedgerEntry) map[string]string { return map[string]string{markKey: "", holderKey: ""} })
}

func (s *session) setOnAdopted(ctx context.Context, ledger *v1alpha1.Ledger, settings func(v1alpha1.LedgerEntry) map[string]string) error {
	for _, entry := range provider.AdoptedEntries(ledger) {
		found, err := s.findVM(ctx, entry.ID, entry.Outputs[objectOutput])
		if found != nil && err == nil {
			err = s.reconfigure(ctx, found.Self, settings(entry))
		}
		if err != nil {
			return s.explain("mark virtual machine "+entry.Name, err)
		}
	}
	return nil
}
