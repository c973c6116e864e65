package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// Settled reports whether an entry is a line of a receipt: a resource that was asked for or borrowed, and whose fate is known.
func Settled(entry v1alpha1.LedgerEntry) bool {
	done := entry.State == v1alpha1.Gone && entry.Type != engine.SearchType
	return done || entry.State == v1alpha1.Borrowed || entry.State.Stays()
}

// Resources adds some of an owner's entries, which are Settled, to the receipt.
func Resources(owner string, entries []v1alpha1.LedgerEntry, now metav1.Time) Edit {
	return func(record *v1alpha1.RecordSpec) {
		for _, entry := range entries {
			line := lineOf(owner, entry, now)
			if add(record, line) && line.Fate == v1alpha1.Abandoned {
				detail := fmt.Sprintf("%s %s (%s): %s", line.Type, line.Name, cmp.Or(line.ID, "no ID is known"), line.Why)
				Event(v1alpha1.HistoryEvent{Time: now, Action: v1alpha1.AbandonAction, Detail: detail})(record)
			}
		}
	}
}

// Strays adds the resources of a machine that has no object, ahead of their delete. Gone settles them.
func Strays(ledger *v1alpha1.Ledger) Edit {
	return func(record *v1alpha1.RecordSpec) {
		for _, entry := range ledger.Entries {
			entry.State, entry.Problem = v1alpha1.Deleting, nil
			add(record, lineOf(ledger.Owner, entry, metav1.Time{}))
		}
	}
}

func lineOf(owner string, entry v1alpha1.LedgerEntry, now metav1.Time) v1alpha1.RecordedResource {
	line := v1alpha1.RecordedResource{Owner: owner, Key: entry.Key, Type: entry.Type, Name: entry.Name, ID: entry.ID, Fate: entry.State}
	if entry.State == v1alpha1.Gone {
		line.ConfirmedAt = &now
	} else if entry.Problem != nil {
		line.Why = short(entry.Problem.Message)
	}
	if entry.Inside || entry.Adopted {
		line.Untagged = &v1alpha1.UntaggedResource{Inside: entry.Inside, CreationTime: entry.CreationTime, Location: entry.Location, Outputs: entry.Outputs}
	}
	return line
}

// add reports whether the line is news.
func add(record *v1alpha1.RecordSpec, line v1alpha1.RecordedResource) bool {
	i := slices.IndexFunc(record.Resources, func(known v1alpha1.RecordedResource) bool {
		return known.Owner == line.Owner && known.Key == line.Key && (known.ID == line.ID || known.ID == "")
	})
	switch {
	case i >= 0 && record.Resources[i].Fate == line.Fate && record.Resources[i].ID == line.ID:
		return false
	case i >= 0:
		record.Resources[i] = line
	case len(record.Resources) < maxResources:
		record.Resources = append(record.Resources, line)
	default:
		record.OmittedResources++
		gone := slices.IndexFunc(record.Resources, func(known v1alpha1.RecordedResource) bool { return known.Fate == v1alpha1.Gone })
		if gone >= 0 && line.Fate != v1alpha1.Gone {
			record.Resources[gone] = line
		}
	}
	return true
}

// Gone closes the receipt of an object whose teardown is through. The ledger is nil if its kind has none.
func Gone(obj v1alpha1.Object, ledger *v1alpha1.Ledger, now metav1.Time) Edit {
	return func(record *v1alpha1.RecordSpec) {
		Event(v1alpha1.HistoryEvent{Time: *obj.GetDeletionTimestamp(), Action: v1alpha1.DeleteAction})(record)
		Event(v1alpha1.HistoryEvent{Time: now, Action: v1alpha1.GoneAction})(record)
		record.GoneAt = cmp.Or(record.GoneAt, &now)
		record.Resources = slices.DeleteFunc(record.Resources, func(line v1alpha1.RecordedResource) bool {
			return line.Fate == v1alpha1.Deleting && ledger != nil && ledger.Entry(line.Owner+"/"+line.Key) != nil // It was abandoned, under that key.
		})
		for i := range record.Resources {
			if line := &record.Resources[i]; line.Fate == v1alpha1.Deleting {
				line.Fate, line.ConfirmedAt = v1alpha1.Gone, &now
			}
		}
		if ledger != nil {
			record.Cloud = v1alpha1.RecordedCloud{Provider: ledger.Provider, ID: ledger.Owner, Account: ledger.Account, Access: ledger.Access}
		}
		if cluster, ok := obj.(*v1alpha1.Cluster); ok {
			settings, _ := json.Marshal(cluster.Spec.Provider) // It has only plain values, and names its Secrets.
			record.Cloud.Settings = string(settings)
			keepSnapshots(record, cluster)
		}
	}
}

// keepSnapshots lists what the cluster's store had at its last snapshot.
func keepSnapshots(record *v1alpha1.RecordSpec, cluster *v1alpha1.Cluster) {
	backup := cluster.Status.Backup
	for _, name := range backup.Snapshots {
		add(record, v1alpha1.RecordedResource{
			Owner: cluster.Status.Ledger.Owner, Key: "snapshot/" + name, Type: "etcd-snapshot", Name: name, ID: backup.Location + "/" + name,
			Fate: v1alpha1.Kept, Why: "a delete keeps a cluster's snapshots",
		})
	}
}
