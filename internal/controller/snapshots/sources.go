// Package snapshots finds the etcd snapshot that a request for a restore names:
//
//	store/REQUEST/SNAPSHOT  in the cluster's store
//	file/REQUEST            in the embedded plane's folder
//	REQUEST-PARTS           in Secrets
package snapshots

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/store"
)

const inStore, inSpool = "store/", "file/"

// InStore names a snapshot of the cluster's store, for one request.
func InStore(request, snapshot string) string { return inStore + request + "/" + snapshot }

// Sources are the places where a snapshot can be.
type Sources struct {
	Live    client.Reader
	Client  client.Writer
	Buckets store.Opener
	// Spool is a folder that the commands and the controllers share, or "".
	Spool string
}

// Store returns a cluster's. It makes no call to it.
func (s Sources) Store(ctx context.Context, cluster *v1alpha1.Cluster) (*store.Store, error) {
	where := cluster.Store()
	if where == nil {
		return nil, fmt.Errorf("cluster %s has no spec.backup.store", cluster.Name)
	}
	secret, err := secrets.Get(ctx, s.Live, cluster, where.SecretName)
	if secret == nil {
		return nil, cmp.Or(err, fmt.Errorf("there is no Secret %s", where.SecretName))
	}
	opened, err := store.New(s.Buckets, *where, secret.Data)
	if err != nil {
		return nil, fmt.Errorf("with Secret %s: %w", secret.Name, err)
	}
	return opened, nil
}

func (s Sources) spoolOf(cluster *v1alpha1.Cluster) string {
	return filepath.Join(s.Spool, string(cluster.UID))
}

// spooled returns the file of a name, which a user may have written, or "" if it is of no such file.
func (s Sources) spooled(cluster *v1alpha1.Cluster, name string) string {
	if request, is := strings.CutPrefix(name, inSpool); is && s.Spool != "" {
		return filepath.Join(s.spoolOf(cluster), url.PathEscape(request)+".db.gz")
	}
	return ""
}

// Put leaves a gzipped snapshot for the controllers, and returns its name, even if only a part was stored. The request must be new.
func (s Sources) Put(ctx context.Context, cluster *v1alpha1.Cluster, request string, gzipped io.Reader) (string, error) {
	if s.Spool == "" {
		content, err := io.ReadAll(gzipped)
		if err != nil {
			return "", err
		}
		return secrets.StoreSnapshot(ctx, s.Client, cluster, request, content)
	}
	name := inSpool + request
	if err := os.MkdirAll(s.spoolOf(cluster), 0o700); err != nil {
		return name, err
	}
	return name, store.Folder(s.spoolOf(cluster)).Put(ctx, filepath.Base(s.spooled(cluster, name)), gzipped)
}

// Open returns a snapshot, gzipped.
func (s Sources) Open(ctx context.Context, cluster *v1alpha1.Cluster, name string) (io.ReadCloser, error) {
	switch {
	case strings.HasPrefix(name, inStore):
		opened, err := s.Store(ctx, cluster)
		if err != nil {
			return nil, err
		}
		gzipped, err := opened.Etcd(ctx, store.SubjectOf(cluster), path.Base(name))
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s has no snapshot %s", store.Location(cluster), path.Base(name))
		}
		return gzipped, err
	case strings.HasPrefix(name, inSpool):
		file, err := os.Open(s.spooled(cluster, name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errors.New("the snapshot is not in this plane's folder")
		}
		return file, err
	}
	gzipped, err := secrets.LoadSnapshot(ctx, s.Live, cluster, name)
	return io.NopCloser(bytes.NewReader(gzipped)), err
}

// Drop removes what Put has stored under a name.
func (s Sources) Drop(ctx context.Context, cluster *v1alpha1.Cluster, name string) error {
	if file := s.spooled(cluster, name); file != "" {
		return os.RemoveAll(file)
	} else if strings.HasPrefix(name, inStore) {
		return nil
	}
	return secrets.DropSnapshot(ctx, s.Live, s.Client, cluster, name)
}

// DropAll removes all that Put has stored for a cluster.
func (s Sources) DropAll(ctx context.Context, cluster *v1alpha1.Cluster) error {
	if s.Spool != "" {
		if err := os.RemoveAll(s.spoolOf(cluster)); err != nil {
			return err
		}
	}
	return secrets.DropSnapshots(ctx, s.Live, s.Client, cluster)
}

// LastPut returns when Put last wrote for a cluster, or the zero time.
func (s Sources) LastPut(ctx context.Context, cluster *v1alpha1.Cluster) (time.Time, error) {
	latest, err := secrets.LastUpload(ctx, s.Live, cluster)
	if s.Spool == "" {
		return latest, err
	}
	files, _ := os.ReadDir(s.spoolOf(cluster)) // With no folder, there is no file.
	for _, file := range files {
		if info, err := file.Info(); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest, err
}
