package workload

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
)

// requestTimeout keeps a cluster that hangs from holding a worker for long.
const requestTimeout = 8 * time.Second

// remote is a real cluster.
type remote struct {
	config *rest.Config
	client kubernetes.Interface
	// watches has the same connection, and no timeout.
	watches typedcorev1.CoreV1Interface
	etcdTLS *tls.Config
}

// Connect returns the cluster at an endpoint. It signs its own credentials, so
// it does not depend on the kubeconfig Secret.
func Connect(endpoint v1alpha1.APIEndpoint, pki bootstrap.PKI, now time.Time) (Cluster, error) {
	return ConnectThrough(nil, endpoint, pki, now)
}

// Dial opens a connection by some other way than this machine's own network.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// ConnectThrough is Connect for an endpoint behind a tunnel.
func ConnectThrough(dial Dial, endpoint v1alpha1.APIEndpoint, pki bootstrap.PKI, now time.Time) (Cluster, error) {
	admin, err := pki[bootstrap.ClusterCA].IssueClient("slipway", "system:masters", now)
	if err != nil {
		return nil, err
	}
	etcdClient, err := pki[bootstrap.EtcdCA].IssueClient("slipway", "slipway", now)
	if err != nil {
		return nil, err
	}
	etcdCert, err := tls.X509KeyPair(etcdClient.Cert, etcdClient.Key)
	if err != nil {
		return nil, err
	}
	etcdRoots := x509.NewCertPool()
	etcdRoots.AppendCertsFromPEM(pki[bootstrap.EtcdCA].Cert)

	cluster, err := newRemote("https://"+endpoint.String(), rest.TLSClientConfig{CAData: pki[bootstrap.ClusterCA].Cert, CertData: admin.Cert, KeyData: admin.Key}, nil, dial)
	cluster.etcdTLS = &tls.Config{Certificates: []tls.Certificate{etcdCert}, RootCAs: etcdRoots, ServerName: "localhost", MinVersion: tls.VersionTLS12}
	return cluster, err
}

// ConnectWithToken returns a cluster that a cloud runs. Its etcd is out of reach.
func ConnectWithToken(server string, caCert []byte, token func(context.Context) (string, error)) (Cluster, error) {
	return newRemote(server, rest.TLSClientConfig{CAData: caCert}, token, nil)
}

func newRemote(server string, trust rest.TLSClientConfig, token func(context.Context) (string, error), dial Dial) (*remote, error) {
	config := &rest.Config{
		Host:            server,
		TLSClientConfig: trust,
		Timeout:         requestTimeout,
		QPS:             -1, // The server's priority and fairness does this better.
		UserAgent:       "slipway",
		WarningHandler:  rest.NoWarnings{},
		Proxy:           ProxyUnlessPrivate,
		WrapTransport:   func(next http.RoundTripper) http.RoundTripper { return failFast{next} },
	}
	if dial != nil {
		config.Dial, config.Proxy = dial, http.ProxyURL(nil)
	}
	if token != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bearer{next, token} })
	}
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return &remote{}, err
	}
	client, clientErr := kubernetes.NewForConfigAndClient(config, connection)
	watches, err := typedcorev1.NewForConfigAndClient(config, &http.Client{Transport: connection.Transport})
	return &remote{config: config, client: client, watches: watches}, errors.Join(clientErr, err)
}

// bearer gives each request a token of its own.
type bearer struct {
	next  http.RoundTripper
	token func(context.Context) (string, error)
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := b.token(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return b.next.RoundTrip(request)
}

// failFast tries a read once more if its connection drops. Left to itself, client-go
// would try for many seconds, and a balancer with no member drops every connection.
type failFast struct{ next http.RoundTripper }

func (f failFast) RoundTrip(request *http.Request) (*http.Response, error) {
	dropped := func(err error) bool { return utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) }
	response, err := f.next.RoundTrip(request)
	if dropped(err) && request.Method == http.MethodGet {
		response, err = f.next.RoundTrip(request)
	}
	if dropped(err) {
		return nil, errors.New("the connection was dropped")
	}
	return response, err
}

// ProxyUnlessPrivate follows the proxy variables, save for addresses that no outside proxy could reach.
func ProxyUnlessPrivate(request *http.Request) (*url.URL, error) {
	if net.ParseIP(request.URL.Hostname()).IsPrivate() {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}

func (r *remote) Client() kubernetes.Interface { return r.client }

func (r *remote) Ping(ctx context.Context) error {
	_, err := r.client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	return err
}

func (r *remote) Node(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := r.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return node, nil
}

func (r *remote) UpdateNode(ctx context.Context, node *corev1.Node) error {
	_, err := r.client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
	return err
}

func (r *remote) DeleteNode(ctx context.Context, name string) error {
	return ignoreNotFound(r.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
}

func (r *remote) Nodes(ctx context.Context) (nodes []corev1.Node, _ error) {
	for options := (metav1.ListOptions{Limit: 250}); ; {
		page, err := r.client.CoreV1().Nodes().List(ctx, options)
		if err != nil {
			return nil, err
		}
		nodes, options.Continue = append(nodes, page.Items...), page.Continue
		if page.Continue == "" {
			return nodes, nil
		}
	}
}

func (r *remote) CreateNode(ctx context.Context, node *corev1.Node) error {
	if _, err := r.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
