package selfhost

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/move"
)

// FetchHome moves a cluster from itself, whose API is at host, to the embedded plane. A delete that was held back is
// called off, since the cluster must live until it is dropped from itself. The caller then asks for the delete anew.
func (p Pointer) FetchHome(ctx context.Context, m move.Move, host string, cluster *v1alpha1.Cluster) error {
	if err := p.write(p.departure(), departureOf(host, cluster)); err != nil {
		return err
	}
	m.Cluster, m.CancelDelete, m.WithoutAddons = p.ObjectKey, true, true
	return m.Run(ctx)
}

// departure says which cluster a delete has fetched from which API.
func (p Pointer) departure() string { return filepath.Join(p.folder, p.Name+".deleting") }

func departureOf(host string, cluster *v1alpha1.Cluster) []byte {
	return []byte(host + " " + v1alpha1.ClaimedID(cluster) + "\n")
}

// MayHaveDeparted reports whether a delete has begun to fetch a cluster of this name.
func (p Pointer) MayHaveDeparted() bool {
	_, err := os.Stat(p.departure())
	return err == nil
}

// HasDeparted reports whether the embedded plane holds the very cluster that a delete has fetched from the API at host.
func (p Pointer) HasDeparted(ctx context.Context, embedded move.Plane, host string) (bool, error) {
	cluster, err := embedded.Cluster(ctx, p.ObjectKey)
	recorded, _ := os.ReadFile(p.departure()) // None is for no cluster.
	return embedded.Holds(cluster) && bytes.Equal(recorded, departureOf(host, cluster)), err
}

// ForgetDeparture is for a cluster that is gone.
func (p Pointer) ForgetDeparture() error { return p.remove(p.departure()) }
