package ssh

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

// kubeadmHost is a listed host that has a kubelet's credentials.
type kubeadmHost struct {
	facts
	// node is the name in its kubelet's certificate, and ca the authority that it trusts.
	node string
	ca   []byte
}

func (h kubeadmHost) isControlPlane() bool {
	return slices.Contains(h.staticPods, "kube-apiserver.yaml")
}

func (p *Provider) reader(ctx context.Context, host server) func(string) ([]byte, error) {
	return func(path string) ([]byte, error) {
		content, _, err := p.session.run(ctx, host, callOf("print_file", path))
		return []byte(content), err
	}
}

// Survey implements provider.Adopter, for a cluster that kubeadm made. A host is the cluster's if it trusts its authority, and one of its Nodes is the host's.
func (p *Provider) Survey(ctx context.Context, s *provider.Survey) error {
	hosts, err := p.findNodes(ctx, s)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(hosts, kubeadmHost.isControlPlane)
	if i < 0 {
		return engine.Errorf(v1alpha1.NotFound, "none of the hosts runs an API server of kubeadm's").WithFix("list all the cluster's hosts in --hosts.")
	}
	first := hosts[i]
	read := p.reader(ctx, first.seen)
	if s.Keys, err = bootstrap.ReadPKI(read); err != nil {
		return fmt.Errorf("%w. Slipway needs the keys of the cluster and of its stacked etcd", err)
	}
	if s.Endpoint, err = endpointIn(read); err != nil {
		return err
	}
	for _, host := range hosts {
		if string(host.ca) != string(first.ca) {
			return engine.Errorf(v1alpha1.Invalid, "%s and %s are nodes of different clusters", first.seen, host.seen).WithFix("list only one cluster's in --hosts.")
		}
	}
	s.Origin, s.From = fmt.Sprintf("%x", sha256.Sum256(first.ca)), "kubeadm at "+s.Endpoint.String()
	s.Cluster.Status.ControlPlaneEndpoint = s.Endpoint
	api, err := p.Workload(s.Cluster, s.Keys)
	s.Cluster.Status = v1alpha1.ClusterStatus{}
	inside, isReal := api.(workload.Real)
	if err != nil || !isReal {
		return err
	}
	if err := readConfiguration(ctx, inside, s); err != nil {
		return fmt.Errorf("reading the cluster at %s: %w", s.Endpoint, err)
	}
	nodes, err := inside.Nodes(ctx)
	if err != nil {
		return err
	}
	settings := s.Cluster.Spec.Provider.SSH
	settings.SharedKernel, settings.Endpoint = first.sharedKernel, v1alpha1.SSHEndpoint{Host: v1alpha1.HostAddress(s.Endpoint.Host), Port: s.Endpoint.Port}
	s.Needs = map[string][]string{nodeKind.name: {claimKind.name}}
	for _, node := range nodes {
		i := slices.IndexFunc(hosts, func(host kubeadmHost) bool { return host.node == node.Name })
		if i < 0 {
			return engine.Errorf(v1alpha1.NotFound, "none of the hosts is Node %s", node.Name).WithFix("add its host to --hosts, or delete that Node.")
		}
		if err := p.addHost(ctx, s, hosts[i], &node); err != nil {
			return err
		}
	}
	describePools(s, len(settings.Hosts)-len(hosts))
	return nil
}

// findNodes leaves out the hosts that are free, and those that a cluster of Slipway's has made nodes.
func (p *Provider) findNodes(ctx context.Context, s *provider.Survey) (nodes []kubeadmHost, _ error) {
	for _, listed := range s.Cluster.Spec.Provider.SSH.Hosts {
		at, err := serverOf(listed.SSHServer)
		if err != nil {
			return nil, err
		}
		f, err := p.session.ask(ctx, at, callOf("describe_node"))
		if err != nil {
			return nil, err
		}
		if s.NoteOwner(f.claim.Cluster); !f.node {
			continue
		}
		host, read := kubeadmHost{facts: f}, p.reader(ctx, f.seen)
		if host.ca, err = read(bootstrap.PKIDir + "ca.crt"); err != nil {
			return nil, err
		}
		own, err := certificateAt(read, "/var/lib/kubelet/pki/kubelet-client-current.pem")
		if err != nil {
			return nil, err
		}
		host.node = strings.TrimPrefix(own.Subject.CommonName, "system:node:")
		nodes = append(nodes, host)
	}
	return nodes, nil
}

func certificateAt(read func(string) ([]byte, error), path string) (*x509.Certificate, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	all, err := cert.ParseCertsPEM(text)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return all[0], nil
}

func endpointIn(read func(string) ([]byte, error)) (endpoint v1alpha1.APIEndpoint, _ error) {
	const path = "/etc/kubernetes/admin.conf"
	text, err := read(path)
	if err != nil {
		return endpoint, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(text)
	if err != nil {
		return endpoint, fmt.Errorf("%s is no kubeconfig", path) // The error could quote a key.
	}
	address, err := url.Parse(config.Host)
	if err != nil {
		return endpoint, err
	}
	port, err := strconv.ParseUint(cmp.Or(address.Port(), "443"), 10, 16)
	return v1alpha1.APIEndpoint{Host: address.Hostname(), Port: int32(port)}, err
}

func readConfiguration(ctx context.Context, inside workload.Real, s *provider.Survey) error {
	stored, err := inside.Client().CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kubeadm-config", metav1.GetOptions{})
	if err != nil {
		return err
	}
	found, unknown, err := bootstrap.ParseKubeadmConfiguration([]byte(stored.Data["ClusterConfiguration"]))
	if err != nil {
		return fmt.Errorf("ConfigMap kube-system/kubeadm-config: %w", err)
	}
	s.Name, s.Created = found.Name, stored.CreationTimestamp.Time
	spec := &s.Cluster.Spec
	spec.Version, spec.ClusterNetwork, spec.ControlPlane = found.Version, found.Network, &v1alpha1.ControlPlaneSettings{ClusterConfiguration: found.Configuration}
	for _, field := range unknown {
		s.Lose("kubeadm."+field, "Slipway has no such setting")
	}
	own := found.Configuration
	for _, volume := range slices.Concat(own.APIServer.ExtraVolumes, own.ControllerManager.ExtraVolumes, own.Scheduler.ExtraVolumes) {
		s.Lose("files", "a new control-plane host lacks %s, until you list what is there in controlPlane.bootstrap.files", volume.HostPath)
	}
	return nil
}

var kubeadmPods = []string{"etcd.yaml", "kube-apiserver.yaml", "kube-controller-manager.yaml", "kube-scheduler.yaml"}

func (p *Provider) addHost(ctx context.Context, s *provider.Survey, from kubeadmHost, node *corev1.Node) error {
	host := &provider.RunningHost{
		Name: node.Name, Node: node.Name, ProviderID: node.Spec.ProviderID, ControlPlane: from.isControlPlane(),
		Version: v1alpha1.Version(node.Status.NodeInfo.KubeletVersion), Created: node.CreationTimestamp.Time,
	}
	if ready := workload.ReadyCondition(node); ready.Status != corev1.ConditionTrue {
		host.Trouble = "its node is not ready: " + ready.Message
	}
	if host.ControlPlane {
		serving, err := certificateAt(p.reader(ctx, from.seen), bootstrap.PKIDir+"apiserver.crt")
		if err != nil {
			return err
		}
		host.Created = serving.NotAfter.Add(-bootstrap.CertificateLifetime)
		if host.Created.After(time.Now()) { // It was made to last longer.
			host.Created = serving.NotBefore
		}
		if s.Endpoint.Host == from.address.Addr().String() || s.Endpoint.Host == node.Name {
			s.Lose("endpoint", "the API's address is that of %s, so Slipway can never upgrade, replace or grow the control plane", from.seen)
		}
		if !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == bootstrap.ControlPlaneRole }) {
			s.Lose("control-plane-taint", "Node %s takes ordinary pods, and the one that replaces it will not", node.Name)
		}
	} else {
		host.Pool = "workers"
	}
	for _, name := range from.staticPods {
		if !slices.Contains(kubeadmPods, name) {
			s.Lose("static-pods", "a new host lacks the static pod %s of %s, until you list it in bootstrap.files", name, from.seen)
		}
	}
	for _, k := range []kind{claimKind, nodeKind} {
		host.Resources.Own(v1alpha1.LedgerEntry{
			Key: k.key, Type: k.name, Name: node.Name, ID: from.seen.String(), Location: from.seen.location(),
			Outputs: map[string]string{provider.AddressOutput: from.address.Addr().String()},
		})
	}
	s.Hosts = append(s.Hosts, host)
	return nil
}

func describePools(s *provider.Survey, spare int) {
	var controlPlanes, workers int32
	var oldest v1alpha1.Version
	for _, host := range s.Hosts {
		if host.ControlPlane {
			controlPlanes++
		} else if workers++; oldest == "" || host.Version.Compare(oldest) < 0 {
			oldest = host.Version
		}
	}
	spec := &s.Cluster.Spec
	spec.ControlPlane.Replicas, spec.Workers = &controlPlanes, []v1alpha1.WorkerPool{{Name: "workers", Replicas: &workers}}
	if oldest != spec.Version {
		spec.Workers[0].Version = oldest
	}
	s.Resources.Keep("software", "of the adopted hosts", "", "kubeadm's work on them is reset. Their packages, container images, kernel settings, /etc/cni/net.d, the pod network's links and users' kubeconfigs stay")
	s.Differences = append(s.Differences,
		"It gets Slipway's kubelet and containerd settings, and only the labels and taints of the spec.",
		"Its Node has the name of its Machine.")
	if spare == 0 {
		s.Notef("An upgrade needs a host to spare: add one to spec.provider.ssh.hosts.")
	}
}

// Tag implements provider.Adopter.
func (p *Provider) Tag(ctx context.Context, l *v1alpha1.Ledger, placement string) error {
	return p.onClaim(l, func(host server, claim *v1alpha1.LedgerEntry) error {
		text, err := json.Marshal(tags{l.Owner, l.Cluster, claim.Name, time.Now().UTC().Truncate(time.Second), placement, l.Adoption.Name})
		if err != nil {
			return err
		}
		f, err := p.session.ask(ctx, host, callOf("adopt_node", l.Owner, string(text)))
		if err == nil && f.claim.Owner != l.Owner {
			err = fmt.Errorf("%s has been claimed by machine %s meanwhile", host, f.claim.Name)
		}
		return err
	})
}

// Untag implements provider.Adopter.
func (p *Provider) Untag(ctx context.Context, l *v1alpha1.Ledger) error {
	return p.onClaim(l, func(host server, _ *v1alpha1.LedgerEntry) error {
		_, _, err := p.session.run(ctx, host, callOf("disown_node", l.Owner))
		return err
	})
}

func (p *Provider) onClaim(l *v1alpha1.Ledger, call func(server, *v1alpha1.LedgerEntry) error) error {
	for _, entry := range provider.AdoptedEntries(l) {
		if entry.Type != claimKind.name {
			continue
		}
		host, err := serverAt(entry.Location)
		if err == nil {
			err = call(host, &entry)
		}
		if p.session.forget(host); err != nil {
			return err
		}
	}
	return nil
}
