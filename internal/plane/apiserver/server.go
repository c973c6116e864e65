// Package apiserver is a Kubernetes API server in one process: custom
// resources and four core kinds, on an embedded etcd.
package apiserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace/noop"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	crdoptions "k8s.io/apiextensions-apiserver/pkg/cmd/server/options"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	x509auth "k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/kinds"
)

// Options say how the server is reached.
type Options struct {
	Listener net.Listener
	Serving  bootstrap.KeyPair
	// ClientCA signs Serving, and the certificates of all who may use the server. They may do anything.
	ClientCA []byte
	// Wrap stands between authentication and the API.
	Wrap func(http.Handler) http.Handler
	// Upkeep is how often etcd drops the versions from before the last time, and gives back their space.
	Upkeep time.Duration
	// Capacity is how many bytes etcd may hold before users can add no more.
	Capacity int64
}

// Run serves from the working directory until ctx ends. Once it accepts
// requests, it calls started with the server's own, privileged, client settings.
func Run(ctx context.Context, opts Options, started func(*rest.Config)) error {
	etcd, err := startEtcd(ctx)
	if err != nil {
		return err
	}
	defer etcd.Close()
	defer keepDefragmented(ctx, etcd.Server, opts.Upkeep)()

	guards, sees := &rules{}, &witness{}
	config, storage, err := newConfig(opts, guards, sees)
	if err != nil {
		return fmt.Errorf("configuring the API server: %w", err)
	}
	used := func() int64 { return etcd.Server.Backend().SizeInUse() }
	// Room comes first, so that a dry run in a namespace that does not exist yet is told of it.
	config.GenericConfig.AdmissionControl = admission.NewChainHandler(&room{capacity: opts.Capacity, used: used}, guards, sees)
	completed := config.Complete()
	completed.GenericConfig.EnableDiscovery = true // No aggregator stands in front to answer for it.
	crds, err := completed.New(server.NewEmptyDelegate())
	if err != nil {
		return err
	}
	generic := crds.GenericAPIServer
	if err := installCore(generic, storage, guards); err != nil {
		return fmt.Errorf("installing the core kinds: %w", err)
	}
	version := metav1.GroupVersionForDiscovery{GroupVersion: v1alpha1.GroupVersion.String(), Version: v1alpha1.GroupVersion.Version}
	generic.DiscoveryGroupManager.AddGroup(metav1.APIGroup{
		Name: v1alpha1.GroupVersion.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version,
	})
	generic.AddPostStartHookOrDie("slipway", func(hook server.PostStartHookContext) error {
		own := rest.CopyConfig(hook.LoopbackClientConfig)
		own.Wrap(func(network http.RoundTripper) http.RoundTripper { return direct{generic.Handler, network} })
		started(own)
		return nil
	})
	generic.ShutdownTimeout = time.Second
	return generic.PrepareRun().RunWithContext(ctx)
}

// newConfig is built by hand, since the stock options expect a kube-apiserver to delegate to.
func newConfig(opts Options, guards *rules, sees *witness) (*apiextensions.Config, *options.EtcdOptions, error) {
	config := server.NewRecommendedConfig(apiextensions.Codecs)
	run := options.NewServerRunOptions()
	run.AdvertiseAddress, run.ShutdownWatchTerminationGracePeriod = net.IPv4(127, 0, 0, 1), 200*time.Millisecond
	if err := run.Complete(); err != nil {
		return nil, nil, err
	}
	if err := run.ApplyTo(&config.Config); err != nil {
		return nil, nil, err
	}
	config.EnableProfiling, config.EffectiveVersion = true, stampedVersion{config.EffectiveVersion}
	config.MergedResourceConfig = apiextensions.DefaultAPIResourceConfigSource()

	storage := options.NewEtcdOptions(storagebackend.NewDefaultConfig("/registry", apiextensions.Codecs.LegacyCodec(apiextensionsv1.SchemeGroupVersion)))
	storage.StorageConfig.Transport.ServerList = []string{"unix://" + etcdSocket}
	storage.StorageConfig.CompactionInterval = opts.Upkeep
	if err := storage.ApplyTo(&config.Config); err != nil {
		return nil, nil, err
	}
	if err := secure(&config.Config, opts); err != nil {
		return nil, nil, err
	}
	reader, err := kinds.NewClient(config.LoopbackClientConfig)
	if err != nil {
		return nil, nil, err
	}
	guards.reader, sees.api = reader, reader
	config.BuildHandlerChainFunc = func(api http.Handler, c *server.Config) http.Handler {
		return server.DefaultBuildHandlerChain(opts.Wrap(sees.wrap(api)), c)
	}
	namer := openapi.NewDefinitionNamer(apiextensions.Scheme, kinds.Scheme)
	config.OpenAPIConfig = server.DefaultOpenAPIConfig(openAPIDefinitions, namer)
	config.OpenAPIV3Config = server.DefaultOpenAPIV3Config(openAPIDefinitions, namer)

	return &apiextensions.Config{GenericConfig: config, ExtraConfig: apiextensions.ExtraConfig{
		CRDRESTOptionsGetter: promptLists{crdoptions.NewCRDRESTOptionsGetter(*storage, config.ResourceTransformers, config.StorageObjectCountTracker)},
		MasterCount:          1, // With more, each CRD waits five seconds for the others.
		ServiceResolver:      webhook.NewDefaultServiceResolver(),
		AuthResolverWrapper:  webhook.NewDefaultAuthenticationInfoResolverWrapper(nil, nil, config.LoopbackClientConfig, noop.NewTracerProvider()),
	}}, storage, nil
}

func secure(config *server.Config, opts Options) error {
	certificate, err := dynamiccertificates.NewStaticCertKeyContent("serving", opts.Serving.Cert, opts.Serving.Key)
	if err != nil {
		return err
	}
	clientCA, err := dynamiccertificates.NewStaticCAContent("clients", opts.ClientCA)
	if err != nil {
		return err
	}
	config.SecureServing = &server.SecureServingInfo{Listener: opts.Listener, Cert: certificate, ClientCA: clientCA, HTTP2MaxStreamsPerConnection: 1000}
	config.Authentication.Authenticator = x509auth.NewDynamic(clientCA.VerifyOptions, x509auth.CommonNameUserConversion)
	config.Authorization.Authorizer = authorizerfactory.NewAlwaysAllowAuthorizer()
	// The stock loopback client needs an RSA key of its own, which is slow to make.
	config.LoopbackClientConfig = &rest.Config{
		Host: "https://" + opts.Listener.Addr().String(), BearerToken: rand.Text(), QPS: -1, DisableCompression: true,
		TLSClientConfig: rest.TLSClientConfig{CAData: opts.ClientCA},
	}
	return nil
}
