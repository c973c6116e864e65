package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

// runtime is the layer that puts a supported container runtime over Debian's own.
func (c Cache) runtime(version v1alpha1.Version) string {
	of := versions.Of(version).Runtime
	return filepath.Join(string(c), "runtime-"+of.Containerd+"-"+of.Runc+"-"+of.CNIPlugins)
}

// HasRuntime reports whether nodes of a release get the supported container runtime, and not Debian's.
func (c Cache) HasRuntime(version v1alpha1.Version) bool { return exists(c.runtime(version)) }

// addRuntime makes the layer, unless it cannot be had and the release does without.
func (c Cache) addRuntime(ctx context.Context, build Build) error {
	if build.Version == "" || c.HasRuntime(build.Version) {
		return nil
	}
	files, err := c.findRuntime(ctx, build)
	if err == nil {
		return complete(c.runtime(build.Version), files.install)
	}
	if errors.Is(err, errChecksum) || ctx.Err() != nil || !versions.Of(build.Version).RunsOnOldRuntime {
		return err
	}
	build.Report(Progress{Step: "nodes will run Debian's containerd, which is past its support: " + err.Error()})
	return nil
}

func (c Cache) findRuntime(ctx context.Context, build Build) (Files, error) {
	of := versions.Of(build.Version).Runtime
	parts := []part{containerdPart(of), runcPart(of), pluginsPart(of)}
	if build.From == nil {
		return Supplies{Cache: c, Arch: runtime.GOARCH, Report: build.Report}.parts(ctx, build.Version, parts...)
	}
	files := Files{}
	for _, p := range parts {
		paths, err := findPrograms(build.From, p.programs)
		if err != nil {
			return nil, err
		}
		for program, source := range paths {
			files[p.dir+"/"+program] = source
		}
	}
	said, err := exec.CommandContext(ctx, files[binDir+"/containerd"], "--version").Output()
	if words := strings.Fields(string(said)); err != nil || len(words) < 3 || !versions.SupportedContainerd(words[2]) {
		return nil, fmt.Errorf("%s is no containerd of %s or later: put a folder with one first", files[binDir+"/containerd"], versions.OldestContainerd())
	}
	return files, nil
}

// install copies the programs into a root file system.
func (f Files) install(root string) error {
	for path, source := range f {
		if err := addProgram(root, path, func(to io.Writer) error { return copyFile(to, source) }); err != nil {
			return err
		}
	}
	return nil
}
