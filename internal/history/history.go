// Package history keeps the Records: who asked for what, and what became of each resource.
package history

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	maxEvents, maxResources, maxText = 200, 4000, 300
	// patience is the longest that a write holds up whoever asks for it.
	patience = 5 * time.Second
	tries    = 5
)

// SubjectOf names an object in its Record.
func SubjectOf(obj v1alpha1.Object) v1alpha1.Subject {
	return v1alpha1.Subject{Kind: v1alpha1.KindOf(obj), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
}

// Edit adds to a record. It may be made more than once.
type Edit func(*v1alpha1.RecordSpec)

// Writer stores edits. Those that come while their record is being written go together in its next write,
// so a thousand machines that end at once do not contend. The zero value is ready for use.
type Writer struct {
	mutex  sync.Mutex
	queues map[types.UID][]*batch
}

type batch struct {
	edits []Edit
	done  chan struct{}
	err   error
}

// Write returns once the edit is stored, or has failed.
func (w *Writer) Write(ctx context.Context, live client.Reader, api client.Writer, subject v1alpha1.Subject, edit Edit) error {
	ahead, own, leads := w.join(subject.UID, edit)
	if !leads {
		<-own.done
		return own.err
	}
	if ahead != nil {
		<-ahead.done
	}
	own.err = Write(ctx, live, api, subject, own.edits...)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.queues[subject.UID] = w.queues[subject.UID][1:]; len(w.queues[subject.UID]) == 0 {
		delete(w.queues, subject.UID)
	}
	close(own.done)
	return own.err
}

// join adds an edit to the batch that waits. The first of a record's queue is being written, and takes no more.
func (w *Writer) join(record types.UID, edit Edit) (ahead, own *batch, leads bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	queue := w.queues[record]
	if len(queue) == 2 {
		queue[1].edits = append(queue[1].edits, edit)
		return nil, queue[1], false
	}
	if len(queue) == 1 {
		ahead = queue[0]
	}
	if w.queues == nil {
		w.queues = map[types.UID][]*batch{}
	}
	own = &batch{edits: []Edit{edit}, done: make(chan struct{})}
	w.queues[record] = append(queue, own)
	return ahead, own, true
}

// Write stores some edits of a subject's record, which it makes if there is none.
func Write(ctx context.Context, live client.Reader, api client.Writer, subject v1alpha1.Subject, edits ...Edit) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for range tries {
		if err = writeOnce(ctx, live, api, subject, edits); err == nil || ctx.Err() != nil || apierrors.IsForbidden(err) {
			break
		}
	}
	return err
}

func writeOnce(ctx context.Context, live client.Reader, api client.Writer, subject v1alpha1.Subject, edits []Edit) error {
	record := &v1alpha1.Record{}
	err := live.Get(ctx, client.ObjectKey{Name: string(subject.UID)}, record)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	before := record.Spec.DeepCopy()
	record.Spec.Subject = subject
	for _, edit := range edits {
		edit(&record.Spec)
	}
	switch {
	case err != nil:
		record.ObjectMeta = metav1.ObjectMeta{Name: string(subject.UID), Labels: map[string]string{v1alpha1.SubjectNamespaceLabel: subject.Namespace}}
		return api.Create(ctx, record)
	case equality.Semantic.DeepEqual(before, &record.Spec):
		return nil
	}
	return api.Update(ctx, record)
}

// Event adds an event. Where the plane and a controller tell of the same one, whichever knows who asked counts.
func Event(event v1alpha1.HistoryEvent) Edit {
	event.By, event.Program, event.Detail = short(event.By), short(event.Program), short(event.Detail)
	return func(record *v1alpha1.RecordSpec) {
		if i := slices.IndexFunc(record.Events, func(told v1alpha1.HistoryEvent) bool { return sameEvent(told, event) }); i >= 0 {
			if record.Events[i].By == "" && event.By != "" {
				record.Events[i] = event
			}
			return
		}
		if record.Events = append(record.Events, event); len(record.Events) > maxEvents {
			record.Events = slices.Delete(record.Events, 1, 2)
			record.OmittedEvents++
		}
	}
}

func sameEvent(a, b v1alpha1.HistoryEvent) bool {
	switch {
	case a.Action != b.Action || a.Object != b.Object:
		return false
	case a.Action == v1alpha1.AccessAction, a.Action == v1alpha1.ChangeAction && a.Generation == 0: // It is not of the spec, so only one party tells of it.
		return equality.Semantic.DeepEqual(a, b)
	case a.Action == v1alpha1.ChangeAction:
		return a.Generation == b.Generation
	case a.Action == v1alpha1.OverrideAction, a.Action == v1alpha1.AbandonAction, a.Action == v1alpha1.RestoreAction, a.Action == v1alpha1.RotateAction:
		return a.Detail == b.Detail
	}
	return a.Object == "" || a.Time.Equal(&b.Time) // A member's name may be used again.
}

func short(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "") }

// List returns the records of a namespace, or with "" of all, the oldest first.
func List(ctx context.Context, api client.Reader, namespace string) ([]v1alpha1.Record, error) {
	var records v1alpha1.RecordList
	var options []client.ListOption
	if namespace != "" {
		options = append(options, client.MatchingLabels{v1alpha1.SubjectNamespaceLabel: namespace})
	}
	err := api.List(ctx, &records, options...)
	slices.SortStableFunc(records.Items, func(a, b v1alpha1.Record) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return records.Items, err
}
