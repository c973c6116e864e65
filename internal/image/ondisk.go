package image

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// onDisk makes a release from binaries, and from the libraries of the base.
type onDisk struct {
	// paths is keyed by the binary's name.
	paths map[string]string
	base  string
}

// Binaries are what a node image is built from when nothing can be downloaded.
var Binaries = append(slices.Clone(nodeBinaries),
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "etcd", "etcdutl", "coredns")

func findBinaries(ctx context.Context, build Build, base string) (onDisk, error) {
	paths, err := findPrograms(build.From, Binaries)
	if err != nil {
		return onDisk{}, err
	}
	actual, err := ReleaseIn(ctx, build.From)
	if err == nil && actual != build.Version {
		err = fmt.Errorf("%s is of %s, not %s: set --version %s", paths["kubeadm"], actual, build.Version, actual)
	}
	return onDisk{paths, base}, err
}

// ReleaseIn returns the release of the first kubeadm in some folders.
func ReleaseIn(ctx context.Context, folders []string) (v1alpha1.Version, error) {
	paths, err := findPrograms(folders, []string{"kubeadm"})
	if err != nil {
		return "", err
	}
	version, err := exec.CommandContext(ctx, paths["kubeadm"], "version", "-o", "short").Output()
	if err != nil {
		return "", fmt.Errorf("running %s: %w", paths["kubeadm"], err)
	}
	return v1alpha1.Version(strings.TrimSpace(string(version))), nil
}

// findPrograms returns the path of each program, by its name, in the first folder that has it.
func findPrograms(folders, programs []string) (map[string]string, error) {
	paths := map[string]string{}
	var missing []string
	for _, program := range programs {
		i := slices.IndexFunc(folders, func(dir string) bool { return exists(filepath.Join(dir, program)) })
		if i < 0 {
			missing = append(missing, program)
			continue
		}
		path, err := filepath.Abs(filepath.Join(folders[i], program))
		if paths[program] = path; err != nil {
			return nil, err
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("%s: not in %s. Add the folder that has them with another --from", strings.Join(missing, ", "), strings.Join(folders, " or "))
	}
	return paths, nil
}

func (d onDisk) copyBinary(_ context.Context, binary string, to io.Writer) error {
	return copyFile(to, d.paths[binary])
}

func (d onDisk) image(_ context.Context, reference name.Reference) (v1.Image, error) {
	switch binary := component(reference); binary {
	case "pause":
		return assemble(d.base, recipe{entrypoint: []string{"sleep", "2147483647"}})
	case "etcd":
		return assemble(d.base, recipe{binaries: []string{d.paths["etcd"], d.paths["etcdutl"]}})
	case "coredns":
		return assemble(d.base, recipe{binaries: []string{d.paths[binary]}, entrypoint: []string{binary}})
	default:
		if d.paths[binary] == "" {
			return nil, fmt.Errorf("this Slipway cannot make %s from a binary", binary)
		}
		return assemble(d.base, recipe{binaries: []string{d.paths[binary]}})
	}
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
