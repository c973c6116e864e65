package image

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"slipway.dev/slipway/internal/bootstrap"
)

// download gets a release as the Kubernetes project publishes it, or from a mirror.
type download struct {
	Build
	arch, releaseURL string
	// registry, if set, replaces the one that kubeadm names. It may have a path.
	registry string
}

func newDownload(build Build) download {
	return download{
		Build:      build,
		arch:       runtime.GOARCH,
		releaseURL: strings.TrimSuffix(cmp.Or(os.Getenv("SLIPWAY_RELEASE_URL"), bootstrap.DefaultReleaseURL), "/"),
		registry:   strings.TrimSuffix(os.Getenv("SLIPWAY_IMAGE_REGISTRY"), "/"),
	}
}

func (d download) copyBinary(ctx context.Context, binary string, to io.Writer) error {
	url := fmt.Sprintf("%s/%s/bin/linux/%s/%s", d.releaseURL, d.Version, d.arch, binary)
	step := "downloading " + binary
	d.Report(Progress{Step: step})
	err := getChecked(ctx, url, url+".sha256", to, func(done, total int64) { d.Report(Progress{step, done, total}) })
	if errors.Is(err, errChecksum) {
		return fmt.Errorf("the download of %s %s %w", binary, d.Version, err)
	}
	if err != nil {
		return fmt.Errorf("downloading %s %s: %w\nCheck the version and the network, or set SLIPWAY_RELEASE_URL to a mirror.\n"+
			"With the binaries on disk, run: slipway image build --version %s --from DIR", binary, d.Version, err, d.Version)
	}
	return nil
}

var errChecksum = errors.New("does not match its published checksum, and was dropped")

func getChecked(ctx context.Context, url, checksums string, to io.Writer, report func(done, total int64)) error {
	var published strings.Builder
	if err := get(ctx, checksums, &published, func(int64, int64) {}); err != nil {
		return err
	}
	hash := sha256.New()
	if err := get(ctx, url, io.MultiWriter(to, hash), report); err != nil {
		return err
	}
	if !strings.Contains(published.String(), hex.EncodeToString(hash.Sum(nil))) {
		return errChecksum
	}
	return nil
}

// A download is tried this often, and each try ends when nothing has come for stallTimeout.
var (
	downloadTries = wait.Backoff{Duration: time.Second, Factor: 2, Steps: 4}
	stallTimeout  = 30 * time.Second
)

var errStalled = errors.New("the transfer has stalled")

// errInterrupted marks a try that had reached its server, and is worth another.
var errInterrupted = errors.New("it was interrupted")

// get writes nothing until it has all. It gives up at once on a server that cannot be reached, or that refuses.
func get(ctx context.Context, url string, to io.Writer, report func(done, total int64)) error {
	var content bytes.Buffer
	err := retry.OnError(downloadTries, func(err error) bool { return errors.Is(err, errInterrupted) && ctx.Err() == nil }, func() error {
		content.Reset()
		return tryGet(ctx, url, &content, report)
	})
	if err == nil {
		_, err = content.WriteTo(to)
	}
	return err
}

func tryGet(ctx context.Context, url string, to io.Writer, report func(done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return fmt.Errorf("%w: %s answered %s", errInterrupted, request.URL.Redacted(), response.Status)
	} else if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	progress := &counter{total: max(0, response.ContentLength), report: func(done, total int64) {
		watchdog.Reset(stallTimeout)
		report(done, total)
	}}
	if _, err := io.Copy(io.MultiWriter(to, progress), response.Body); err != nil {
		return fmt.Errorf("%w: %w", errInterrupted, err)
	}
	return nil
}

// image checks each part against its digest as it is read.
func (d download) image(ctx context.Context, reference name.Reference) (_ v1.Image, err error) {
	if d.registry != "" {
		if reference, err = name.ParseReference(d.registry + "/" + reference.Context().RepositoryStr() + ":" + reference.Identifier()); err != nil {
			return nil, fmt.Errorf("SLIPWAY_IMAGE_REGISTRY must be a host name and perhaps a path: %w", err)
		}
	}
	return remote.Image(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: d.arch}))
}
