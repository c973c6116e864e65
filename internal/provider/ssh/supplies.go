package ssh

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/versions"
)

// order says what a host needs. It shares nothing with the objects that it was made from.
type order struct {
	*session
	cache   image.Cache
	host    server
	owner   string
	version v1alpha1.Version
	// These are the Cluster's. With a ControlPlane's own, a host pulls the images in which that differs.
	repository, etcdTag string
	// A host with mirrors pulls Kubernetes' images itself. One that may run the controllers gets theirs.
	controlPlane, mirrored, controllers bool
}

// workerImages are those of kubeadm's that every node may run.
var workerImages = []string{"pause", "kube-proxy", "coredns"}

func (p *Provider) order(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, host server) order {
	var configuration v1alpha1.ClusterConfiguration
	if cluster != nil && cluster.Spec.ControlPlane != nil {
		configuration = cluster.Spec.ControlPlane.ClusterConfiguration
	}
	return order{
		repository: configuration.ImageRepository, etcdTag: configuration.Etcd.ImageTag,
		session: p.session, cache: p.images, host: host, owner: machine.Status.Ledger.Owner, version: machine.Spec.Version,
		controlPlane: machine.IsControlPlane(), mirrored: len(machine.Spec.Bootstrap.RegistryMirrors) > 0,
		controllers: cluster != nil && cluster.Annotations[v1alpha1.SelfHostedAnnotation] != "" &&
			strings.HasPrefix(os.Getenv(image.ControllerVariable), image.ControllerRepository+":"),
	}
}

// deliver sends what the host lacks into its claim's folder. Nothing else on the host changes.
func (o order) deliver(ctx context.Context, report func(image.Progress)) error {
	f, err := o.ask(ctx, o.host, callOf("survey"))
	if err != nil || f.supplied {
		return err
	}
	supplies := image.Supplies{Cache: o.cache, Arch: f.arch, Report: report}
	programs, err := o.programs(ctx, supplies, f)
	if err == nil && len(programs) > 0 {
		report(image.Progress{Step: "sending programs"})
		err = o.upload(ctx, o.host, callOf("receive_programs", o.owner), programs.Archive)
	}
	if err != nil {
		return err
	}
	images, err := o.images(ctx, supplies)
	if err == nil && len(images) > 0 {
		report(image.Progress{Step: "sending images"})
		err = o.upload(ctx, o.host, callOf("receive_images", o.owner, "all"), func(to io.Writer) error { return tarball.MultiRefWrite(images, to) })
	}
	if err == nil {
		_, _, err = o.run(ctx, o.host, callOf("mark_supplied", o.owner))
	}
	return err
}

func (o order) programs(ctx context.Context, supplies image.Supplies, f facts) (image.Files, error) {
	installed, _, err := o.run(ctx, o.host, callOf("installed_version"))
	all := image.Files{}
	add := func(needed bool, get func(context.Context, v1alpha1.Version) (image.Files, error)) {
		if needed && err == nil {
			var files image.Files
			files, err = get(ctx, o.version)
			maps.Copy(all, files)
		}
	}
	add(strings.TrimSpace(installed) != string(o.version), supplies.Kubernetes)
	add(!versions.SupportedContainerd(f.runtime), func(ctx context.Context, version v1alpha1.Version) (image.Files, error) {
		return runtimeFor(ctx, supplies, version, f.runtime != "")
	})
	add(!f.plugins, supplies.NetworkPlugins)
	return all, err
}

// runtimeFor falls back to an old containerd, the host's own or else Debian's, only for a release that still runs on one.
func runtimeFor(ctx context.Context, supplies image.Supplies, version v1alpha1.Version, hasOld bool) (image.Files, error) {
	files, err := supplies.Runtime(ctx, version)
	switch debians := supplies.DebiansRuntime(); {
	case !errors.Is(err, image.ErrOutOfReach) || !versions.Of(version).RunsOnOldRuntime:
	case hasOld:
		return nil, nil
	case debians != nil:
		return debians, nil
	}
	return files, err
}

// images asks the host's kubeadm which it will want, since that may not run on this machine.
func (o order) images(ctx context.Context, supplies image.Supplies) (map[name.Reference]v1.Image, error) {
	images := map[name.Reference]v1.Image{}
	if o.controllers {
		tag, own, err := image.OwnController()
		if err != nil {
			return nil, err
		}
		images[tag] = own
	}
	if o.mirrored {
		return images, nil
	}
	listing, _, err := o.run(ctx, o.host, callOf("list_images", string(o.version), o.repository))
	if err != nil {
		return nil, err
	}
	listed, err := image.Listed(listing, o.version, o.etcdTag)
	for _, tag := range listed {
		if err == nil && (o.controlPlane || slices.Contains(workerImages, path.Base(tag.RepositoryStr()))) {
			images[tag], err = supplies.Image(ctx, tag)
		}
	}
	return images, err
}

// upload makes a call whose input is written as it is sent.
func (s *session) upload(ctx context.Context, to server, c call, write func(io.Writer) error) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(writer)
		writer.CloseWithError(err)
		written <- err
	}()
	_, _, err := s.run(ctx, to, c.reading(reader))
	reader.Close()
	if writeErr := <-written; !errors.Is(writeErr, io.ErrClosedPipe) {
		return cmp.Or(writeErr, err)
	}
	return err
}

// Preload puts an image on a machine's running host.
func (p *Provider) Preload(ctx context.Context, machine *v1alpha1.Machine, tag name.Tag, img v1.Image) error {
	host, err := hostOf(machine)
	if err != nil {
		return err
	}
	if f, err := p.session.ask(ctx, host, callOf("survey")); err != nil {
		return err
	} else if config, err := img.ConfigFile(); err != nil || config.Architecture != f.arch {
		return cmp.Or(err, errors.New(host.String()+" is "+f.arch+", which this program is not"))
	}
	return p.session.upload(ctx, host, callOf("add_image", machine.Status.Ledger.Owner, tag.String()), func(to io.Writer) error { return tarball.Write(tag, img, to) })
}
