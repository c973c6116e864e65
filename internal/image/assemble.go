package image

import (
	"archive/tar"
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// recipe is a container image: some binaries, on a layer that all share.
type recipe struct {
	binaries            []string
	entrypoint, command []string
}

// The shared layer has a shell, the C library for binaries that are not static, and kube-proxy's tools.
var (
	sharedFiles = []string{
		"bin", "sbin", "lib", "lib64", "usr/lib64/*", "usr/lib/ld-linux*", "etc/protocols",
		"usr/bin/busybox", "usr/sbin/xtables-nft-multi", "usr/sbin/conntrack", "usr/sbin/nft", "usr/lib/*/xtables/*",
	}
	sharedLibraries = []string{
		"ld-linux*", "libc.so*", "libm.so*", "libdl.so*", "libpthread.so*", "libresolv.so*", "librt.so*",
		"libmnl.so*", "libnftnl.so*", "libxtables.so*", "libnetfilter_conntrack.so*", "libnfnetlink.so*",
		"libnftables.so*", "libedit.so*", "libjansson.so*", "libgmp.so*", "libtinfo.so*", "libbsd.so*", "libmd.so*",
	}
	sharedLinks = [][2]string{
		{"usr/bin/busybox", "sh sleep httpd wget nslookup nc cat echo env hostname id ip ls mkdir ping ps true"},
		{"usr/sbin/xtables-nft-multi", "iptables iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore"},
	}
)

func assemble(base string, r recipe) (v1.Image, error) {
	layers := []*archive{sharedLayer(base)}
	if r.binaries != nil {
		own := newArchive()
		for _, binary := range r.binaries {
			own.addFile(binDir+"/"+filepath.Base(binary), binary)
		}
		layers = append(layers, own)
	}
	return imageOf(runtime.GOARCH, v1.Config{Env: []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin"}, Entrypoint: r.entrypoint, Cmd: r.command}, layers...)
}

func imageOf(arch string, config v1.Config, layers ...*archive) (v1.Image, error) {
	img, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}, Config: config,
	})
	for _, layer := range layers {
		// Uncompressed, since the layers only ever cross a bridge, and each node would pay to unpack them.
		if err = cmp.Or(err, layer.err, layer.writer.Close()); err == nil {
			img, err = mutate.AppendLayers(img, static.NewLayer(layer.content.Bytes(), types.OCIUncompressedLayer))
		}
	}
	return img, err
}

func sharedLayer(base string) *archive {
	layer, patterns := newArchive(), sharedFiles
	for _, library := range sharedLibraries {
		patterns = append(patterns, "usr/lib/*/"+library)
	}
	layer.add(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp", Mode: 0o1777})
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(base), pattern) // The patterns are well formed.
		for _, match := range matches {
			if target, err := os.Readlink(filepath.Join(base, match)); err == nil {
				layer.addLink(match, target)
			} else {
				layer.addFile(match, filepath.Join(base, match))
			}
		}
	}
	for _, links := range sharedLinks {
		for link := range strings.FieldsSeq(links[1]) {
			layer.addLink(filepath.Dir(links[0])+"/"+link, filepath.Base(links[0]))
		}
	}
	return layer
}

// archive is a tar file with no times or owners, so the same files give the same digest. It keeps its first error.
type archive struct {
	content bytes.Buffer
	writer  *tar.Writer
	err     error
}

func newArchive() *archive {
	a := &archive{}
	a.writer = tar.NewWriter(&a.content)
	return a
}

func (a *archive) add(header *tar.Header) { a.err = cmp.Or(a.err, a.writer.WriteHeader(header)) }

func (a *archive) addLink(name, target string) {
	a.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777})
}

func (a *archive) addFile(name, path string) {
	info, err := os.Stat(path)
	if a.err = cmp.Or(a.err, err); a.err == nil {
		a.content.Grow(int(info.Size()) + 4096)
		a.add(&tar.Header{Name: name, Size: info.Size(), Mode: 0o755})
		a.err = cmp.Or(a.err, copyFile(a.writer, path))
	}
}
