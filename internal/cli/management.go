package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/template"
)

// management is the API that holds Slipway's objects.
type management struct {
	// These are flags.
	kubeconfig, context, namespaceFlag string

	// These are set by connect.
	config    *rest.Config
	api       client.Client
	namespace string
}

// fieldOwner is the commands' name in an object's managed fields.
const fieldOwner = template.Command

func (m *management) addFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&m.namespaceFlag, "namespace", "n", "", "namespace of the objects")
	// KUBECONFIG is not read: it points at whichever cluster the user last looked at.
	flags.StringVar(&m.kubeconfig, "kubeconfig", os.Getenv("SLIPWAY_KUBECONFIG"), "management cluster to use in place of the embedded plane (or SLIPWAY_KUBECONFIG)")
	flags.StringVar(&m.context, "context", "", "context of that kubeconfig")
}

func (m *management) checkFlags() error {
	if m.context != "" && m.embedded() {
		return errors.New("--context needs --kubeconfig: your own KUBECONFIG is never used by accident")
	}
	if m.namespaceFlag != "" && validation.IsDNS1123Label(m.namespaceFlag) != nil {
		return fmt.Errorf("-n %q: a namespace is at most 63 lower-case letters, digits and dashes", m.namespaceFlag)
	}
	return nil
}

func (m *management) embedded() bool { return m.kubeconfig == "" }

func (a *app) plane() plane.Plane {
	return plane.Plane{Folders: a.Folders, CloudEnvironment: all.Providers.Environment()}
}

func (a *app) providers() provider.Registry { return all.Providers.Registry(a.Folders) }

// connect readies the client, and starts the embedded plane if that is the one.
func (a *app) connect(ctx context.Context) (err error) {
	namespace := metav1.NamespaceDefault
	if a.embedded() {
		a.config, err = a.plane().Connect(ctx)
	} else {
		a.config, namespace, err = a.loadKubeconfig()
	}
	if err != nil {
		return err
	}
	a.config.QPS, a.namespace = -1, cmp.Or(a.namespaceFlag, namespace)
	api, err := kinds.NewClient(a.config)
	a.api = client.WithFieldOwner(api, fieldOwner)
	return err
}

func (m *management) loadKubeconfig() (config *rest.Config, namespace string, _ error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: m.kubeconfig}).Load()
	if err == nil {
		chosen := clientcmd.NewNonInteractiveClientConfig(*file, m.context, &clientcmd.ConfigOverrides{}, nil)
		if config, err = chosen.ClientConfig(); err == nil {
			namespace, _, err = chosen.Namespace()
		}
	}
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it has no current context: name one with --context, or use another file")
	}
	if err != nil {
		return nil, "", console.BadInputf("--kubeconfig %s: %w", m.kubeconfig, err)
	}
	return config, namespace, nil
}

// ensureNamespace makes a missing namespace on the embedded plane. In a real cluster that is its admins' business.
func (a *app) ensureNamespace(ctx context.Context, name string) error {
	if !a.embedded() || name == "" || name == metav1.NamespaceDefault {
		return nil
	}
	return client.IgnoreAlreadyExists(a.api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// explainAPI adds what to do to the error of a management cluster that does not serve Slipway's kinds.
func (a *app) explainAPI(err error) error {
	if apierrors.IsNotFound(err) && strings.Contains(err.Error(), "could not find the requested resource") {
		return fmt.Errorf("the cluster of %s does not have Slipway. To put it there: slipway install --kubeconfig %[1]s", a.kubeconfig)
	}
	return err
}
