package image

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

const kubeadm = "#!/bin/sh\necho images.test/dns/coredns:v1\n"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mirror serves a release with one image on loopback, and points the downloads at it.
type mirror struct {
	binary    string
	published Store
	image     v1.Image
	cache     Cache
}

func startMirror(t *testing.T) *mirror {
	img, err := random.Image(4096, 2)
	check(t, err)
	m := &mirror{binary: kubeadm, published: Store(t.TempDir()), image: img, cache: Cache(t.TempDir())}
	check(t, m.published.Add(name.MustParseReference("images.test/copy/dns/coredns:v1"), img, func(int64, int64) {}))
	check(t, os.Mkdir(m.cache.base(), 0o700))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.URL.Path, "/v1.34.3/bin/linux/"):
			m.published.ServeHTTP(w, r)
		case strings.HasSuffix(r.URL.Path, ".sha256"):
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(kubeadm)))
		default:
			fmt.Fprint(w, m.binary)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("SLIPWAY_RELEASE_URL", server.URL)
	t.Setenv("SLIPWAY_RUNTIME_URL", server.URL)
	t.Setenv("SLIPWAY_IMAGE_REGISTRY", server.Listener.Addr().String()+"/copy")
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return m
}

func TestDownloadedReleaseIsServedToNodes(t *testing.T) {
	m := startMirror(t)
	finished := map[string]bool{}
	check(t, m.cache.Build(t.Context(), Build{Version: "v1.34.3", Report: func(p Progress) { finished[p.Step] = p.Total > 0 && p.Done == p.Total }}))
	if !m.cache.Has("v1.34.3") || !finished["downloading kubelet"] || !finished["storing image coredns"] {
		t.Errorf("the release is missing, or its progress did not reach the end: %v", finished)
	}

	registry := httptest.NewServer(m.cache.Store())
	defer registry.Close()
	reference, err := name.ParseReference(registry.Listener.Addr().String() + "/dns/coredns:v1")
	check(t, err)
	pulled, err := remote.Image(reference)
	check(t, err)
	check(t, validate.Image(pulled))
	wanted, _ := m.image.Digest()
	if got, _ := pulled.Digest(); got != wanted {
		t.Errorf("nodes get %s, not %s", got, wanted)
	}
}

func TestDamagedDownloadIsNotKept(t *testing.T) {
	for wanted, damage := range map[string]func(*mirror){
		"does not match its published checksum": func(m *mirror) { m.binary += "# altered\n" },
		"verifying sha256 checksum": func(m *mirror) {
			manifest, _ := m.image.Manifest()
			check(t, os.WriteFile(m.published.blob(manifest.Layers[0].Digest), make([]byte, manifest.Layers[0].Size), 0o600))
		},
	} {
		m := startMirror(t)
		damage(m)
		err := m.cache.Build(t.Context(), Build{Version: "v1.34.3", Report: func(Progress) {}})
		if kept, _ := filepath.Glob(m.cache.release("v1.34.3") + "*"); err == nil || !strings.Contains(err.Error(), wanted) || kept != nil {
			t.Errorf("want %q and nothing kept; got %v, and %v", wanted, err, kept)
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	m := startMirror(t)
	for wanted, build := range map[string]Build{
		"404 Not Found":                  {Version: "v1.99.0"},
		"etcd, etcdutl, coredns: not in": {Version: "v1.34.3", From: []string{t.TempDir()}},
	} {
		build.Report = func(Progress) {}
		if err := m.cache.Build(t.Context(), build); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("got %v, not %q", err, wanted)
		}
	}
	t.Setenv("PATH", "")
	if err := Cache(t.TempDir()).CheckTools(); err == nil || !strings.Contains(err.Error(), "apt-get install mmdebstrap") {
		t.Errorf("with no mmdebstrap: %v", err)
	}
}

func TestADownloadThatStallsOrBreaksIsTriedAgain(t *testing.T) {
	tries, timeout := downloadTries, stallTimeout
	t.Cleanup(func() { downloadTries, stallTimeout = tries, timeout })
	downloadTries.Duration, stallTimeout = time.Millisecond, time.Second
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "5")
		switch asked.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			fmt.Fprint(w, "wh")
		case 3:
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			fmt.Fprint(w, "whole")
		}
	}))
	defer server.Close()
	var got strings.Builder
	if err := get(t.Context(), server.URL, &got, func(int64, int64) {}); err != nil || got.String() != "whole" {
		t.Errorf("it got %q: %v", got.String(), err)
	}
}
