package view

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// DeletePlan lists what a delete of n would delete, keep and skip, in its order. The Secrets are its namespace's.
func DeletePlan(n *Node, inNamespace []corev1.Secret, abandon bool) (rows [][]string) {
	// Workers go before the control plane, which is a cluster's first child.
	for _, child := range slices.Backward(n.Children) {
		rows = append(rows, DeletePlan(child, inNamespace, abandon)...)
	}
	ledger := LedgerOf(n.Object)
	var held []string
	for _, entry := range slices.Backward(ledger.Entries) {
		if entry.Type == engine.SearchType {
			rows = append(rows, insidePlan(n, ledger)...)
			continue
		}
		action, note := fate(entry, ledger.Unproven)
		// Only a delete that has been tried shows what is blocked.
		if blocked := deleting(n.Object) && entry.Problem != nil && entry.Problem.Class != v1alpha1.Pending; abandon && action == "delete" && blocked {
			action, note, held = "abandon", entry.Problem.Message, append(held, engine.HeldBack(ledger, entry.Key)...)
		} else if slices.Contains(held, entry.Key) {
			action, note = "abandon", "unless it can go while what is abandoned stays"
		}
		rows = append(rows, []string{action, entry.Type, entry.Name, note})
	}
	if owner, ok := n.Object.(secrets.Owner); ok {
		for i := range inNamespace {
			if secret := &inNamespace[i]; secrets.MadeFor(secret, owner) {
				rows = append(rows, []string{"delete", "Secret", secret.Name, ""})
			} else if controllerutil.ContainsFinalizer(secret, secrets.HoldFinalizer(owner)) {
				rows = append(rows, []string{"keep", "Secret", secret.Name, "it is yours"})
			}
		}
	}
	var note string
	if v1alpha1.Protected(n.Object) {
		note = "it is protected, and holds the delete up"
	}
	return append(rows, []string{"delete", n.Key().Kind, n.GetName(), note})
}

// insidePlan lists what a cluster is known to have made for itself. The delete looks for it again, and for more.
func insidePlan(n *Node, ledger *v1alpha1.Ledger) (rows [][]string) {
	if ledger.Inventory == nil || deleting(n.Object) && ledger.Entry(provider.SearchKey).State == v1alpha1.Gone {
		return nil
	}
	for _, service := range ledger.Inventory.Services {
		rows = append(rows, []string{"delete", "balancer of Service", service.Name, service.Address})
	}
	for _, volume := range ledger.Inventory.Volumes {
		if volume.Retain {
			rows = append(rows, []string{"keep", "volume", volume.Name, volume.ID + " has the reclaim policy Retain"})
		} else {
			rows = append(rows, []string{"delete", "volume", volume.Name, volume.ID + ", if the cluster made it"})
		}
	}
	if more := ledger.Inventory.MoreVolumes; more != nil {
		rows = append(rows, []string{"delete", "volume", fmt.Sprint(more.Count, " more"), "those whose reclaim policy is Delete"})
	}
	return rows
}

func fate(entry v1alpha1.LedgerEntry, unproven bool) (action, note string) {
	switch entry.State {
	case v1alpha1.Created, v1alpha1.Deleting:
		return "delete", entry.ID
	case v1alpha1.Borrowed:
		return "keep", entry.ID + " is yours"
	case v1alpha1.Abandoned:
		return "keep", strings.TrimSpace(entry.ID + " was abandoned")
	case v1alpha1.Kept, v1alpha1.Unchecked:
		return "keep", entry.Problem.Message
	case v1alpha1.Gone:
		return "skip", "it is already gone"
	case v1alpha1.Planned, v1alpha1.Refused:
		if !unproven {
			return "skip", "it was never made"
		}
	case v1alpha1.Intended:
	}
	return "delete", "if it is found: a call to make it may have gone out"
}
