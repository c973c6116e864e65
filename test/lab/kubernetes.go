package lab

import (
	"context"
	"crypto/x509"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"slipway.dev/slipway/internal/bootstrap"
)

// StartKubernetes runs a real etcd and kube-apiserver
// on loopback until the test ends, and returns an admin's kubeconfig.
func StartKubernetes(t testing.TB) (string, *rest.Config) {
	Need(t, "etcd", "kube-apiserver", "kube-controller-manager")
	dir, now := t.TempDir(), time.Now()
	save := func(name string, content []byte, err error) string {
		Check(t, err)
		Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return filepath.Join(dir, name)
	}
	ca, err := bootstrap.NewAuthority("lab", now)
	Check(t, err)
	serving, err := ca.Issue(&x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}, now)
	Check(t, err)
	admin, err := ca.IssueClient("admin", "system:masters", now)
	Check(t, err)
	key, apiPort, etcdURL := save("key", serving.Key, nil), FreePort(t), "http://127.0.0.1:"+FreePort(t)
	text, err := bootstrap.Kubeconfig("lab", "https://127.0.0.1:"+apiPort, ca.Cert, clientcmdv1.AuthInfo{ClientCertificateData: admin.Cert, ClientKeyData: admin.Key})
	kubeconfig := save("kubeconfig", text, err)

	program := func(name string, args ...string) *exec.Cmd {
		return exec.CommandContext(context.Background(), name, args...)
	}
	Start(t, program("etcd", "--data-dir="+dir+"/etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL, "--listen-peer-urls=http://127.0.0.1:0"))
	Start(t, program("kube-apiserver", "--etcd-servers="+etcdURL, "--bind-address=127.0.0.1", "--secure-port="+apiPort,
		"--advertise-address=192.0.2.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24",
		"--tls-cert-file="+save("cert", serving.Cert, nil), "--tls-private-key-file="+key, "--client-ca-file="+save("ca", ca.Cert, nil),
		"--service-account-issuer=lab", "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--authorization-mode=RBAC", "--allow-privileged", "--disable-admission-plugins=ServiceAccount"))

	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	Check(t, err)
	config.QPS = -1
	Eventually(t, func() error {
		return kubernetes.NewForConfigOrDie(config).RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	})
	return kubeconfig, config
}

// StartCollectors runs the real garbage collector and namespace controller. They learn of new kinds slowly, so CRDs should come first.
func StartCollectors(t testing.TB, kubeconfig string) {
	Start(t, exec.CommandContext(context.Background(), "kube-controller-manager", "--kubeconfig="+kubeconfig, "--secure-port=0",
		"--leader-elect=false", "--controllers=garbage-collector-controller,namespace-controller", "--kube-api-qps=500", "--kube-api-burst=500"))
}

// Start runs a program until the test ends or stop is called. A test that fails shows the end of its output.
func Start(t testing.TB, command *exec.Cmd) (stop func(os.Signal)) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, diesWithTests()
	Check(t, command.Start())
	stop = func(signal os.Signal) {
		if command.Process.Signal(signal) == nil {
			_ = command.Wait() // It was told to end.
		}
	}
	t.Cleanup(func() {
		stop(os.Kill)
		log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s ends with:\n%s", command.Args[0], text[max(0, len(text)-1500):])
		}
	})
	return stop
}

var portsTried atomic.Int64

// FreePort returns one of the loopback's. It is below those that the kernel hands out, which any program could get before this one is used.
func FreePort(t testing.TB) string {
	const first, count = 20000, 12000
	for range count {
		port := strconv.FormatInt(first+(int64(os.Getpid())*997+portsTried.Add(1))%count, 10)
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Kubectl returns a function that runs the real kubectl against a cluster, with some input.
func Kubectl(t testing.TB, kubeconfig string) func(stdin string, args ...string) (string, error) {
	Need(t, "kubectl")
	cache := t.TempDir()
	return func(stdin string, args ...string) (string, error) {
		command := exec.CommandContext(context.Background(), "kubectl", append([]string{"--kubeconfig=" + kubeconfig, "--cache-dir=" + cache}, args...)...)
		command.Stdin = strings.NewReader(stdin)
		return Output(command)
	}
}
