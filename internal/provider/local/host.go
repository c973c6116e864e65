//go:build linux

package local

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/host"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/local/lan"
	"slipway.dev/slipway/internal/provider/local/service"
)

func (p *Provider) disk(machine *v1alpha1.Machine) engine.Resource {
	disk := p.folder(diskType, tags{Name: machine.Name}, nothingToStart)
	disk.Irreplaceable = true
	return disk
}

// attachment is a host's place in its network.
type attachment struct {
	network lan.LAN
	subnet  lan.Subnet
	address netip.Addr
	// pods is valid if the provider's own pod network is used.
	pods netip.Prefix
}

func attachmentOf(cluster *v1alpha1.Cluster, ledger *v1alpha1.Ledger) (attachment, error) {
	network := ledger.Entry(addressType).Location
	subnet, subnetErr := subnetOf(network)
	address, err := netip.ParseAddr(ledger.ID(addressType))
	return attachment{lan.LAN(network), subnet, address, routedPods(cluster)}, errors.Join(subnetErr, err)
}

func (p *Provider) host(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) engine.Resource {
	t := tags{Name: machine.Name, DependsOn: []string{addressType, diskType}, Placement: provider.PlacementOf(machine).String()}
	resource := p.folder(hostType, t, func(ctx context.Context, dir string, ledger *v1alpha1.Ledger) (engine.Found, error) {
		found := engine.Found{Outputs: map[string]string{provider.AddressOutput: ledger.ID(addressType)}}
		state, err := host.Host(dir).State()
		if state == host.Dead {
			found.Status, found.Detail = engine.Broken, "its first process has ended"
		}
		if err != nil || state != host.Off {
			return found, err
		}
		at, err := attachmentOf(cluster, ledger)
		if err != nil {
			return found, err
		}
		if !at.network.Up() {
			found.Status, found.Detail = engine.Starting, "its network is not up"
			return found, nil
		}
		return found, host.Host(dir).Boot(ctx, host.Spec{
			Name: machine.Name, Disk: host.Disk(ledger.ID(diskType)), Shared: p.sharedFolders(cluster),
			Connect: func(namespace string) error { return at.network.Connect(namespace, at.subnet, at.address, at.pods) },
		})
	})
	resource.Irreplaceable = true

	// The disk is filled before the host's folder is made, so a host that is found always has its user data.
	create := resource.Create
	resource.Create = func(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (engine.Found, error) {
		if err := p.fillDisk(cluster, machine, data, ledger); err != nil {
			return engine.Found{}, refusal(fmt.Errorf("filling its disk: %w", err))
		}
		return create(ctx, ref, ledger)
	}
	return resource
}

// sharedFolders has the cluster's volumes, which every host sees, so that a pod's data outlives its machine.
func (p *Provider) sharedFolders(cluster *v1alpha1.Cluster) map[string]string {
	if cluster == nil {
		return nil
	}
	volumes := p.folderIn(&cluster.Status.Ledger, volumesType)
	if _, err := os.Stat(volumes); err != nil { // The cluster is from before there were any, and has yet to get them.
		return nil
	}
	return map[string]string{service.VolumesPath: volumes}
}

func (p *Provider) fillDisk(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data, ledger *v1alpha1.Ledger) error {
	disk := host.Disk(ledger.ID(diskType))
	at, err := attachmentOf(cluster, ledger)
	if err != nil {
		return err
	}
	if err := disk.Format(p.images.Layers(machine.Spec.Version), data.Script); err != nil {
		return err
	}
	// Each new control-plane host renews them, as it does all other certificates.
	if ca, has := bootstrap.ClusterCAIn(data.Private); has && machine.IsControlPlane() {
		if err := service.StoreCredentials(at.network, ca, time.Now()); err != nil {
			return err
		}
	}
	for _, file := range append(at.files(machine.Name), data.Private...) {
		if err := disk.WriteFile(file.Path, file.Mode, file.Content); err != nil {
			return err
		}
	}
	return nil
}

// files returns what a cloud's DHCP and image would tell a host.
func (at attachment) files(name string) (files []bootstrap.File) {
	add := func(path, format string, args ...any) {
		files = append(files, bootstrap.File{Path: path, Mode: 0o644, Content: fmt.Appendf(nil, format, args...)})
	}
	add("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n%s %s\n", at.address, name)
	add("/etc/resolv.conf", "nameserver %s\n", at.subnet.Gateway())
	add("/etc/containerd/certs.d/"+image.Busybox.Context().RegistryStr()+"/hosts.toml", "server = %q\n[host.%[1]q]\n", registryURL(at.subnet))
	if at.pods.IsValid() {
		files = append(files, bootstrap.RoutedPodNetwork(lan.PodRange(at.pods, at.address)))
	}
	return files
}
