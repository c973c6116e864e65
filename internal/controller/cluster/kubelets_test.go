package cluster

import (
	"crypto/x509"
	"net"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

func TestAKubeletGetsNoNameOfAnothers(t *testing.T) {
	cluster := &v1alpha1.Cluster{}
	cluster.Status.ControlPlaneEndpoint.Host = "10.0.0.100"
	cluster.Spec.ClusterNetwork.Services.CIDRBlocks = []string{"10.96.0.0/12"}
	var machines []*v1alpha1.Machine
	for name, address := range map[string]string{"own": "10.0.0.1", "other": "10.0.0.2"} {
		machine := &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name}}
		machine.Status.Ledger.Entries = []v1alpha1.LedgerEntry{{Key: provider.HostKey, State: v1alpha1.Created, Outputs: map[string]string{provider.AddressOutput: address}}}
		machines = append(machines, machine)
	}
	for names, refused := range map[string]string{
		"own 10.0.0.1": "", "own.example.com 10.0.0.1 203.0.113.9 ip-10-0-0-1.ec2.internal ec2-203-0-113-9.compute.amazonaws.com": "",
		"own 10.0.0.2": "10.0.0.2", "own 10.0.0.100": "10.0.0.100", "own 10.96.0.1": "10.96.0.1", "own 127.0.0.1": "127.0.0.1",
		"other": "other", "kubernetes.default": "kubernetes.default", "own.default.svc": "own.default.svc", "10.0.0.1 ip-10-0-0-2.ec2.internal": "ip-10-0-0-2.ec2.internal",
	} {
		request := &x509.CertificateRequest{}
		for name := range strings.FieldsSeq(names) {
			if ip := net.ParseIP(name); ip != nil {
				request.IPAddresses = append(request.IPAddresses, ip)
			} else {
				request.DNSNames = append(request.DNSNames, name)
			}
		}
		if got := foreignName(cluster, machines, workload.ServingRequest{CertificateRequest: request, NodeName: "own"}); got != refused {
			t.Errorf("of %s, %q is refused, want %q", names, got, refused)
		}
	}
	if foreignName(cluster, machines, workload.ServingRequest{CertificateRequest: &x509.CertificateRequest{}, NodeName: "stranger"}) == "" {
		t.Error("a node with no Machine is signed for")
	}
}
