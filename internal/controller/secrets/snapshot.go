package secrets

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// An etcd snapshot travels as Secrets where the API is the only thing that a
// command and the controllers share. Its name is ID-PARTS.

const partSize = 768 << 10

func snapshotPrefix(cluster *v1alpha1.Cluster) string { return cluster.Name + "-snapshot-" }

func partName(cluster *v1alpha1.Cluster, snapshot string, part int) string {
	return fmt.Sprintf("%s%s-%d", snapshotPrefix(cluster), snapshot, part)
}

func countParts(snapshot string) (int, error) {
	_, count, _ := strings.Cut(snapshot, "-")
	parts, err := strconv.Atoi(count)
	if err != nil || parts < 1 {
		return 0, fmt.Errorf("%q is not the name of a snapshot", snapshot)
	}
	return parts, nil
}

// StoreSnapshot stores a gzipped snapshot, and returns its name, even if only some parts were stored. The ID must be new.
func StoreSnapshot(ctx context.Context, c client.Writer, cluster *v1alpha1.Cluster, id string, gzipped []byte) (string, error) {
	parts := slices.Collect(slices.Chunk(gzipped, partSize))
	snapshot := fmt.Sprintf("%s-%d", id, len(parts))
	for i, part := range parts {
		if err := c.Create(ctx, New(cluster, partName(cluster, snapshot, i), map[string][]byte{ValueKey: part})); err != nil {
			return snapshot, err
		}
	}
	return snapshot, nil
}

// LoadSnapshot reads a snapshot that StoreSnapshot stored.
func LoadSnapshot(ctx context.Context, from client.Reader, cluster *v1alpha1.Cluster, snapshot string) (gzipped []byte, _ error) {
	parts, err := countParts(snapshot)
	if err != nil {
		return nil, err
	}
	for i := range parts {
		secret, err := Get(ctx, from, cluster, partName(cluster, snapshot, i))
		if err != nil {
			return nil, err
		}
		if secret == nil {
			return nil, fmt.Errorf("a part of the snapshot is missing: Secret %s", partName(cluster, snapshot, i))
		}
		gzipped = append(gzipped, secret.Data[ValueKey]...)
	}
	return gzipped, nil
}

// DropSnapshots deletes every snapshot that is stored for a cluster.
func DropSnapshots(ctx context.Context, live client.Reader, c client.Writer, cluster *v1alpha1.Cluster) error {
	return dropParts(ctx, live, c, cluster, snapshotPrefix(cluster))
}

// DropSnapshot deletes what is stored of one snapshot.
func DropSnapshot(ctx context.Context, live client.Reader, c client.Writer, cluster *v1alpha1.Cluster, snapshot string) error {
	if _, err := countParts(snapshot); err != nil {
		return nil //nolint:nilerr // Nothing is stored under such a name, and it may begin another's.
	}
	return dropParts(ctx, live, c, cluster, snapshotPrefix(cluster)+snapshot+"-")
}

func dropParts(ctx context.Context, live client.Reader, c client.Writer, cluster *v1alpha1.Cluster, prefix string) error {
	return eachPart(ctx, live, cluster, prefix, func(part *corev1.Secret) error {
		return client.IgnoreNotFound(c.Delete(ctx, part, client.Preconditions{UID: &part.UID}))
	})
}

// LastUpload returns when a part of a snapshot was last stored for a cluster, or the zero time.
func LastUpload(ctx context.Context, live client.Reader, cluster *v1alpha1.Cluster) (latest time.Time, _ error) {
	err := eachPart(ctx, live, cluster, snapshotPrefix(cluster), func(part *corev1.Secret) error {
		if part.CreationTimestamp.After(latest) {
			latest = part.CreationTimestamp.Time
		}
		return nil
	})
	return latest, err
}

// eachPart lists a page at a time, since a large snapshot's parts would not fit into one answer.
func eachPart(ctx context.Context, live client.Reader, cluster *v1alpha1.Cluster, prefix string, use func(*corev1.Secret) error) error {
	const pageSize = 32
	for next := ""; ; {
		var page corev1.SecretList
		made := client.MatchingLabels{v1alpha1.MadeForLabel: cluster.Status.Ledger.Owner}
		if err := live.List(ctx, &page, client.InNamespace(cluster.Namespace), made, client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		for i := range page.Items {
			if !strings.HasPrefix(page.Items[i].Name, prefix) {
				continue
			}
			if err := use(&page.Items[i]); err != nil {
				return err
			}
		}
		next = page.Continue
		if next == "" {
			return nil
		}
	}
}
