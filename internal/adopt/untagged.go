package adopt

import (
	"cmp"
	"context"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// The first release gave hosts no placement tag. Theirs has to be worked out from the names that it gave them.

// unknownTemplate stands for the hash of a template that no object has any more.
const unknownTemplate = "00000"

func roleOf(cluster *v1alpha1.Cluster, machine *foundMachine) string {
	if parentName(machine.host.Name) == cluster.Name+"-cp" {
		return cmp.Or(machine.placement.Role, provider.ControlPlaneRole)
	}
	return cmp.Or(machine.placement.Role, provider.WorkerRole)
}

func parentName(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }

func (a *adoption) placeUntagged(ctx context.Context, machine *foundMachine) provider.Placement {
	placement := provider.Placement{Role: roleOf(a.cluster, machine)}
	if api, err := a.Workload(ctx, a.cluster); err == nil {
		if node, _ := api.Node(ctx, machine.host.Name); node != nil { // With no Node, the template's version is taken.
			placement.Version = v1alpha1.Version(node.Status.NodeInfo.KubeletVersion)
		}
	}
	if placement.Role == provider.ControlPlaneRole {
		if placement.Version == "" {
			placement.Role = provider.FirstRole // Nothing proves that the cluster has run.
		}
		for _, known := range a.machines {
			if known.IsControlPlane() && known.Spec.Version == cmp.Or(placement.Version, a.cluster.Spec.Version) {
				placement.TemplateHash = known.Labels[v1alpha1.TemplateHashLabel]
			}
		}
		return placement
	}
	setName := parentName(machine.host.Name)
	if set := a.sets[setName]; set != nil {
		placement.Set = setName
	} else if deployment := a.deployments[parentName(setName)]; deployment != nil {
		placement.Deployment, placement.TemplateHash = deployment.Name, unknownTemplate
	}
	return placement
}
