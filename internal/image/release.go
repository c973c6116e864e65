package image

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

// releaseSource is where a Kubernetes release comes from.
type releaseSource interface {
	copyBinary(ctx context.Context, binary string, to io.Writer) error
	image(ctx context.Context, reference name.Reference) (v1.Image, error)
}

var nodeBinaries = []string{"kubeadm", "kubelet", "kubectl"}

const binDir = "usr/local/bin"

func addBinaries(ctx context.Context, source releaseSource, root string) error {
	for _, binary := range nodeBinaries {
		if err := addProgram(root, binDir+"/"+binary, func(to io.Writer) error { return source.copyBinary(ctx, binary, to) }); err != nil {
			return err
		}
	}
	return nil
}

// addProgram writes a program at a path of a root file system.
func addProgram(root, at string, fill func(io.Writer) error) error {
	dir := root
	for part := range strings.SplitSeq(path.Dir(at), "/") {
		if dir = filepath.Join(dir, part); !exists(dir) {
			if err := mkdirForAll(dir); err != nil {
				return err
			}
		}
	}
	file, err := os.Create(filepath.Join(root, at))
	if err != nil {
		return err
	}
	return cmp.Or(fill(file), file.Chmod(0o755), file.Close())
}

// Listed returns the images that kubeadm has listed for a release, with the etcd that it will be given. Chosen is the user's tag.
func Listed(listing string, version v1alpha1.Version, chosenEtcd string) (images []name.Tag, _ error) {
	for line := range strings.FieldsSeq(listing) {
		tag, err := name.NewTag(line)
		if err != nil {
			return nil, err
		}
		if etcd := versions.EtcdTag(version, chosenEtcd); etcd != "" && component(tag) == "etcd" {
			tag = tag.Tag(etcd)
		}
		images = append(images, tag)
	}
	return images, nil
}

// addImages stores the images under the names that the release's own kubeadm will ask for.
func (c Cache) addImages(ctx context.Context, source releaseSource, root string, build Build) error {
	listing, err := exec.CommandContext(ctx, filepath.Join(root, binDir, "kubeadm"), "config", "images", "list", "--kubernetes-version", string(build.Version)).Output()
	if err != nil {
		return fmt.Errorf("asking kubeadm for its images: %w", err)
	}
	images, err := Listed(string(listing), build.Version, "")
	if err != nil {
		return err
	}
	for _, reference := range images {
		step := "storing image " + component(reference)
		build.Report(Progress{Step: step})
		img, err := source.image(ctx, reference)
		if err == nil {
			err = c.Store().Add(reference, img, func(done, total int64) { build.Report(Progress{step, done, total}) })
		}
		if err != nil {
			return fmt.Errorf("getting image %s: %w", reference, err)
		}
	}
	return nil
}

func component(reference name.Reference) string {
	return path.Base(reference.Context().RepositoryStr())
}

// counter reports the bytes that are written to it.
type counter struct {
	done, total int64
	report      func(done, total int64)
}

func (c *counter) Write(data []byte) (int, error) {
	c.done += int64(len(data))
	c.report(c.done, c.total)
	return len(data), nil
}
