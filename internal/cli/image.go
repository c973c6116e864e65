package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/versions"
)

func (a *app) imageCommand() *cobra.Command {
	var version string
	var from []string
	build := console.Plain("build [--version V] [--from DIR]...", "Build the node image of a release ahead of time, or with no download",
		func(ctx context.Context) error {
			version, err := imageVersion(ctx, version, from)
			if err = cmp.Or(err, checkValues(version, 1, 0)); err != nil {
				return err
			}
			if host := all.Default.Host; !host.HasImage(a.Folders, parseVersion(version)) || !image.Cache(a.Folders.Cache).HasRuntime(parseVersion(version)) {
				if err := a.buildImage(ctx, host, parseVersion(version), from); err != nil {
					return err
				}
			}
			return a.Print(fmt.Sprintf("The node image of %s is in %s\n", parseVersion(version), a.Folders.Cache))
		})
	build.Long = `Build makes what local nodes of a Kubernetes release boot from, and keeps it in the cache.

The release is downloaded, unless --from names folders that have these binaries:
kubeadm kubelet kubectl kube-apiserver kube-controller-manager kube-scheduler kube-proxy etcd etcdutl coredns
They should have the container runtime too, and from Kubernetes 1.36 on they must:
containerd containerd-shim-runc-v2 ctr runc loopback ptp host-local portmap bridge bandwidth`
	build.Flags().StringVar(&version, "version", "", "Kubernetes release (default that of the binaries, or else "+string(versions.Default())+")")
	build.Flags().StringArrayVar(&from, "from", nil, "folder with the release's binaries; may be given several times")
	return console.Group("image", "Build node images for the "+all.Default.Name+" provider, and the controllers' image", build, a.controllerImageCommand())
}

func imageVersion(ctx context.Context, asked string, from []string) (string, error) {
	if asked != "" || from == nil {
		return cmp.Or(asked, string(versions.Default())), nil
	}
	found, err := image.ReleaseIn(ctx, from)
	return string(found), err
}

// warnOfRoom says if some more machines of a cluster would come near a limit of this one.
func (a *app) warnOfRoom(cluster *v1alpha1.Cluster, more int) {
	if host := a.hostOf(cluster); host != nil {
		if err := host.Room(a.Folders, more); err != nil {
			a.Sayf("Warning: %v", err)
		}
	}
}

func wantedMachines(cluster *v1alpha1.Cluster) (count int) {
	for _, group := range provider.Groups(cluster) {
		count += int(group.Count)
	}
	return count
}

// hostOf returns what a cluster needs of this machine, or nil if its nodes would not be here.
func (a *app) hostOf(cluster *v1alpha1.Cluster) *provider.Host {
	if !a.embedded() {
		return nil
	}
	return all.Providers.Of(cluster).Host
}

// checkMachine fails if this machine could not run a cluster that it is meant to.
func (a *app) checkMachine(cluster *v1alpha1.Cluster) error {
	host := a.hostOf(cluster)
	if host == nil {
		return nil
	}
	var problems []error
	for _, check := range host.Checks(a.Folders) {
		if !check.Advice {
			problems = append(problems, check.Err)
		}
	}
	return errors.Join(problems...)
}

// fetchImage does in the foreground what the plane would do anyway, so that a
// release that is out of reach stops a command before it has changed anything.
func (a *app) fetchImage(ctx context.Context, cluster *v1alpha1.Cluster, f waitFlags) error {
	host := a.hostOf(cluster)
	if host == nil || !f.wait || host.HasImage(a.Folders, cluster.Spec.Version) {
		return nil
	}
	return a.buildImage(ctx, host, cluster.Spec.Version, nil)
}

func (a *app) buildImage(ctx context.Context, host *provider.Host, version v1alpha1.Version, from []string) error {
	a.Sayf("Building the node image of %s. This is done once.", version)
	bar, live := screen{to: a.Stderr}, canRedraw(a.Stderr)
	started, lastStep := time.Now(), ""
	return host.BuildImage(ctx, a.Folders, version, from, func(step string, done, total int64) {
		line := fmt.Sprintf("[%4.0fs] %s", time.Since(started).Seconds(), step)
		if step != lastStep {
			lastStep, bar.drawn = step, ""
			if !live {
				a.Sayf("%s", line)
			}
		}
		if live {
			bar.draw(line + progressBar(done, total))
		}
	})
}

func progressBar(done, total int64) string {
	const width = 24
	if total == 0 {
		return ""
	}
	filled := int(min(done, total) * width / total)
	return fmt.Sprintf("  %s%s %d of %d MiB", strings.Repeat("█", filled), strings.Repeat("░", width-filled), done>>20, total>>20)
}
