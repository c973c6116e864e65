//go:build linux

package rack

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/test/lab"
)

// MirrorURL is where the stock image looks for Debian's packages, and where ServeMirror has all other downloads.
const MirrorURL = "http://" + mirrorAddress

const mirrorAddress = "198.51.100.20"

// ServeMirror publishes, on the suite's loopback, what a machine downloads, under the names that the projects give it.
// Extra has more programs, by their path on the mirror. The first try at each large file breaks off.
func (r *Rack) ServeMirror(extra map[string]string) {
	layers, of := r.images.Layers(Version), versions.Of(Version).Runtime
	release, runtime := layers[0]+"/usr/local/bin/", layers[1]+"/usr/local/bin/"
	files := map[string][]byte{}
	publish := func(path, checksums string, content []byte) {
		files[path], files[checksums] = content, fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), filepath.Base(path))
	}
	for _, binary := range []string{"kubeadm", "kubelet", "kubectl"} {
		path := "/dl.k8s.io/release/" + Version + "/bin/linux/amd64/" + binary
		publish(path, path+".sha256", lab.Must(os.ReadFile(release+binary)))
	}
	for path, source := range extra {
		publish(path, path+".sha256", lab.Must(os.ReadFile(source)))
	}
	runc := "/github.com/opencontainers/runc/releases/download/" + of.Runc + "/runc"
	publish(runc+".amd64", runc+".sha256sum", lab.Must(os.ReadFile(runtime+"runc")))
	containerd := fmt.Sprintf("/github.com/containerd/containerd/releases/download/%s/containerd-static-%s-linux-amd64.tar.gz", of.Containerd, of.Containerd[1:])
	publish(containerd, containerd+".sha256sum", r.pack(layers[1]+"/usr/local", "bin/containerd", "bin/containerd-shim-runc-v2", "bin/ctr"))
	plugins := fmt.Sprintf("/github.com/containernetworking/plugins/releases/download/%s/cni-plugins-linux-amd64-%[1]s.tgz", of.CNIPlugins)
	publish(plugins, plugins+".sha256", r.pack(layers[1]+"/opt/cni/bin", "."))

	var tried sync.Map
	// A ServeMux would redirect apt's /debian/./NAME, and escape the name twice.
	packages := http.FileServer(http.Dir(StockImage(r.t)))
	r.Serve(mirrorAddress+":80", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		content, known := files[request.URL.Path]
		if !known {
			packages.ServeHTTP(w, request)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		if _, again := tried.LoadOrStore(request.URL.Path, true); !again && len(content) > 1<<20 {
			content = content[:1<<19]
		}
		_, _ = w.Write(content) // The machine may have gone.
	}))
}

// Serve answers at an address of the suite's own, which unlike its loopback a virtual machine can reach.
func (r *Rack) Serve(address string, handler http.Handler) {
	listener, err := r.listen(r.t.Context(), "/proc/self/ns/net", address)
	lab.Check(r.t, err)
	go (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener) //nolint:errcheck // It ends with its listener.
}

func (r *Rack) pack(dir string, names ...string) []byte {
	return lab.Must(exec.CommandContext(r.t.Context(), "tar", append([]string{"-cI", "gzip -1", "-C", dir}, names...)...).Output())
}
