package secrets

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// An etcd snapshot travels to the controllers as Secrets, since the API is the
// only thing that a command and a controller are sure to share. Its name is
// ID-PARTS.

const partSize = 768 << 10

func snapshotPrefix(cluster *v1alpha1.Cluster) string { return cluster.Name + "-snapshot-" }

func partName(cluster *v1alpha1.Cluster, snapshot string, part int) string {
	return fmt.Sprintf("%s%s-%d", snapshotPrefix(cluster), snapshot, part)
}

// StoreSnapshot stores a gzipped snapshot, and returns its name. The ID must be new.
func StoreSnapshot(ctx context.Context, c client.Writer, cluster *v1alpha1.Cluster, id string, gzipped []byte) (string, error) {
	parts := slices.Collect(slices.Chunk(gzipped, partSize))
	snapshot := fmt.Sprintf("%s-%d", id, len(parts))
	for i, part := range parts {
		if err := c.Create(ctx, New(cluster, partName(cluster, snapshot, i), map[string][]byte{ValueKey: part})); err != nil {
			return "", err
		}
	}
	return snapshot, nil
}

// LoadSnapshot reads a snapshot that StoreSnapshot stored.
func LoadSnapshot(ctx context.Context, from client.Reader, cluster *v1alpha1.Cluster, snapshot string) (gzipped []byte, _ error) {
	_, count, _ := strings.Cut(snapshot, "-")
	parts, err := strconv.Atoi(count)
	if err != nil || parts < 1 {
		return nil, fmt.Errorf("%q is not the name of a snapshot", snapshot)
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
	var made corev1.SecretList
	if err := live.List(ctx, &made, client.InNamespace(cluster.Namespace), client.MatchingLabels{v1alpha1.MadeForLabel: cluster.Status.Ledger.Owner}); err != nil {
		return err
	}
	for i := range made.Items {
		if secret := &made.Items[i]; strings.HasPrefix(secret.Name, snapshotPrefix(cluster)) {
			if err := c.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
