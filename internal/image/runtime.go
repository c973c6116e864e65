package image

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/versions"
)

// A part is a download of the container runtime, as its own project publishes it.
type part struct {
	// The file, with %s for the architecture, and its checksums are under the release's address.
	release, file, checksums string
	// programs go to dir on a host, and are in debianDir of the node images' base.
	programs       []string
	dir, debianDir string
}

func containerdPart(of versions.Runtime) part {
	return part{
		release: "containerd/containerd/releases/download/" + of.Containerd, checksums: "%s.sha256sum",
		file:     "containerd-static-" + strings.TrimPrefix(of.Containerd, "v") + "-linux-%s.tar.gz",
		programs: []string{"containerd", "containerd-shim-runc-v2", "ctr"}, dir: binDir, debianDir: "usr/bin",
	}
}

func runcPart(of versions.Runtime) part {
	return part{
		release: "opencontainers/runc/releases/download/" + of.Runc, file: "runc.%s", checksums: "runc.sha256sum",
		programs: []string{"runc"}, dir: binDir, debianDir: "usr/sbin",
	}
}

func pluginsPart(of versions.Runtime) part {
	return part{
		release: "containernetworking/plugins/releases/download/" + of.CNIPlugins, file: "cni-plugins-linux-%s-" + of.CNIPlugins + ".tgz", checksums: "%s.sha256",
		programs: []string{"loopback", "ptp", "host-local", "portmap", "bridge", "bandwidth"}, dir: "opt/cni/bin", debianDir: "usr/lib/cni",
	}
}

// ErrOutOfReach marks a download of the container runtime that failed, and not for its checksum.
var ErrOutOfReach = errors.New("SLIPWAY_RUNTIME_URL chooses a mirror")

// Runtime returns the containerd and the runc that go with a release.
func (s Supplies) Runtime(ctx context.Context, version v1alpha1.Version) (Files, error) {
	of := versions.Of(version).Runtime
	return s.parts(ctx, version, containerdPart(of), runcPart(of))
}

// DebiansRuntime returns those of the node images' base, for when Runtime is out of reach, or nil if a host cannot have them.
func (s Supplies) DebiansRuntime() Files {
	return s.debians(containerdPart(versions.Runtime{}), runcPart(versions.Runtime{}))
}

// NetworkPlugins returns the CNI plugins that pod networks commonly build on. If they are out of reach, Debian's serve.
func (s Supplies) NetworkPlugins(ctx context.Context, version v1alpha1.Version) (Files, error) {
	plugins := pluginsPart(versions.Of(version).Runtime)
	files, err := s.parts(ctx, version, plugins)
	if debians := s.debians(plugins); errors.Is(err, ErrOutOfReach) && debians != nil {
		return debians, nil
	}
	return files, err
}

func (s Supplies) debians(parts ...part) Files {
	if !s.fitsNodeImages() || !s.Cache.Has("") {
		return nil
	}
	files := Files{}
	for _, p := range parts {
		p.addTo(files, filepath.Join(s.Cache.base(), p.debianDir))
	}
	return files
}

func (p part) addTo(files Files, from string) {
	for _, program := range p.programs {
		files[p.dir+"/"+program] = filepath.Join(from, program)
	}
}

// parts takes the projects' static builds, which run anywhere, from the node images if those have them.
func (s Supplies) parts(ctx context.Context, version v1alpha1.Version, parts ...part) (Files, error) {
	files := Files{}
	for _, p := range parts {
		if layer := s.Cache.runtime(version); s.fitsNodeImages() && exists(layer) {
			p.addTo(files, filepath.Join(layer, p.dir))
			continue
		}
		dir, err := s.once(ctx, p.programs[0]+"-"+path.Base(p.release), func(dir string) error { return s.fetch(ctx, p, dir) })
		if project := path.Dir(path.Dir(path.Dir(p.release))); errors.Is(err, errChecksum) {
			return nil, fmt.Errorf("the download of %s %w", project, err)
		} else if err != nil {
			return nil, fmt.Errorf("downloading %s (%w): %w", project, ErrOutOfReach, err)
		}
		p.addTo(files, dir)
	}
	return files, nil
}

func (s Supplies) fetch(ctx context.Context, p part, dir string) error {
	release := strings.TrimSuffix(cmp.Or(os.Getenv("SLIPWAY_RUNTIME_URL"), bootstrap.DefaultRuntimeURL), "/") + "/" + p.release + "/"
	file := fmt.Sprintf(p.file, s.Arch)
	var content bytes.Buffer
	err := getChecked(ctx, release+file, release+strings.Replace(p.checksums, "%s", file, 1), &content,
		func(done, total int64) { s.Report(Progress{"downloading " + file, done, total}) })
	if err != nil {
		return err
	}
	if !strings.HasSuffix(file, "gz") {
		return write(filepath.Join(dir, p.programs[0]), &content)
	}
	unpacked, err := gzip.NewReader(&content)
	if err != nil {
		return err
	}
	missing := slices.Clone(p.programs)
	for archive := tar.NewReader(unpacked); len(missing) > 0; {
		header, err := archive.Next()
		if err == io.EOF {
			return fmt.Errorf("%s lacks %s", file, strings.Join(missing, ", "))
		} else if err != nil {
			return err
		}
		if i := slices.Index(missing, path.Base(header.Name)); i >= 0 && header.Typeflag == tar.TypeReg {
			if err := write(filepath.Join(dir, missing[i]), archive); err != nil {
				return err
			}
			missing = slices.Delete(missing, i, i+1)
		}
	}
	return nil
}
