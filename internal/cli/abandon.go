package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// markAbandoned lets the delete of all that has resources in a tree go on without those that block it.
func (a *app) markAbandoned(ctx context.Context, root *view.Node) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}}`, v1alpha1.AbandonAnnotation))
	for node := range root.All() {
		if node == root || view.LedgerOf(node.Object).Owner != "" {
			if err := a.api.Patch(ctx, lifecycle.Copy(node.Object), patch); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// leftovers returns the table of the resources that the delete of some trees has left behind.
func leftovers(roots []*view.Node, watched *mirror) string {
	var rows [][]string
	for _, obj := range watched.remarkable() {
		ledger := view.LedgerOf(obj)
		for _, entry := range ledger.Entries {
			if stays(entry) && slices.ContainsFunc(objectsOf(roots), func(own v1alpha1.Object) bool { return own.GetUID() == obj.GetUID() }) {
				rows = append(rows, leftoverRow(entry, ledger.Owner))
			}
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return leftoverTable(rows)
}

func stays(entry v1alpha1.LedgerEntry) bool { return entry.State.Stays() && entry.Problem != nil }

func leftoverRow(entry v1alpha1.LedgerEntry, owner string) []string {
	return []string{string(entry.State), entry.Type, entry.Name, cmp.Or(entry.ID, "unknown; its owner's ID is "+owner), entry.Problem.Message}
}

func leftoverTable(rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	return "\nThese stay, and may cost money, until you delete them:\n" + console.Table(append([][]string{{"STATE", "TYPE", "NAME", "ID", "WHY"}}, rows...))
}
