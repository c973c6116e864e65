//go:build linux

// Package rack boots the user data of an emulated cloud's instances on local
// hosts, so that a real cluster forms. It stands in for what the emulators lack:
// the instances themselves, their metadata service, the balancer's forwarding,
// and, unless the real one runs, the cloud controller's part in starting a node.
package rack

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/host"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/local/lan"
	"slipway.dev/slipway/internal/provider/local/service"
	"slipway.dev/slipway/test/lab"
)

// Version is the release that the hosts have.
const Version = "v1.34.3"

// EarlierVersion is the release that Cluster API's hosts have, so that they can be upgraded.
const EarlierVersion = "v1.33.4"

// Instance is one that the cloud has, and that should run.
type Instance struct {
	ID, Name, Address string
	// ProviderID is for a host that Cluster API sets up, which has EarlierVersion.
	ProviderID string
	// UserData is asked for once.
	UserData func() []byte
	// Metadata answers at 169.254.169.254, on the host's own loopback.
	Metadata http.Handler
	// Leased, if set, is told the address that the rack gives a host which has no Address.
	Leased func(address string)
	// Programs are scripts that its image has, by name.
	Programs map[string]string
	// Serves is true if the cloud would send it what comes to the API's address.
	Serves bool
	// Virtual is true for one that boots a stock image in a virtual machine. Only one may.
	Virtual bool
}

// Cloud is what the rack follows.
type Cloud struct {
	// Look returns the API's IP address, if it has one yet, and the instances.
	Look func() (address string, instances []Instance, err error)
	// OwnEndpoint is true if the hosts keep the API's address themselves.
	OwnEndpoint bool
	// Reachable are TCP addresses of the suite's loopback that each host has on its own too.
	Reachable []string
	// Programs are served as images, besides those of the cache.
	Programs []Program
}

// Rack is some hosts on one network.
type Rack struct {
	t       testing.TB
	cloud   Cloud
	dir     string
	images  image.Cache
	network lan.LAN
	subnet  lan.Subnet
	api     string

	mutex sync.Mutex
	hosts map[string]*machine
	// listening has the instances whose API port takes connections.
	listening sync.Map
}

type machine struct {
	dir      string
	address  netip.Addr
	serves   bool
	emulator sync.WaitGroup
	// stop ends its listeners, which would keep its network namespace alive.
	stop context.CancelFunc
}

// The hosts reach each other by these ranges too: the pods', and one that has the clouds' usual ones in it.
var pods, clouds = netip.MustParsePrefix("10.244.0.0/16"), netip.MustParsePrefix("10.0.0.0/12")

// Start follows a cloud until the test ends. The suite must be isolated.
func Start(t testing.TB, cloud Cloud) *Rack {
	lab.Need(t, "kubectl", "ip", "nsenter")
	own, err := folders.Find()
	lab.Check(t, err)
	r := &Rack{t: t, cloud: cloud, dir: t.TempDir(), images: image.Cache(own.Cache), hosts: map[string]*machine{}}
	if !r.images.Has(Version) {
		lab.Missing(t, "there is no node image of %s; hack/test.sh builds it", Version)
	}
	free, err := lan.FreeSubnets([]netip.Prefix{pods, clouds})
	lab.Check(t, err)
	r.network, r.subnet = lan.LAN(r.folder("network")), free[0]
	lab.Check(t, r.network.Start(r.subnet, []netip.Prefix{pods, clouds}))
	registry := r.folder("registry")
	lab.Check(t, service.Registry.Start(t.Context(), service.Settings{LAN: r.network, Address: r.subnet.Gateway(), Dir: string(r.store())},
		process.Options{Dir: registry, Log: filepath.Join(registry, "log")}))

	var following sync.WaitGroup
	following.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(time.Second) {
			if err := r.follow(t.Context()); err != nil && t.Context().Err() == nil {
				t.Errorf("running the cloud's instances: %v", err)
				return
			}
		}
	})
	t.Cleanup(func() {
		following.Wait()
		for id, m := range r.hosts {
			if t.Failed() {
				t.Logf("the console of %s:\n%s", id, r.Console(id))
			}
			lab.Check(t, m.destroy())
		}
		lab.Check(t, process.Kill(context.Background(), registry))
		lab.Check(t, r.network.Stop())
	})
	return r
}

func (r *Rack) folder(name string) string {
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(path, 0o700); err != nil {
		r.t.Error(err)
	}
	return path
}

// follow boots each instance that is new, and ends each that is gone.
func (r *Rack) follow(ctx context.Context) error {
	address, instances, err := r.cloud.Look()
	if err == nil && address != "" && r.api == "" {
		r.api = address
		err = r.serveAPI(ctx)
	}
	if err != nil || r.api == "" && !r.cloud.OwnEndpoint {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	listed := map[string]bool{}
	for _, instance := range instances {
		if listed[instance.ID] = true; r.hosts[instance.ID] == nil {
			if err := r.boot(ctx, instance); err != nil {
				return err
			}
		}
		r.hosts[instance.ID].serves = instance.Serves
		conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", netip.AddrPortFrom(r.hosts[instance.ID].address, provider.APIPort).String())
		r.listening.Store(instance.ID, err == nil && conn.Close() == nil)
	}
	for id, m := range r.hosts {
		if !listed[id] {
			if err := m.destroy(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Rack) boot(ctx context.Context, instance Instance) error {
	ctx, stop := context.WithCancel(ctx)
	m := &machine{dir: r.folder(instance.ID), address: r.subnet.Hosts()[len(r.hosts)], stop: stop}
	r.hosts[instance.ID] = m
	if instance.Virtual {
		return r.bootVirtual(ctx, m, instance)
	}
	// A virtual machine's connections start on this machine, which has no other way to the cloud's addresses.
	if instance.Leased != nil {
		instance.Address = m.address.String()
		instance.Leased(instance.Address)
	} else if _, err := lab.Output(exec.CommandContext(ctx, "ip", "route", "replace", instance.Address, "via", m.address.String())); err != nil {
		return err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(instance.UserData()))
	if err != nil {
		return fmt.Errorf("the user data of %s: %w", instance.Name, err)
	}
	script, err := io.ReadAll(unpacked)
	disk, layers := host.Disk(r.folder(instance.ID+"-disk")), r.images.Layers(Version)
	if bytes.Contains(script, []byte(EarlierVersion)) {
		layers = r.images.Layers(EarlierVersion)
	}
	if err == nil && IsCloudConfig(script) {
		layers = r.images.Layers(EarlierVersion)
		script, err = r.asScript(script, instance)
	}
	if err == nil {
		err = disk.Format(layers, script)
	}
	if err == nil {
		err = r.prepareImage(disk, instance, m.address)
	}
	if err != nil {
		return err
	}
	return host.Host(m.dir).Boot(ctx, host.Spec{Name: instance.Name, Disk: disk, Connect: func(namespace string) error {
		if err := r.network.Connect(namespace, r.subnet, m.address, pods); err != nil {
			return err
		}
		return r.furnish(ctx, namespace, instance.Metadata)
	}})
}

func (m *machine) destroy() error {
	m.stop()
	m.serves = false
	m.emulator.Wait()
	return host.Host(m.dir).Destroy(context.Background())
}

// Console returns what an instance's user data has printed.
func (r *Rack) Console(id string) []byte {
	if log, err := os.ReadFile(filepath.Join(r.dir, id, serialFile)); err == nil {
		return log
	}
	log, _ := host.Disk(filepath.Join(r.dir, id+"-disk")).Console() // One that has not booted has printed nothing.
	return log
}

// Listens reports whether an instance's API port took a connection a moment ago.
func (r *Rack) Listens(id string) bool {
	listens, _ := r.listening.Load(id)
	return listens == true
}

// FreeAddress returns one of the last of the hosts' subnet, which no host gets.
func (r *Rack) FreeAddress(number int) netip.Addr {
	return r.subnet.Hosts()[len(r.subnet.Hosts())-1-number]
}

// Registry returns the URL at which the hosts get all images.
func (r *Rack) Registry() string {
	return "http://" + netip.AddrPortFrom(r.subnet.Gateway(), service.RegistryPort).String()
}

// PowerOff ends every host, so that the cluster's API is down while the cloud still has its instances.
func (r *Rack) PowerOff() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, m := range r.hosts {
		lab.Check(r.t, m.destroy())
	}
}
