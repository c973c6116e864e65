// Package selfhost finds the clusters that manage themselves, and brings one home for its delete.
package selfhost

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/move"
)

// Pointers is the folder in which a machine keeps the way to each such cluster.
type Pointers string

// PointersIn returns those of a state folder.
func PointersIn(state string) Pointers { return Pointers(filepath.Join(state, "clusters")) }

// To returns the pointer to a cluster, which need not exist.
func (all Pointers) To(key client.ObjectKey) Pointer {
	return Pointer{key, filepath.Join(string(all), key.Namespace)}
}

// List returns those of a namespace, or with "" of all.
func (all Pointers) List(namespace string) (found []Pointer) {
	paths, _ := fs.Glob(os.DirFS(string(all)), cmp.Or(namespace, "*")+"/*.kubeconfig") // The pattern is sound.
	for _, path := range paths {
		in, name, _ := strings.Cut(strings.TrimSuffix(path, ".kubeconfig"), "/")
		found = append(found, all.To(client.ObjectKey{Namespace: in, Name: name}))
	}
	return found
}

// InForce returns the pointers to clusters that the embedded plane does not hold.
func InForce(ctx context.Context, embedded move.Plane, pointers []Pointer) (found []Pointer, _ error) {
	for _, p := range pointers {
		cluster, err := embedded.Cluster(ctx, p.ObjectKey)
		if err != nil {
			return nil, err
		}
		if !embedded.Holds(cluster) {
			found = append(found, p)
		}
	}
	return found, nil
}

// Pointer is what this machine keeps of a cluster that manages itself, so that commands can still name it.
type Pointer struct {
	client.ObjectKey
	folder string
}

// Kubeconfig returns the path of the cluster's kubeconfig.
func (p Pointer) Kubeconfig() string { return filepath.Join(p.folder, p.Name+".kubeconfig") }

// Backup returns the path of a backup, for the day that the cluster cannot hand itself back.
func (p Pointer) Backup() string { return filepath.Join(p.folder, p.Name+".backup") }

// Exists reports whether the pointer has been saved.
func (p Pointer) Exists() bool {
	_, err := os.Stat(p.Kubeconfig())
	return err == nil && filepath.Dir(p.Kubeconfig()) == p.folder
}

// IsFor tells a cluster from another of the same name.
func (p Pointer) IsFor(cluster *v1alpha1.Cluster) bool {
	text, _ := os.ReadFile(p.Backup()) // None is for no cluster.
	return v1alpha1.ClaimedID(cluster) != "" && bytes.Contains(text, []byte(v1alpha1.ClaimedID(cluster)))
}

// Save keeps a cluster's present state, and its kubeconfig unless keepKubeconfig is true.
func (p Pointer) Save(ctx context.Context, from move.Plane, cluster *v1alpha1.Cluster, keepKubeconfig bool) error {
	bundles, err := move.Backup(ctx, from, p.Namespace, p.Name)
	if err != nil || len(bundles) == 0 {
		return err
	}
	i := slices.IndexFunc(bundles[0].Secrets, func(secret *corev1.Secret) bool {
		return secret.Name == secrets.KubeconfigName(cluster) && secrets.MadeFor(secret, cluster)
	})
	if i < 0 {
		return fmt.Errorf("cluster %s has no kubeconfig yet. To see why: slipway why cluster %[1]s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	backup, err := move.Encode(bundles, "")
	if err == nil {
		err = p.write(p.Backup(), backup)
	}
	if err != nil || keepKubeconfig {
		return err
	}
	return p.write(p.Kubeconfig(), bundles[0].Secrets[i].Data[secrets.ValueKey])
}

// Forget removes the pointer.
func (p Pointer) Forget() error { return p.remove(p.Backup(), p.Kubeconfig()) }

func (p Pointer) write(path string, content []byte) error {
	if err := os.MkdirAll(p.folder, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(p.folder))
}

func (p Pointer) remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(p.folder) // Only an empty one goes.
	return nil
}
