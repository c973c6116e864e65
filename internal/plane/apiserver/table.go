package apiserver

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
)

// coreTable prints events with their text, and the other kinds by name and time.
type coreTable struct{ rest.TableConvertor }

func (t coreTable) ConvertToTable(ctx context.Context, obj, tableOptions runtime.Object) (*metav1.Table, error) {
	table, err := t.TableConvertor.ConvertToTable(ctx, obj, tableOptions)
	if err != nil {
		return nil, err
	}
	for i, row := range table.Rows {
		event, ok := row.Object.Object.(*corev1.Event)
		if !ok {
			break
		}
		if table.Rows[i].Cells = cellsOf(event); i == 0 && table.ColumnDefinitions != nil {
			table.ColumnDefinitions = nil
			for _, name := range []string{"Last Seen", "Type", "Reason", "Object", "Message"} {
				table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: name, Type: "string"})
			}
		}
	}
	return table, nil
}

func cellsOf(event *corev1.Event) []any {
	about := strings.ToLower(event.InvolvedObject.Kind) + "/" + event.InvolvedObject.Name
	return []any{metatable.ConvertToHumanReadableDateType(event.LastTimestamp), event.Type, event.Reason, about, event.Message}
}
