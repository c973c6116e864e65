package lab

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Fill stores some megabytes that cannot be compressed, and returns what checks that they are all there.
func Fill(t testing.TB, api kubernetes.Interface, megabytes int) (check func()) {
	configMaps := api.CoreV1().ConfigMaps(metav1.NamespacePublic)
	part := func(number int) (string, []byte) {
		data := make([]byte, 1e6)
		Must(rand.NewChaCha8([32]byte{byte(number), byte(number >> 8)}).Read(data)) //nolint:gosec // It is a seed.
		return fmt.Sprint("filling-", number), data
	}
	for number := range megabytes {
		name, data := part(number)
		Must(configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, BinaryData: map[string][]byte{"data": data}}, metav1.CreateOptions{}))
	}
	return func() {
		t.Helper()
		for number := range megabytes {
			name, data := part(number)
			Eventually(t, func() error {
				stored, err := configMaps.Get(t.Context(), name, metav1.GetOptions{})
				if apierrors.IsNotFound(err) || err == nil && !bytes.Equal(stored.BinaryData["data"], data) {
					t.Fatalf("%s is lost or changed", name)
				}
				return err
			})
		}
	}
}

// SnapshotAndRestore fills the cluster shop, and takes it back to a snapshot of that. Meanwhile it keeps calling tend.
func (u *User) SnapshotAndRestore(api kubernetes.Interface, megabytes int, tend func()) {
	u.T.Helper()
	check, snapshot := Fill(u.T, api, megabytes), filepath.Join(u.T.TempDir(), "shop.db")
	u.Run("etcd snapshot shop %s", snapshot)
	Check(u.T, api.CoreV1().ConfigMaps(metav1.NamespacePublic).Delete(u.T.Context(), "filling-0", metav1.DeleteOptions{}))
	ended := make(chan error, 1)
	go func() {
		_, err := u.Try("etcd restore shop %s --yes --timeout 6m", snapshot)
		ended <- err
	}()
	for {
		select {
		case err := <-ended:
			Check(u.T, err)
			check()
			return
		case <-time.After(time.Second):
			tend()
		}
	}
}

// ReadArchive returns the files of a .tar.gz, by their names.
func ReadArchive(t testing.TB, path string) map[string]string {
	files := map[string]string{}
	archive := tar.NewReader(Must(gzip.NewReader(bytes.NewReader(Must(os.ReadFile(path))))))
	for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
		Check(t, err)
		files[header.Name] = string(Must(io.ReadAll(archive)))
	}
	return files
}
