package cli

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
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/move"
)

// pointer is what this machine keeps of a cluster that manages itself, so that commands can still name it.
type pointer struct {
	client.ObjectKey
	folder string
}

func (a *app) pointerFolder() string { return filepath.Join(a.folders.State, "clusters") }

func (a *app) pointer(key client.ObjectKey) pointer {
	return pointer{key, filepath.Join(a.pointerFolder(), key.Namespace)}
}

func (p pointer) kubeconfig() string { return filepath.Join(p.folder, p.Name+".kubeconfig") }

// backup is for the day that the cluster cannot hand itself back.
func (p pointer) backup() string { return filepath.Join(p.folder, p.Name+".backup") }

// departure says which cluster a delete has fetched from which API.
func (p pointer) departure() string { return filepath.Join(p.folder, p.Name+".deleting") }

func (p pointer) exists() bool {
	_, err := os.Stat(p.kubeconfig())
	return err == nil && filepath.Dir(p.kubeconfig()) == p.folder
}

// isFor tells a cluster from another of the same name.
func (p pointer) isFor(cluster *v1alpha1.Cluster) bool {
	text, _ := os.ReadFile(p.backup()) // None is for no cluster.
	return v1alpha1.ClaimedID(cluster) != "" && bytes.Contains(text, []byte(v1alpha1.ClaimedID(cluster)))
}

func (p pointer) write(path string, content []byte) error {
	if err := os.MkdirAll(p.folder, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(p.folder))
}

func (p pointer) remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(p.folder) // Only an empty one goes.
	return nil
}

func (p pointer) forget() error { return p.remove(p.backup(), p.kubeconfig()) }

// pointers returns those of a namespace, or with "" of all, that are in force: the embedded plane does not hold their clusters.
func (a *app) pointers(ctx context.Context, namespace string) (found []pointer, _ error) {
	paths, _ := fs.Glob(os.DirFS(a.pointerFolder()), cmp.Or(namespace, "*")+"/*.kubeconfig") // The pattern is sound.
	if !a.embedded() || paths == nil {
		return nil, nil
	}
	here, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		in, name, _ := strings.Cut(strings.TrimSuffix(path, ".kubeconfig"), "/")
		p := a.pointer(client.ObjectKey{Namespace: in, Name: name})
		if cluster, err := here.Cluster(ctx, p.ObjectKey); err != nil {
			return nil, err
		} else if !here.Holds(cluster) {
			found = append(found, p)
		}
	}
	return found, nil
}

// savePointer keeps a cluster's present kubeconfig and state. A kubeconfig that the user has given another server, such as a tunnel, stays.
func (a *app) savePointer(ctx context.Context, from move.Plane, cluster *v1alpha1.Cluster) error {
	p := a.pointer(client.ObjectKeyFromObject(cluster))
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
		err = p.write(p.backup(), backup)
	}
	if err != nil || a.kubeconfig == p.kubeconfig() && a.config.Host != "https://"+cluster.Status.ControlPlaneEndpoint.String() {
		return err
	}
	return p.write(p.kubeconfig(), bundles[0].Secrets[i].Data[secrets.ValueKey])
}

// forgetPointers removes those of the clusters among some roots, which are about to be deleted.
func (a *app) forgetPointers(roots []*view.Node) (err error) {
	for _, root := range roots {
		cluster, ok := root.Object.(*v1alpha1.Cluster)
		if p := a.pointer(client.ObjectKeyFromObject(root.Object)); ok && p.isFor(cluster) {
			err = errors.Join(err, p.forget())
		}
	}
	return err
}
