//go:build linux

package rack

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/test/lab"
)

// Program is another project's, which was built from its source since its image is out of reach.
type Program struct {
	// Image is the name that the manifests have, and Binary the name in the folder of Programs.
	Image, Binary string
	// Env has what points it at the emulator.
	Env []string
}

// Programs returns the folder of what hack/test.sh builds for a full run, or skips the test.
func Programs(t testing.TB) string {
	if !*lab.Full {
		t.Skip("it needs programs that take long to build, so it runs with -full")
	}
	dir := os.Getenv("SLIPWAY_CLUSTER_PROGRAMS")
	if dir == "" {
		lab.Missing(t, "SLIPWAY_CLUSTER_PROGRAMS is not set; hack/test.sh sets it for -full")
	}
	return dir
}

// store returns the cache's images and the cloud's programs. The cache itself is left as it is.
func (r *Rack) store() image.Store {
	if r.cloud.Programs == nil {
		return r.images.Store()
	}
	store := image.Store(filepath.Join(r.dir, "images"))
	lab.Must(lab.Output(exec.CommandContext(r.t.Context(), "cp", "--recursive", "--symbolic-link", string(r.images.Store()), string(store))))
	base := lab.Must(store.Get(image.Busybox))
	for _, program := range r.cloud.Programs {
		content := lab.Must(os.ReadFile(filepath.Join(Programs(r.t), program.Binary)))
		var layer bytes.Buffer
		archive := tar.NewWriter(&layer)
		lab.Check(r.t, archive.WriteHeader(&tar.Header{Name: "usr/bin/" + program.Binary, Mode: 0o755, Size: int64(len(content))}))
		lab.Must(archive.Write(content))
		lab.Check(r.t, archive.Close())
		img := lab.Must(mutate.AppendLayers(base, static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer)))
		img = lab.Must(mutate.Config(img, v1.Config{Entrypoint: []string{"/bin/" + program.Binary}, Env: append(program.Env, "PATH=/usr/sbin:/usr/bin")}))
		lab.Check(r.t, store.Add(lab.Must(name.ParseReference(program.Image)), img, func(int64, int64) {}))
	}
	return store
}
