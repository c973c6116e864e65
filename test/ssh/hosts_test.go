//go:build linux

package ssh_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/host"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/internal/provider/local/lan"
	"slipway.dev/slipway/internal/provider/local/service"
	"slipway.dev/slipway/test/lab"
)

// room is a network with hosts on it, and a user who has a key to them.
type room struct {
	t testing.TB
	*lab.User
	dir, debian string
	images      image.Cache
	network     lan.LAN
	subnet      lan.Subnet
	hosts       []*server
	key         keyPair
	keyFile     string
}

type keyPair struct{ private, public string }

func newKey() keyPair {
	public, private, _ := ed25519.GenerateKey(nil) // It cannot fail.
	return keyPair{string(pem.EncodeToMemory(lab.Must(ssh.MarshalPrivateKey(private, "")))), string(ssh.MarshalAuthorizedKey(lab.Must(ssh.NewPublicKey(public))))}
}

// What a host has before Slipway comes.
type outfit int

const (
	bare outfit = iota
	withContainerd
	withKubernetes
	withOldKubernetes
)

var choosingSubnet sync.Mutex

func newRoom(t testing.TB, outfits ...outfit) *room {
	if testing.Short() {
		t.Skip("real hosts take minutes")
	}
	if notIsolated != nil {
		lab.Missing(t, "this suite cannot run here: %v", notIsolated)
	}
	lab.Need(t, "kubectl", "nsenter")
	own := lab.Must(folders.Find())
	r := &room{t: t, dir: t.TempDir(), debian: os.Getenv("SLIPWAY_SSH_HOST_ROOT"), images: image.Cache(own.Cache), key: newKey()}
	if r.debian == "" || !r.images.Has(oldVersion) || !r.images.Has(newVersion) {
		lab.Missing(t, "the hosts' file system or a node image is missing; hack/test.sh builds them")
	}
	r.network = lan.LAN(r.folder("network"))
	choosingSubnet.Lock()
	r.subnet = lab.Must(lan.FreeSubnets(nil))[0]
	err := r.network.Start(r.subnet, []netip.Prefix{netip.MustParsePrefix("10.244.0.0/16")})
	choosingSubnet.Unlock()
	lab.Check(t, err)
	registry := r.folder("registry")
	lab.Check(t, service.Registry.Start(t.Context(), service.Settings{LAN: r.network, Address: r.subnet.Gateway(), Dir: string(r.images.Store())},
		process.Options{Dir: registry, Log: filepath.Join(registry, "log")}))
	t.Cleanup(func() {
		for _, s := range r.hosts {
			s.powerOff()
		}
		lab.Check(t, process.Kill(context.Background(), registry))
		lab.Check(t, r.network.Stop())
	})

	r.User, r.keyFile = lab.NewUser(t), filepath.Join(r.dir, "key")
	r.Cache = own.Cache
	// Nothing answers there, so the runtime is that of the node images.
	r.Env = []string{"SLIPWAY_RUNTIME_URL=http://127.0.0.1:1"}
	lab.Check(t, os.WriteFile(r.keyFile, []byte(r.key.private), 0o600))
	for _, has := range outfits {
		r.add(has)
	}
	for _, s := range r.hosts {
		s.awaitBoot()
	}
	t.Cleanup(func() {
		if t.Failed() {
			r.report()
		}
	})
	return r
}

func (r *room) report() {
	clusters, _ := r.Try("get clusters -o name") // Whatever can still be said will do.
	for cluster := range strings.FieldsSeq(clusters) {
		r.t.Log(r.Try("describe %s", cluster))
	}
	for _, s := range r.hosts {
		log, _ := s.try("cd /var/lib/slipway-claim && tail -n 15 log reset.log; tail -n 25 /var/log/pods/slipway-system_*/*/*.log; true")
		r.t.Logf("%s:\n%s", s.address, log)
	}
}

func (r *room) folder(name string) string {
	path := filepath.Join(r.dir, name)
	lab.Check(r.t, os.MkdirAll(path, 0o700))
	return path
}

func (r *room) virtualIP(n int) string { return r.subnet.Hosts()[40+n].String() }

func (r *room) registry() string {
	return "http://" + netip.AddrPortFrom(r.subnet.Gateway(), service.RegistryPort).String()
}

// server is a host. Root logs in to it, and so does admin, who has sudo.
type server struct {
	room    *room
	name    string
	address netip.Addr
	key     keyPair
	host    host.Host
	disk    host.Disk
}

const firstBoot = `#!/bin/bash
useradd --system --password '*' --shell /bin/sh admin
useradd --system --password '*' --shell /bin/sh guest
`

func (r *room) add(has outfit) {
	name := fmt.Sprintf("host-%d", len(r.hosts))
	s := &server{room: r, name: name, address: r.subnet.Hosts()[len(r.hosts)], key: newKey(), disk: host.Disk(r.folder(name + "-disk"))}
	s.host = host.Host(r.folder(name + "-" + rand.Text()[:8])) // It names cgroups, which all on this machine share.
	r.hosts = append(r.hosts, s)
	layers := map[outfit][]string{withContainerd: r.images.Layers(""), withKubernetes: r.images.Layers(newVersion), withOldKubernetes: r.images.Layers(oldVersion)}[has]
	lab.Check(r.t, s.disk.Format(append([]string{r.debian}, layers...), []byte(firstBoot)))
	for path, content := range map[string]string{
		"/etc/hosts":                      fmt.Sprintf("127.0.0.1 localhost\n%s %s\n", s.address, name),
		"/etc/resolv.conf":                fmt.Sprintf("nameserver %s\n", r.subnet.Gateway()),
		"/etc/ssh/sshd_config.d/lab.conf": "AuthorizedKeysFile /etc/ssh/authorized_keys\n",
		"/etc/ssh/authorized_keys":        r.key.public,
		"/etc/sudoers.d/admin":            "admin ALL=(ALL) NOPASSWD: ALL\n",
	} {
		lab.Check(r.t, s.disk.WriteFile(path, 0o444, []byte(content)))
	}
	lab.Check(r.t, s.disk.WriteFile("/etc/ssh/ssh_host_ed25519_key", 0o600, []byte(s.key.private)))
	s.powerOn()
}

func (s *server) powerOn() {
	r := s.room
	lab.Check(r.t, s.host.Boot(context.Background(), host.Spec{Name: s.name, Disk: s.disk, Connect: func(namespace string) error {
		return r.network.Connect(namespace, r.subnet, s.address, netip.Prefix{})
	}}))
}

func (s *server) powerOff() { lab.Check(s.room.t, s.host.Destroy(context.Background())) }

func (s *server) awaitBoot() {
	lab.Eventually(s.room.t, func() error {
		time.Sleep(time.Second / 4)
		if _, err := s.try("systemctl is-active multi-user.target && rm -rf /var/lib/slipway/user-data* /etc/systemd/system/multi-user.target.wants/user-data.service"); err != nil {
			return err
		}
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", s.address.String()+":22")
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// try runs a script on the host, by its console and not by SSH.
func (s *server) try(script string) (string, error) {
	pid, err := process.Find(string(s.host))
	if pid == 0 {
		return "", fmt.Errorf("%s is off: %w", s.name, err)
	}
	command := exec.CommandContext(context.Background(), "nsenter", "--all", "--target="+strconv.Itoa(pid), "/bin/bash", "-c", script)
	command.Env = []string{"PATH=/usr/local/bin:/usr/bin:/usr/sbin"}
	return lab.Output(command)
}

func (s *server) run(script string) string {
	s.room.t.Helper()
	output, err := s.try(script)
	lab.Check(s.room.t, err)
	return output
}

func addresses(hosts ...*server) string {
	var all []string
	for _, s := range hosts {
		all = append(all, s.address.String())
	}
	return strings.Join(all, ",")
}

// manifest returns a cluster on all hosts, with its Secret. Its machines pull Kubernetes' images from the room's registry.
func (r *room) manifest(name, version string, controlPlanes int, bootstrap string) string {
	var hosts []string
	for _, s := range r.hosts {
		hosts = append(hosts, fmt.Sprintf("{address: %s}", s.address))
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {ssh-privatekey: %q}}
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: %s}
spec:
  version: %s
  provider:
    ssh: {secretName: key, sharedKernel: true, endpoint: {virtualIP: %s}, hosts: [%s]}
  controlPlane:
    replicas: %d
    bootstrap: {registryMirrors: [{registry: registry.k8s.io, endpoints: [%q]}], %s}
`, r.key.private, name, version, r.virtualIP(0), strings.Join(hosts, ", "), controlPlanes, r.registry(), bootstrap)
}

// neverJoins keeps a host from running kubeadm, for the tests that are not about Kubernetes.
const neverJoins = "preKubeadmCommands: [sleep 3000]"
