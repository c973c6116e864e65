// Package store keeps clusters' snapshots in a bucket or a folder, encrypted with age. docs/backups.md has the layout.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"slipway.dev/slipway/api/v1alpha1"
)

// Bucket holds objects by keys that have slashes.
type Bucket interface {
	// Put stores all of an object or nothing.
	Put(ctx context.Context, key string, content io.Reader) error
	// Open fails with fs.ErrNotExist for an object that is missing.
	Open(ctx context.Context, key string) (io.ReadCloser, error)
	// List returns the keys under a folder, at any depth.
	List(ctx context.Context, folder string) ([]string, error)
	// Remove accepts an object that is missing.
	Remove(ctx context.Context, key string) error
}

// Opener returns the bucket of a store, given the values of its Secret. It makes no call.
type Opener func(v1alpha1.Store, map[string][]byte) (Bucket, error)

// FolderScheme starts the URL of a store that is a folder.
const FolderScheme = "file://"

// OpenBucket is the Opener of a process that runs on a machine of the user's.
func OpenBucket(where v1alpha1.Store, secret map[string][]byte) (Bucket, error) {
	if path, isFolder := strings.CutPrefix(where.URL, FolderScheme); isFolder {
		return Folder(path), nil
	}
	return openS3(where, secret)
}

// OpenRemoteBucket is the Opener of a pod, whose folders go with it.
func OpenRemoteBucket(where v1alpha1.Store, secret map[string][]byte) (Bucket, error) {
	if strings.HasPrefix(where.URL, FolderScheme) {
		return nil, errors.New("the controllers run in a pod, which has no folder that lasts: use s3://")
	}
	return openS3(where, secret)
}

// Folder is a Bucket on this machine. It is never made, since a disk that is not mounted should not look like an empty one.
type Folder string

func (f Folder) path(key string) string { return filepath.Join(string(f), key) }

func (f Folder) check() error {
	if info, err := os.Stat(string(f)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s", f)
	}
	return nil
}

// Put implements Bucket.
func (f Folder) Put(_ context.Context, key string, content io.Reader) error {
	if err := f.check(); err != nil {
		return err
	}
	folder := filepath.Dir(f.path(key))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	// A try that was killed has left its file.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+filepath.Base(key)) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	file, err := renameio.NewPendingFile(f.path(key), renameio.WithTempDir(folder), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It has nothing to do once the file has its name.
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Open implements Bucket.
func (f Folder) Open(_ context.Context, key string) (io.ReadCloser, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	return os.Open(f.path(key))
}

// List implements Bucket.
func (f Folder) List(_ context.Context, folder string) (keys []string, _ error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	err := fs.WalkDir(os.DirFS(string(f)), cmp.Or(folder, "."), func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			keys = append(keys, key)
		} else if errors.Is(err, fs.ErrNotExist) || path.Base(key) == "lost+found" {
			return nil
		}
		return err
	})
	return keys, err
}

// Remove implements Bucket.
func (f Folder) Remove(_ context.Context, key string) error {
	if err := os.Remove(f.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
