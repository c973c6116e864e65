// Package capilab is a management cluster of Cluster API on loopback: with its real controllers, or with objects that they once left.
package capilab

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/test/lab"
)

// Management is a real kube-apiserver.
type Management struct {
	t testing.TB
	client.Client
	Kubeconfig string
	kubectl    func(string, ...string) (string, error)
}

// Start returns one with no kinds of Cluster API yet.
func Start(t testing.TB) *Management {
	kubeconfig, config := lab.StartKubernetes(t)
	config.WarningHandler = rest.NoWarnings{}
	return &Management{t: t, Client: lab.Must(client.New(config, client.Options{Scheme: kinds.Scheme})), Kubeconfig: kubeconfig, kubectl: lab.Kubectl(t, kubeconfig)}
}

// Kubectl runs a command line that must succeed.
func (m *Management) Kubectl(format string, args ...any) string {
	m.t.Helper()
	output, err := m.kubectl("", strings.Fields(fmt.Sprintf(format, args...))...)
	lab.Check(m.t, err)
	return strings.TrimSpace(output)
}

// Apply tries until the webhooks are up.
func (m *Management) Apply(manifests string) {
	lab.Eventually(m.t, func() error {
		_, err := m.kubectl(manifests, "apply", "--server-side", "-f", "-")
		if err != nil && !strings.Contains(err.Error(), "failed calling webhook") {
			m.t.Fatal(err)
		}
		return err
	})
}

// RunControllers runs those of Cluster API and its AWS provider. They listen on every address, so the suite must be isolated.
func (m *Management) RunControllers(awsEnvironment []string) {
	programs := os.Getenv("SLIPWAY_CLUSTER_API")
	if programs == "" {
		lab.Missing(m.t, "Cluster API's controllers are missing; hack/test.sh -full builds them")
	}
	now, certificates := time.Now(), m.t.TempDir()
	ca := lab.Must(bootstrap.NewAuthority("webhooks", now))
	serving := lab.Must(ca.Issue(&x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}, now))
	lab.Check(m.t, os.WriteFile(filepath.Join(certificates, "tls.crt"), serving.Cert, 0o600))
	lab.Check(m.t, os.WriteFile(filepath.Join(certificates, "tls.key"), serving.Key, 0o600))
	parts := []string{"core", "bootstrap", "control-plane", "aws"}
	for _, part := range parts {
		m.defineFrom(filepath.Join(programs, part), map[bool]string{true: "v1beta1", false: "v1beta2"}[part == "aws"])
	}
	m.Kubectl("wait crd --all --for condition=Established")
	lab.StartCollectors(m.t, m.Kubeconfig)
	for _, part := range parts {
		port := lab.FreePort(m.t)
		m.addWebhooks(filepath.Join(programs, part), "https://127.0.0.1:"+port, ca.Cert)
		command := exec.CommandContext(context.Background(), filepath.Join(programs, part, "manager"), //nolint:gosec // The lab has built it.
			"--webhook-port="+port, "--webhook-cert-dir="+certificates, "--health-addr=127.0.0.1:0", "--diagnostics-address=0", "--leader-elect=false")
		if part == "aws" {
			// The bed lacks the service by which the collector lists by default.
			command.Args = append(command.Args, "--feature-gates=EKS=false,AlternativeGCStrategy=true")
		}
		command.Env = slices.Concat(os.Environ(), awsEnvironment, []string{"KUBECONFIG=" + m.Kubeconfig, "POD_IP=127.0.0.1"})
		lab.Start(m.t, command)
	}
}

// defineFrom installs only the version that is stored, so that nothing needs converting.
func (m *Management) defineFrom(folder, contract string) {
	for _, path := range lab.Must(filepath.Glob(folder + "/*.x-k8s.io_*.yaml")) {
		var definition apiextensionsv1.CustomResourceDefinition
		lab.Check(m.t, yaml.Unmarshal(lab.Must(os.ReadFile(path)), &definition))
		definition.Spec.Versions = slices.DeleteFunc(definition.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool { return !version.Storage })
		definition.Labels = map[string]string{"cluster.x-k8s.io/" + contract: definition.Spec.Versions[0].Name}
		lab.Check(m.t, m.Create(m.t.Context(), &definition))
	}
}

func (m *Management) addWebhooks(folder, url string, ca []byte) {
	byURL := func(config *admissionv1.WebhookClientConfig) {
		*config = admissionv1.WebhookClientConfig{URL: new(url + *config.Service.Path), CABundle: ca}
	}
	for text := range strings.SplitSeq(string(lab.Must(os.ReadFile(folder+"/manifests.yaml"))), "\n---\n") {
		var mutating admissionv1.MutatingWebhookConfiguration
		var validating admissionv1.ValidatingWebhookConfiguration
		var configuration client.Object = &validating
		if strings.Contains(text, "kind: MutatingWebhookConfiguration") {
			configuration = &mutating
		}
		lab.Check(m.t, yaml.Unmarshal([]byte(text), configuration))
		for i := range mutating.Webhooks {
			byURL(&mutating.Webhooks[i].ClientConfig)
		}
		for i := range validating.Webhooks {
			byURL(&validating.Webhooks[i].ClientConfig)
		}
		configuration.SetName(filepath.Base(folder))
		lab.Check(m.t, m.Create(m.t.Context(), configuration))
	}
}
