package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"slipway.dev/slipway/internal/versions"
)

func TestRuntimeIsCheckedAndDownloadedOnce(t *testing.T) {
	const version = "v1.36.7"
	containerd, runc := containerdPart(versions.Of(version).Runtime), runcPart(versions.Of(version).Runtime)
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, program := range append([]string{"containerd-stress"}, containerd.programs...) {
		if err := archive.WriteHeader(&tar.Header{Name: "bin/" + program, Size: int64(len(program))}); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(archive, program)
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	tarName := "/" + containerd.release + "/" + fmt.Sprintf(containerd.file, "arm64")
	published := map[string]string{
		tarName: packed.String(), tarName + ".sha256sum": fmt.Sprintf("%x  name\n", sha256.Sum256(packed.Bytes())),
		"/" + runc.release + "/runc.arm64":     "tampered",
		"/" + runc.release + "/runc.sha256sum": fmt.Sprintf("%x  runc.amd64\n%x  runc.arm64\n", sha256.Sum256(nil), sha256.Sum256([]byte("runc"))),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, published[r.URL.Path]) }))
	defer server.Close()
	t.Setenv("SLIPWAY_RUNTIME_URL", server.URL)
	supplies := Supplies{Cache: Cache(t.TempDir()), Arch: "arm64", Report: func(Progress) {}}

	if _, err := supplies.Runtime(t.Context(), version); !errors.Is(err, errChecksum) {
		t.Fatalf("a tampered download: %v", err)
	}
	published["/"+runc.release+"/runc.arm64"], published[tarName] = "runc", "it is in the cache by now"
	files, err := supplies.Runtime(t.Context(), version)
	if err != nil || len(files) != 4 {
		t.Fatal(files, err)
	}
	for path, source := range files {
		if content, err := os.ReadFile(source); path != binDir+"/"+string(content) {
			t.Errorf("%s is %q: %v", path, content, err)
		}
	}
}

func TestControllerImageIsPushedAndCanBeSentOn(t *testing.T) {
	own, _ := os.Executable()
	index, err := ControllerIndex([]string{own})
	if err != nil {
		t.Skip("this test's own program is not a static one for Linux: ", err)
	}
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/slipway:1")
	if err = errors.Join(err, Push(t.Context(), tag, index)); err != nil {
		t.Fatal(err)
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		t.Fatal(err)
	}
	supplies := Supplies{Cache: Cache(t.TempDir()), Arch: manifest.Manifests[0].Platform.Architecture, Report: func(Progress) {}}
	img, err := supplies.Image(t.Context(), tag)
	if err != nil {
		t.Fatal(err)
	}
	server.Close()
	config, err := img.ConfigFile()
	if err = errors.Join(err, validate.Image(img, validate.Fast)); err != nil || config.Config.User != "65532:65532" {
		t.Errorf("the stored image: %v, %v", config, err)
	}
	if _, err := ControllerIndex([]string{"supplies_test.go"}); err == nil {
		t.Error("a text file has become an image")
	}
}
