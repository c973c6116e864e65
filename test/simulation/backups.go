package simulation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/store"
)

// bucket is the store that all clusters and planes share.
type bucket struct {
	world   *World
	objects map[string][]byte
	// failure is what each call ends in, and cutShort makes each upload lose its end in silence.
	failure  error
	cutShort bool
}

// call is a point at which the controllers can be killed. An upload has none: it runs beside its pass, which has them.
func (b *bucket) call() error {
	if mover := b.world.moving; mover != nil {
		mover.process.world.reachPoint()
	}
	return b.failure
}

func (b *bucket) Put(_ context.Context, key string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err = cmp.Or(b.failure, err); err != nil {
		return err
	}
	if b.cutShort && strings.HasSuffix(key, ".age") {
		data = data[:len(data)-1]
	}
	b.objects[key] = data
	return nil
}

func (b *bucket) Open(_ context.Context, key string) (io.ReadCloser, error) {
	if err := b.call(); err != nil {
		return nil, err
	} else if b.objects[key] == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(b.objects[key])), nil
}

func (b *bucket) List(_ context.Context, folder string) ([]string, error) {
	err := b.call()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.objects)), func(key string) bool { return !strings.HasPrefix(key, folder) }), err
}

// Remove holds retention to its word: a cluster that has had a good snapshot always has one.
func (b *bucket) Remove(_ context.Context, key string) error {
	if err := b.call(); err != nil {
		return err
	}
	folder := path.Dir(key)
	had := b.goodSnapshots(folder)
	if delete(b.objects, key); had != nil && b.goodSnapshots(folder) == nil {
		b.world.violate(NoSurprise, "%s is removed, and was of the last good snapshot", key)
	}
	return nil
}

// goodSnapshots names those in a folder that have a manifest, and that age itself can read to their end.
func (b *bucket) goodSnapshots(folder string) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		name, isManifest := strings.CutSuffix(key, ".json")
		if !isManifest || path.Dir(key) != folder {
			continue
		}
		content, err := age.Decrypt(bytes.NewReader(b.objects[name+".db.gz.age"]), storeKey())
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		if err == nil {
			names = append(names, path.Base(name))
		}
	}
	return names
}

var storeKey = sync.OnceValue(func() *age.X25519Identity {
	identity, err := age.GenerateX25519Identity()
	utilruntime.Must(err)
	return identity
})

// Snapshots names a cluster's good snapshots, the oldest first.
func (w *World) Snapshots(cluster *v1alpha1.Cluster) []string {
	return w.store.goodSnapshots(path.Join(cluster.Namespace, cluster.Name, cluster.Status.Ledger.Owner))
}

// GiveStore gives a cluster the store, and a snapshot every ten minutes, of which two are kept.
func (w *World) GiveStore(cluster *v1alpha1.Cluster) {
	w.createIfAllowed(storeSecret(cluster.Namespace))
	w.Edit(cluster, func() {
		cluster.Spec.Backup = &v1alpha1.Backup{Store: &v1alpha1.Store{URL: "s3://backups", SecretName: "store"}, Schedule: "*/10 * * * *", Keep: 2}
	})
}

func storeSecret(namespace string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "store"}, Data: map[string][]byte{store.IdentityKey: []byte(storeKey().String())}}
}

// NewRestore returns the request to take a cluster back to a snapshot in its store.
func NewRestore(cluster *v1alpha1.Cluster, snapshot string) *v1alpha1.EtcdRestore {
	return &v1alpha1.EtcdRestore{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "back-to-" + snapshot}, Spec: v1alpha1.EtcdRestoreSpec{Cluster: cluster.Name, Snapshot: snapshot}}
}

// Rotate asks for new keys.
func (w *World) Rotate(cluster *v1alpha1.Cluster, paused bool) {
	w.Edit(cluster, func() {
		cluster.Spec.Rotation = v1alpha1.Rotation{RequestedAt: new(metav1.Now().Rfc3339Copy()), Paused: paused}
	})
}

// productionWishes are those of a cluster that lives for years.
var productionWishes = []weighted{
	{3, func(d dice) action { return onOne(d, "back up %s", (*World).GiveStore) }},
	{4, func(d dice) action {
		paused := d.IntN(3) == 0
		return onOne(d, fmt.Sprintf("rotate the keys of %%s (paused: %t)", paused), func(w *World, cluster *v1alpha1.Cluster) { w.Rotate(cluster, paused) })
	}},
	{2, func(d dice) action {
		verify := d.IntN(2) == 0
		return editCluster(d, "encrypt the Secrets of %s", func(cluster *v1alpha1.Cluster) {
			cluster.Spec.Security = v1alpha1.Security{EncryptSecrets: true, VerifyKubelets: verify}
		})
	}},
	{3, func(d dice) action {
		delay := d.duration(10 * time.Second)
		return onOne(d, "back up %s, and restore its oldest snapshot after "+delay.String(), func(w *World, cluster *v1alpha1.Cluster) {
			w.GiveStore(cluster)
			w.timeline.after(delay, func() {
				if names := w.Snapshots(cluster); names != nil && w.Refresh(cluster) && cluster.DeletionTimestamp == nil {
					w.createIfAllowed(NewRestore(cluster, names[0]))
				}
			})
		})
	}},
	{2, func(d dice) action {
		duration, silently := d.duration(20*time.Second), d.IntN(2) == 0
		return action{fmt.Sprintf("break the store for %s (silently: %t)", duration, silently), func(w *World) {
			if w.store.cutShort = silently; !silently {
				w.store.failure = errors.New("the store is full")
			}
			w.timeline.after(duration, w.store.mend)
		}}
	}},
}

func (b *bucket) mend() { b.failure, b.cutShort = nil, false }
