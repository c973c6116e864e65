package history

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
)

// The records of what is gone are kept for this long, and no more than the latest so many.
const (
	MaxAge     = 90 * 24 * time.Hour
	MaxRecords = 1000
)

// Prune dates the records whose subjects it finds gone, and deletes those beyond the bounds. The cache has all of Slipway's objects.
func Prune(ctx context.Context, live, cache client.Reader, api client.Writer, now time.Time) error {
	records := &metav1.PartialObjectMetadataList{}
	records.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kinds.Record.Name + "List"))
	if err := live.List(ctx, records); err != nil {
		return err
	}
	alive := map[string]bool{}
	for _, kind := range kinds.All {
		objects, err := kinds.List[v1alpha1.Object](ctx, cache, kind, client.UnsafeDisableDeepCopy)
		if err != nil {
			return err
		}
		for _, obj := range objects {
			alive[string(obj.GetUID())] = true
		}
	}
	for i := range records.Items {
		record := &records.Items[i]
		record.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kinds.Record.Name))
		if dated := !goneAt(record).IsZero(); dated != alive[record.Name] {
			continue
		}
		// One that the cache had not seen yet loses its date again.
		patch := client.MergeFrom(record.DeepCopy())
		if metav1.SetMetaDataLabel(&record.ObjectMeta, v1alpha1.GoneLabel, strconv.FormatInt(now.Unix(), 10)); alive[record.Name] {
			delete(record.Labels, v1alpha1.GoneLabel)
		}
		if err := api.Patch(ctx, record.DeepCopy(), patch); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	for _, record := range beyondBounds(records.Items, now) {
		if err := api.Delete(ctx, &record); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func goneAt(record *metav1.PartialObjectMetadata) time.Time {
	seconds, err := strconv.ParseInt(record.Labels[v1alpha1.GoneLabel], 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

func beyondBounds(records []metav1.PartialObjectMetadata, now time.Time) []metav1.PartialObjectMetadata {
	gone := slices.DeleteFunc(records, func(record metav1.PartialObjectMetadata) bool { return goneAt(&record).IsZero() })
	slices.SortFunc(gone, func(a, b metav1.PartialObjectMetadata) int {
		return cmp.Or(goneAt(&b).Compare(goneAt(&a)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})
	for i := range gone {
		if i == MaxRecords || now.Sub(goneAt(&gone[i])) > MaxAge {
			return gone[i:]
		}
	}
	return nil
}
