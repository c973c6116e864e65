package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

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

// leftovers collects the resources that a delete leaves behind.
type leftovers struct {
	objects map[types.UID]bool

	mutex sync.Mutex
	rows  map[string][]string
}

func newLeftovers(roots []*view.Node) *leftovers {
	l := &leftovers{objects: map[types.UID]bool{}, rows: map[string][]string{}}
	for _, root := range roots {
		for node := range root.All() {
			l.objects[node.GetUID()] = true
		}
	}
	return l
}

func (l *leftovers) note(obj v1alpha1.Object) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.objects[obj.GetUID()] {
		return
	}
	ledger := view.LedgerOf(obj)
	maps.DeleteFunc(l.rows, func(key string, _ []string) bool { return strings.HasPrefix(key, ledger.Owner+"/") })
	for _, entry := range ledger.Entries {
		if entry.State.Stays() && entry.Problem != nil {
			l.rows[ledger.Owner+"/"+entry.Key] = leftoverRow(entry, ledger.Owner)
		}
	}
}

func (l *leftovers) report() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return leftoverTable(slices.SortedFunc(maps.Values(l.rows), slices.Compare))
}

func leftoverRow(entry v1alpha1.LedgerEntry, owner string) []string {
	return []string{string(entry.State), entry.Type, entry.Name, cmp.Or(entry.ID, "unknown; its owner's ID is "+owner), entry.Problem.Message}
}

func leftoverTable(rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	return "\nThese stay, and may cost money, until you delete them:\n" + console.Table(append([][]string{{"STATE", "TYPE", "NAME", "ID", "WHY"}}, rows...))
}
