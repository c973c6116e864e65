package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/workload"
)

// Subject is a cluster. Its ID keeps it apart from others that have had its name.
type Subject struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	ID        string `json:"id"`
}

// SubjectOf names a cluster in a store.
func SubjectOf(cluster *v1alpha1.Cluster) Subject {
	return Subject{cluster.Namespace, cluster.Name, cluster.Status.Ledger.Owner}
}

func (s Subject) folder() string { return path.Join(s.Namespace, s.Name, s.ID) }

// Location returns the URL of a cluster's folder in its store, or "" if it has none.
func Location(cluster *v1alpha1.Cluster) string {
	where := cluster.Store()
	if where == nil {
		return ""
	}
	root := where.URL
	if bucket, isBucket := strings.CutPrefix(root, "s3://"); isBucket && where.Endpoint != "" { // Another server may have a bucket of that name.
		root = strings.TrimRight(where.Endpoint, "/") + "/" + bucket
	}
	return strings.TrimRight(root, "/") + "/" + SubjectOf(cluster).folder()
}

// A snapshot's objects have its name, and these endings.
const (
	manifestEnding = ".json"
	etcdEnding     = ".db.gz.age"
	backupEnding   = ".backup.gz.age"
	// deletedName is in the folder of a cluster that was deleted.
	deletedName = "deleted"
)

const (
	format = "slipway-snapshot"
	// version goes up with any change that an older Slipway would misread.
	version = 1
)

// Snapshot is the manifest of one. It is written last, so only a snapshot that was read back whole has one.
type Snapshot struct {
	Format     string           `json:"format"`
	Version    int              `json:"version"`
	Name       string           `json:"name"`
	Cluster    Subject          `json:"cluster"`
	Trigger    v1alpha1.Trigger `json:"trigger"`
	TakenAt    metav1.Time      `json:"takenAt"`
	Kubernetes v1alpha1.Version `json:"kubernetes,omitempty"`
	// Bytes is the size of its etcd part. A cluster whose cloud runs etcd has none.
	Bytes int64 `json:"bytes"`
}

// NameFor returns the name of a snapshot that was asked for at some time. The rest of the name is from a random ID.
func NameFor(at time.Time, trigger v1alpha1.Trigger, id string) string {
	return fmt.Sprintf("%s-%s-%.3x", at.UTC().Format("20060102-150405"), strings.ToLower(string(trigger)), sha256.Sum256([]byte(id)))
}

func (s Snapshot) key(ending string) string { return path.Join(s.Cluster.folder(), s.Name+ending) }

// Content is what goes into a snapshot. Either may be nil.
type Content struct {
	// Backup is the cluster's part of the plane, as slipway backup writes it.
	Backup []byte
	// Etcd writes a snapshot of etcd.
	Etcd func(io.Writer) error
}

// Save writes a snapshot, and reads it back. It may be done again, and leaves one that is there as it is.
func (s *Store) Save(ctx context.Context, snapshot Snapshot, content Content) (Snapshot, error) {
	if stored, err := s.manifest(ctx, snapshot.key(manifestEnding)); err == nil {
		return stored, nil
	} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrUnusable) {
		return snapshot, err
	}
	snapshot.Format, snapshot.Version = format, version
	if err := s.saveContent(ctx, &snapshot, content); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = s.Remove(ctx, snapshot) // The next try overwrites what stays.
		return snapshot, err
	}
	text, _ := json.MarshalIndent(snapshot, "", "  ") // It has only plain values.
	return snapshot, s.bucket.Put(ctx, snapshot.key(manifestEnding), bytes.NewReader(append(text, '\n')))
}

// saveContent begins with the small part, so that a store which fails costs etcd nothing.
func (s *Store) saveContent(ctx context.Context, snapshot *Snapshot, content Content) (err error) {
	if content.Backup != nil {
		_, err := s.put(ctx, snapshot.key(backupEnding), func(to io.Writer) error { return writeAll(to, content.Backup) })
		if err != nil {
			return err
		}
		if stored, err := s.Backup(ctx, *snapshot); err != nil || !bytes.Equal(stored, content.Backup) {
			return fmt.Errorf("reading it back: %w", cmp.Or(err, errors.New("it differs from what was written")))
		}
	}
	if content.Etcd == nil {
		return nil
	}
	if snapshot.Bytes, err = s.put(ctx, snapshot.key(etcdEnding), content.Etcd); err != nil {
		return err
	}
	gzipped, err := s.Etcd(ctx, snapshot.Cluster, snapshot.Name)
	if err == nil {
		err = Unzip(gzipped, workload.CheckSnapshot)
	}
	if err != nil {
		return fmt.Errorf("reading it back: %w", err)
	}
	return nil
}

func writeAll(to io.Writer, data []byte) error {
	_, err := to.Write(data)
	return err
}

// Etcd opens the gzipped etcd part of a snapshot.
func (s *Store) Etcd(ctx context.Context, of Subject, name string) (io.ReadCloser, error) {
	return s.open(ctx, Snapshot{Cluster: of, Name: name}.key(etcdEnding))
}

// Backup reads a snapshot's part of the plane.
func (s *Store) Backup(ctx context.Context, snapshot Snapshot) (text []byte, _ error) {
	gzipped, err := s.open(ctx, snapshot.key(backupEnding))
	if err != nil {
		return nil, err
	}
	err = Unzip(gzipped, func(content io.Reader) (err error) {
		text, err = io.ReadAll(content)
		return err
	})
	return text, err
}

// manifest accepts only one that names the very key that it is under. So a copy, or a file of someone else's, is no snapshot.
func (s *Store) manifest(ctx context.Context, key string) (snapshot Snapshot, _ error) {
	const most = 64 << 10
	content, err := s.bucket.Open(ctx, key)
	if err != nil {
		return snapshot, err
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, most))
	if err != nil {
		return snapshot, err
	}
	if json.Unmarshal(text, &snapshot) != nil || snapshot.Format != format || snapshot.Version != version ||
		strings.Contains(snapshot.Name, "/") || snapshot.key(manifestEnding) != key {
		return snapshot, ErrUnusable
	}
	return snapshot, nil
}

// List returns a cluster's snapshots, the newest first.
func (s *Store) List(ctx context.Context, of Subject) (snapshots []Snapshot, _ error) {
	keys, err := s.bucket.List(ctx, of.folder())
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if !strings.HasSuffix(key, manifestEnding) {
			continue
		}
		if snapshot, err := s.manifest(ctx, key); err == nil && snapshot.Cluster == of {
			snapshots = append(snapshots, snapshot)
		} else if err != nil && !errors.Is(err, ErrUnusable) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.SortFunc(snapshots, newestFirst)
	return snapshots, nil
}

// NewestNames returns as many names of a listing as a status has room for.
func NewestNames(snapshots []Snapshot) (names []string) {
	const room = 100
	for _, snapshot := range snapshots[:min(len(snapshots), room)] {
		names = append(names, snapshot.Name)
	}
	return names
}

func newestFirst(a, b Snapshot) int {
	return cmp.Or(b.TakenAt.Compare(a.TakenAt.Time), cmp.Compare(b.Name, a.Name))
}

// Latest returns, for each chosen cluster that is not marked as deleted, the newest snapshot that has its part of the plane.
// Of several that have had one name, the last to be saved counts.
func (s *Store) Latest(ctx context.Context, chosen func(Subject) bool) (latest []Snapshot, _ error) {
	keys, err := s.bucket.List(ctx, "")
	if err != nil {
		return nil, err
	}
	slices.Sort(keys)
	has := func(key string) bool {
		_, found := slices.BinarySearch(keys, key)
		return found
	}
	var all []Snapshot
	for _, key := range keys {
		name, isManifest := strings.CutSuffix(key, manifestEnding)
		parts := strings.Split(key, "/")
		if !isManifest || len(parts) != 4 || !has(name+backupEnding) || !chosen(Subject{parts[0], parts[1], parts[2]}) {
			continue
		}
		if snapshot, err := s.manifest(ctx, key); err == nil {
			all = append(all, snapshot)
		} else if !errors.Is(err, ErrUnusable) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.SortFunc(all, newestFirst)
	named := map[string]bool{}
	for _, snapshot := range all {
		folder := snapshot.Cluster.folder()
		if !named[path.Dir(folder)] && !has(path.Join(folder, deletedName)) {
			latest, named[path.Dir(folder)] = append(latest, snapshot), true
		}
	}
	return latest, nil
}

// MarkDeleted keeps a cluster from being restored to a new plane. Its snapshots stay.
func (s *Store) MarkDeleted(ctx context.Context, of Subject) error {
	return s.bucket.Put(ctx, path.Join(of.folder(), deletedName), strings.NewReader("This cluster was deleted. Its snapshots are yours to keep or remove.\n"))
}

// Remove takes the manifest last, so that a removal which is cut short is taken up again.
func (s *Store) Remove(ctx context.Context, snapshot Snapshot) error {
	for _, ending := range []string{etcdEnding, backupEnding, manifestEnding} {
		if err := s.bucket.Remove(ctx, snapshot.key(ending)); err != nil {
			return err
		}
	}
	return nil
}

// Expired returns those of some snapshots, the newest first, that give way to one which has just been read back whole.
func Expired(snapshots []Snapshot, fresh Snapshot, keep int) []Snapshot {
	const phases = 3 // So the one from before a rotation outlasts that rotation.
	if fresh.Trigger == v1alpha1.RotationTrigger {
		keep = max(keep, phases)
	}
	rivals := slices.DeleteFunc(slices.Clone(snapshots), func(s Snapshot) bool {
		return s.Trigger != fresh.Trigger || s.Trigger == v1alpha1.ManualTrigger || s.Name == fresh.Name
	})
	return rivals[min(max(keep-1, 0), len(rivals)):]
}
