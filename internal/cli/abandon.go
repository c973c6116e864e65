package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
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

// leftovers collects the resources that a delete abandons.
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
	ledger := view.LedgerOf(obj)
	for _, entry := range ledger.Entries {
		if l.objects[obj.GetUID()] && entry.State == v1alpha1.Abandoned && entry.Problem != nil {
			l.rows[ledger.Owner+entry.Key] = []string{entry.Type, entry.Name, cmp.Or(entry.ID, "unknown; its owner tag is "+ledger.Owner), entry.Problem.Message}
		}
	}
}

func (l *leftovers) report() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.rows) == 0 {
		return ""
	}
	rows := append([][]string{{"TYPE", "NAME", "ID", "WHY"}}, slices.SortedFunc(maps.Values(l.rows), slices.Compare)...)
	return "\nThese were abandoned. They stay, and may cost money, until you delete them:\n" + view.Table(rows)
}
