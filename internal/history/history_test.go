package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
)

func TestNoEditIsLostWhenManyComeAtOnce(t *testing.T) {
	api, subject := fake.NewClientBuilder().WithScheme(kinds.Scheme).Build(), v1alpha1.Subject{UID: "one"}
	var writer Writer
	var group sync.WaitGroup
	for i := range 300 {
		group.Go(func() {
			entries := []v1alpha1.LedgerEntry{{Key: "host", State: v1alpha1.Gone}}
			if err := writer.Write(t.Context(), api, api, subject, Resources(strconv.Itoa(i), entries, metav1.Now())); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	var record v1alpha1.Record
	if err := api.Get(t.Context(), client.ObjectKey{Name: "one"}, &record); err != nil || len(record.Spec.Resources) != 300 || len(writer.queues) > 0 {
		t.Errorf("it has %d resources, and %d queues are left: %v", len(record.Spec.Resources), len(writer.queues), err)
	}
}

func TestAFullRecordKeepsItsCreateAndWhatStays(t *testing.T) {
	var record v1alpha1.RecordSpec
	for i := range maxResources + 1 {
		Event(v1alpha1.HistoryEvent{Action: v1alpha1.ChangeAction, Generation: int64(i + 1)})(&record)
		Resources(strconv.Itoa(i), []v1alpha1.LedgerEntry{{State: v1alpha1.Gone}}, metav1.Time{})(&record)
	}
	Resources("last", []v1alpha1.LedgerEntry{{State: v1alpha1.Kept}}, metav1.Time{})(&record)
	if len(record.Events) != maxEvents || record.Events[0].Generation != 1 || record.Events[maxEvents-1].Generation != maxResources+1 {
		t.Errorf("it has %d events, from %+v", len(record.Events), record.Events[0])
	}
	kept := slices.ContainsFunc(record.Resources, func(line v1alpha1.RecordedResource) bool { return line.Fate == v1alpha1.Kept })
	if len(record.Resources) != maxResources || record.OmittedResources != 2 || !kept {
		t.Errorf("it has %d resources and omits %d; the kept one is there: %t", len(record.Resources), record.OmittedResources, kept)
	}
}

func TestRecordsAreKeptWhileTheirSubjectLivesAndThenWithinBounds(t *testing.T) {
	now := time.Now()
	objects := []client.Object{&v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "shop", UID: "alive"}}}
	for _, name := range []string{"alive", "just-gone"} {
		objects = append(objects, &v1alpha1.Record{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for i := range MaxRecords {
		gone := map[string]string{v1alpha1.GoneLabel: strconv.FormatInt(now.Add(-time.Duration(i+1)*time.Hour).Unix(), 10)}
		objects = append(objects, &v1alpha1.Record{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("gone-", i), Labels: gone}})
	}
	api := fake.NewClientBuilder().WithScheme(kinds.Scheme).WithObjects(objects...).Build()
	for _, step := range []struct {
		later time.Duration
		left  int
	}{{0, 1 + MaxRecords}, {MaxAge - time.Minute, 2}, {MaxAge + time.Minute, 1}} {
		if err := Prune(t.Context(), api, api, api, now.Add(step.later)); err != nil {
			t.Fatal(err)
		}
		if left, err := List(t.Context(), api, ""); err != nil || len(left) != step.left || left[0].Name != "alive" {
			t.Fatalf("after %s there are %d, not %d: %v", step.later, len(left), step.left, err)
		}
	}
}

func TestAChangeIsToldWithNoValueThatCouldBeASecret(t *testing.T) {
	var before, after any
	err := yaml.Unmarshal([]byte(`{version: v1, workers: [{name: a, replicas: 1, bootstrap: {preKubeadmCommands: [login one]}}, {name: b}]}`), &before)
	if err == nil {
		err = yaml.Unmarshal([]byte(`{version: v2, workers: [{name: a, bootstrap: {preKubeadmCommands: [login hunter2]}, nodeLabels: {version: hunter2}}, {name: c}]}`), &after)
	}
	const want = "version v1 → v2, workers[a].bootstrap.preKubeadmCommands, workers[a].nodeLabels.version, workers[a].replicas 1 → none, workers[b] removed, workers[c] added"
	if got := strings.Join(Differences("", before, after), ", "); err != nil || got != want {
		t.Errorf("it tells %q (%v)", got, err)
	}
}
