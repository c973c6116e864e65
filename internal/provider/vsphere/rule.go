package vsphere

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// A rule has no room for a mark but its name, which has its cluster's whole ID.
const rulePrefix = "slipway-control-plane-"

// rule is a DRS rule that keeps a cluster's control-plane machines on different hosts of one compute cluster.
type rule struct {
	*types.ClusterAntiAffinityRuleSpec
	compute types.ManagedObjectReference
}

func (r rule) id() string { return r.compute.Value + "/" + r.Name }

// rulesOf returns a cluster's rules, or with no ID those of all.
func (s *session) rulesOf(ctx context.Context, cluster string) (rules []rule, _ error) {
	computes, err := retrieveAll[mo.ClusterComputeResource](ctx, s, "ClusterComputeResource", []string{"configurationEx"})
	for _, compute := range computes {
		configuration, ok := compute.ConfigurationEx.(*types.ClusterConfigInfoEx)
		if !ok {
			continue
		}
		for _, each := range configuration.Rule {
			if own, ok := each.(*types.ClusterAntiAffinityRuleSpec); ok && (own.Name == rulePrefix+cluster || cluster == "" && strings.HasPrefix(own.Name, rulePrefix)) {
				rules = append(rules, rule{own, compute.Self})
			}
		}
	}
	return rules, err
}

func (s *session) ruleItems(ctx context.Context, q query) ([]item, error) {
	rules, err := s.rulesOf(ctx, cmp.Or(q.Cluster, q.Ref.Owner))
	return resource.Map(rules, func(r rule) item {
		cluster := strings.TrimPrefix(r.Name, rulePrefix)
		return item{Found: engine.Found{ID: r.id()}, Name: r.Name, Tags: mark{Owner: cluster, Cluster: cluster, Key: "rule-" + r.compute.Value}.tags()}
	}), err
}

func (s *session) changeRule(ctx context.Context, compute types.ManagedObjectReference, change types.ClusterRuleSpec) error {
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	return finish(ctx)(object.NewClusterComputeResource(client, compute).Reconfigure(ctx, &types.ClusterConfigSpecEx{RulesSpec: []types.ClusterRuleSpec{change}}, true))
}

func (s *session) deleteRule(ctx context.Context, ref engine.Ref, id string) error {
	rules, err := s.rulesOf(ctx, ref.Owner)
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.id() == id }); i >= 0 {
		return s.changeRule(ctx, rules[i].compute, types.ClusterRuleSpec{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationRemove, RemoveKey: rules[i].Key}})
	}
	return err
}

// keepApart puts a cluster's running control-plane machines in a rule. One that is not on yet is left out,
// or DRS would refuse to start the fourth machine of a rollout on three hosts.
func (s *session) keepApart(ctx context.Context, cluster string) error {
	s.ruling.Lock()
	defer s.ruling.Unlock()
	members, err := s.controlPlaneByCompute(ctx, cluster)
	if err != nil || len(members) == 0 {
		return err
	}
	rules, err := s.rulesOf(ctx, cluster)
	if err != nil {
		return err
	}
	for compute, machines := range members {
		change := types.ClusterRuleSpec{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}}
		wanted := &types.ClusterAntiAffinityRuleSpec{ClusterRuleInfo: types.ClusterRuleInfo{Name: rulePrefix + cluster, Enabled: new(true)}}
		if i := slices.IndexFunc(rules, func(r rule) bool { return r.compute == compute }); i >= 0 {
			change.Operation, wanted = types.ArrayUpdateOperationEdit, rules[i].ClusterAntiAffinityRuleSpec
		}
		if !slices.ContainsFunc(machines, func(machine types.ManagedObjectReference) bool { return !slices.Contains(wanted.Vm, machine) }) {
			continue
		}
		wanted.Vm, change.Info = machines, wanted
		if err := s.changeRule(ctx, compute, change); err != nil {
			return err
		}
	}
	return nil
}

// controlPlaneByCompute has the compute clusters that run at least two, which a rule needs.
func (s *session) controlPlaneByCompute(ctx context.Context, cluster string) (map[types.ManagedObjectReference][]types.ManagedObjectReference, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	all, err := s.vmsOf(ctx, cluster)
	all = slices.DeleteFunc(all, func(v *vm) bool {
		return !v.inControlPlane() || v.ResourcePool == nil || v.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn
	})
	if len(all) < 2 {
		return nil, err
	}
	members := map[types.ManagedObjectReference][]types.ManagedObjectReference{}
	for _, v := range all {
		owner, err := object.NewResourcePool(client, *v.ResourcePool).Owner(ctx)
		if err != nil {
			return nil, err
		}
		members[owner.Reference()] = append(members[owner.Reference()], v.Self)
	}
	maps.DeleteFunc(members, func(compute types.ManagedObjectReference, machines []types.ManagedObjectReference) bool {
		return compute.Type != "ClusterComputeResource" || len(machines) < 2
	})
	return members, nil
}
