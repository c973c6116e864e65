//go:build linux

package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"slipway.dev/slipway/internal/bootstrap"
)

// download gets a release as the Kubernetes project publishes it, or from a mirror.
type download struct {
	Build
	releaseURL string
	// registry, if set, replaces the one that kubeadm names. It may have a path.
	registry string
}

func newDownload(build Build) download {
	return download{
		Build:      build,
		releaseURL: strings.TrimSuffix(cmp.Or(os.Getenv("SLIPWAY_RELEASE_URL"), bootstrap.DefaultReleaseURL), "/"),
		registry:   strings.TrimSuffix(os.Getenv("SLIPWAY_IMAGE_REGISTRY"), "/"),
	}
}

func (d download) copyBinary(ctx context.Context, binary string, to io.Writer) error {
	url := fmt.Sprintf("%s/%s/bin/linux/%s/%s", d.releaseURL, d.Version, runtime.GOARCH, binary)
	step := "downloading " + binary
	d.Report(Progress{Step: step})
	var published strings.Builder
	hash := sha256.New()
	err := get(ctx, url+".sha256", &published, func(int64, int64) {})
	if err == nil {
		err = get(ctx, url, io.MultiWriter(to, hash), func(done, total int64) { d.Report(Progress{step, done, total}) })
	}
	if err != nil {
		return fmt.Errorf("downloading %s %s: %w\nCheck the version and the network, or set SLIPWAY_RELEASE_URL to a mirror.\n"+
			"With the binaries on disk, run: slipway image build --version %s --from DIR", binary, d.Version, err, d.Version)
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); !strings.HasPrefix(published.String(), sum) {
		return fmt.Errorf("the download of %s %s does not match its published checksum, and was dropped", binary, d.Version)
	}
	return nil
}

func get(ctx context.Context, url string, to io.Writer, report func(done, total int64)) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	_, err = io.Copy(io.MultiWriter(to, &counter{total: max(0, response.ContentLength), report: report}), response.Body)
	return err
}

// image checks each part against its digest as it is read.
func (d download) image(ctx context.Context, reference name.Reference) (_ v1.Image, err error) {
	if d.registry != "" {
		if reference, err = name.ParseReference(d.registry + "/" + reference.Context().RepositoryStr() + ":" + reference.Identifier()); err != nil {
			return nil, fmt.Errorf("SLIPWAY_IMAGE_REGISTRY must be a host name and perhaps a path: %w", err)
		}
	}
	return remote.Image(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
}
