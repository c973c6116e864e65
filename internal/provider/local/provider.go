//go:build linux

// Package local runs clusters on this Linux machine, with no container engine.
// Each resource is a folder that is named for its owner and key. The folder is
// made before anything else of the resource, and removed after all else.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"path/filepath"
	"sync"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/host"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/addons"
	"slipway.dev/slipway/internal/provider/local/lan"
	"slipway.dev/slipway/internal/provider/local/service"
	"slipway.dev/slipway/internal/workload"
)

// The types of resource. All but the last are keys too.
const (
	networkType    = "network"
	gatewayType    = "gateway"
	registryType   = "registry"
	balancerType   = "loadbalancer"
	volumesType    = "volumes"
	controllerType = "controller"
	addressType    = "address"
	diskType       = "disk"
	hostType       = provider.HostKey
	targetType     = "target"
)

// Provider is the local provider.
type Provider struct {
	dir    string
	images image.Cache
	// choosing is held while a network picks its subnet.
	choosing sync.Mutex
	builds   builds
}

func constructor() func(folders.Folders) provider.Provider {
	return func(in folders.Folders) provider.Provider {
		return &Provider{dir: in.ByProvider[providerName], images: image.Cache(in.Cache)}
	}
}

// Descriptor implements provider.Provider.
func (*Provider) Descriptor() provider.Descriptor { return Describe() }

// RunHelperIfCalled becomes a host's first process or a network's service, if
// this process was started for that. Main must call it first.
func RunHelperIfCalled() {
	host.RunInitIfCalled()
	service.RunIfCalled()
}

// Cloud implements provider.Provider. Calls are made by this process, so none can land after it has died.
func (*Provider) Cloud() engine.Cloud {
	services := folderDriver{stop: process.Kill}
	return engine.Cloud{CallTimeout: 15 * time.Second, Poll: 250 * time.Millisecond, Drivers: map[string]engine.Driver{
		networkType: folderDriver{stop: func(_ context.Context, dir string) error { return lan.LAN(dir).Stop() }},
		gatewayType: services, registryType: services, balancerType: services, controllerType: services,
		addressType: claimDriver{}, targetType: claimDriver{},
		diskType: folderDriver{}, volumesType: folderDriver{},
		hostType: folderDriver{stop: func(ctx context.Context, dir string) error { return host.Host(dir).Destroy(ctx) }},
	}}
}

// ClusterResources implements provider.Provider.
func (p *Provider) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	return append(p.networkResources(cluster.Name, cluster),
		p.service(registryType, cluster.Name, service.Registry, func(string) string { return string(p.images.Store()) }),
		p.service(balancerType, cluster.Name+"-api", service.Balancer, func(own string) string { return own }),
		p.folder(volumesType, tags{Name: cluster.Name}, nothingToStart),
		p.service(controllerType, cluster.Name, service.Controller, func(string) string { return p.folderIn(&cluster.Status.Ledger, volumesType) }, volumesType))
}

// ClusterInfo implements provider.Provider.
func (*Provider) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	subnet := subnetIn(&cluster.Status.Ledger)
	return provider.ClusterInfo{
		Endpoint: v1alpha1.APIEndpoint{Host: subnet.Gateway().String(), Port: provider.APIPort},
		Platform: bootstrap.Platform{
			SharedKernel: true, SuppliedRuntime: true, OwnPodRanges: routedPods(cluster).IsValid(),
			ImageMirror: registryURL(subnet), NoProxy: []string{subnet.String()},
		},
		Addons: addons.NetworkPolicy(cluster),
	}
}

func registryURL(subnet lan.Subnet) string {
	return "http://" + netip.AddrPortFrom(subnet.Gateway(), service.RegistryPort).String()
}

// Workload implements provider.Provider.
func (*Provider) Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error) {
	return workload.Connect(cluster.Status.ControlPlaneEndpoint, pki, time.Now())
}

// MachineResources implements provider.Provider. A machine with no cluster gets a network of its own.
func (p *Provider) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	if cluster == nil {
		resources := p.networkResources(machine.Name, nil)
		address := addressResource(machine, folderOf(p.dir, machine.Status.Ledger.Owner, networkType))
		address.DependsOn = []string{networkType, gatewayType}
		return append(resources, address, p.disk(machine), p.host(nil, machine, data))
	}
	shared := &cluster.Status.Ledger
	resources := []engine.Resource{addressResource(machine, p.folderIn(shared, networkType)), p.disk(machine), p.host(cluster, machine, data)}
	if machine.IsControlPlane() {
		resources = append(resources, targetResource(machine, p.folderIn(shared, balancerType)))
	}
	return resources
}

// folderIn returns the folder of a resource: where its ledger has it, or else where it would be made.
func (p *Provider) folderIn(ledger *v1alpha1.Ledger, key string) string {
	if entry := ledger.Entry(key); entry != nil {
		return folderOf(entry.Location, ledger.Owner, key)
	}
	return folderOf(p.dir, ledger.Owner, key)
}

func folderOf(location, owner, key string) string { return filepath.Join(location, owner+"-"+key) }

// ProviderID implements provider.Provider.
func (*Provider) ProviderID(machine *v1alpha1.Machine) string {
	return "local://" + machine.Status.Ledger.Owner
}

// Log implements provider.Provider.
func (p *Provider) Log(_ context.Context, machine *v1alpha1.Machine) (string, error) {
	log, err := host.Disk(p.folderIn(&machine.Status.Ledger, diskType)).Console()
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("machine %s has no disk on this machine", machine.Name)
	}
	return string(log), err
}

// RunOnHost implements provider.Shell.
func (p *Provider) RunOnHost(ctx context.Context, machine *v1alpha1.Machine, script string) (string, error) {
	return host.Host(p.folderIn(&machine.Status.Ledger, hostType)).Run(ctx, script)
}
