//go:build linux

package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// markName is the file with a cluster's mark. It is in the network's folder, which goes last.
const markName = "holder"

func markIn(network string) (string, error) {
	text, err := os.ReadFile(filepath.Join(network, markName))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), refusal(err)
}

// ReadMark implements provider.Marker.
func (p *Provider) ReadMark(_ context.Context, cluster *v1alpha1.Cluster) (string, error) {
	return markIn(p.folderIn(&cluster.Status.Ledger, networkType))
}

// WriteMark implements provider.Marker.
func (p *Provider) WriteMark(_ context.Context, cluster *v1alpha1.Cluster, text string) error {
	network := p.folderIn(&cluster.Status.Ledger, networkType)
	err := renameio.WriteFile(filepath.Join(network, markName), []byte(text), 0o600, renameio.WithTempDir(network))
	if errors.Is(err, fs.ErrNotExist) {
		return provider.ErrNothingToMark
	}
	return refusal(err)
}

// Marks implements provider.Marker.
func (p *Provider) Marks(context.Context, *v1alpha1.Cluster) (map[string]string, error) {
	entries, err := os.ReadDir(p.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	marks, errs := map[string]string{}, []error{refusal(err)}
	for _, entry := range entries {
		if parts := folderName.FindStringSubmatch(entry.Name()); parts != nil && parts[2] == networkType {
			text, err := markIn(filepath.Join(p.dir, entry.Name()))
			if errs = append(errs, err); text != "" {
				marks[parts[1]] = text
			}
		}
	}
	return marks, errors.Join(errs...)
}
