package cluster

import (
	"context"
	"net"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

// signKubelets gives the cluster's nodes their serving certificates. A failure holds nothing up: the next reconcile tries again.
func signKubelets(ctx context.Context, s *scope, keys bootstrap.Keys, machines []*v1alpha1.Machine) {
	if !keys.ServingCertificates || !s.Object.Status.Initialized || lifecycle.APIDown(s.Object) {
		return
	}
	api, err := s.Workload(ctx, s.Object)
	if inside, isReal := api.(workload.Real); isReal {
		err = workload.SignKubelets(ctx, inside.Client(), func(request workload.ServingRequest) ([]byte, error) {
			if name := foreignName(s.Object, machines, request); name != "" {
				log.FromContext(ctx).V(1).Info("A kubelet asks for a name that is not its own", "node", request.NodeName, "name", name)
				return nil, nil
			}
			return keys.PKI[bootstrap.ClusterCA].SignServing(request.CertificateRequest, s.Clock.Now())
		})
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Could not sign for the kubelets", "why", err.Error())
	}
}

// foreignName returns a name or an address in a request by which its node could pass for the API, a Service or another node, or "".
func foreignName(cluster *v1alpha1.Cluster, machines []*v1alpha1.Machine, request workload.ServingRequest) string {
	i := slices.IndexFunc(machines, func(m *v1alpha1.Machine) bool { return m.NodeName() == request.NodeName })
	if i < 0 {
		return request.NodeName
	} else if machines[i].IsControlPlane() { // It has the CA's key anyway.
		return ""
	}
	taken := []string{cluster.Status.ControlPlaneEndpoint.Host, "localhost", "kubernetes"}
	if settings := cluster.Spec.ControlPlane; settings != nil {
		taken = append(taken, settings.ClusterConfiguration.APIServer.CertSANs...)
	}
	for _, other := range slices.Concat(machines[:i], machines[i+1:]) {
		taken = append(taken, other.NodeName(), other.Status.Ledger.Output(provider.HostKey, provider.AddressOutput))
	}
	own := machines[i].Status.Ledger.Output(provider.HostKey, provider.AddressOutput)
	var dashed []string // A cloud names a host after its addresses.
	for _, ip := range request.IPAddresses {
		inside := slices.ContainsFunc(cluster.Spec.ClusterNetwork.Services.CIDRBlocks, func(block string) bool {
			_, services, err := net.ParseCIDR(block)
			return err != nil || services.Contains(ip)
		})
		if ip.String() != own && (inside || !ip.IsGlobalUnicast() || slices.Contains(taken, ip.String())) {
			return ip.String()
		}
		dashed = append(dashed, "-"+strings.ReplaceAll(ip.String(), ".", "-"))
	}
	for _, name := range request.DNSNames {
		host, _, _ := strings.Cut(name, ".")
		ownName := name == request.NodeName || host == request.NodeName || slices.ContainsFunc(dashed, func(ending string) bool { return strings.HasSuffix(host, ending) })
		if !ownName || slices.Contains(taken, name) || slices.Contains(taken, host) || slices.Contains(strings.Split(name, "."), "svc") || strings.Contains(name, "*") {
			return name
		}
	}
	return ""
}
