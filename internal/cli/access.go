package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/plane/apiserver"
)

// grant is a person's access to a cluster.
type grant struct {
	bootstrap.KeyPair
	server    string
	authority []byte
	ends      time.Time
}

// grant gives out no certificate that the history lacks.
func (a *app) grant(ctx context.Context, node *view.Node, f kubeconfigFlags) (g grant, _ error) {
	cluster := view.Below[*v1alpha1.Cluster](node)[0]
	if cluster.Spec.Provider.Managed() {
		return g, fmt.Errorf("%s has the keys of cluster %s, so people get in by its own identities: use the kubeconfig with no flags", cluster.Spec.Provider.Name(), cluster.Name)
	} else if cluster.Status.ControlPlaneEndpoint.Host == "" {
		return g, noKubeconfigYet(cluster)
	}
	pki, err := secrets.LoadPKI(ctx, a.api, cluster)
	if err != nil {
		return g, err
	}
	now, ca := time.Now(), pki[bootstrap.ClusterCA]
	g = grant{server: "https://" + cluster.Status.ControlPlaneEndpoint.String(), authority: ca.Cert, ends: now.Add(f.ttl).Truncate(time.Second)}
	if g.KeyPair, err = ca.IssueClientUntil(f.user, f.groups, now, g.ends); err != nil {
		return g, err
	}
	err = history.Write(ctx, a.api, a.api, history.SubjectOf(cluster), history.Event(v1alpha1.HistoryEvent{
		Time: metav1.NewTime(now.Truncate(time.Second)), Action: v1alpha1.AccessAction, By: apiserver.Caller(), Program: fieldOwner,
		Detail: fmt.Sprintf("until %s, user %s in groups [%s]", g.ends.UTC().Format(time.DateTime), f.user, strings.Join(f.groups, ", ")),
	}))
	if err != nil {
		return grant{}, fmt.Errorf("no certificate is given out, since the history cannot be written: %w", err)
	}
	return g, nil
}

// contextFor returns a kubeconfig whose names clash with no other cluster's or person's.
func contextFor(node *view.Node, user string, g grant, credentials *clientcmdapi.AuthInfo) *clientcmdapi.Config {
	cluster := strings.TrimPrefix(node.GetNamespace()+"/"+node.GetName(), metav1.NamespaceDefault+"/")
	name := user + "@" + cluster
	return &clientcmdapi.Config{
		CurrentContext: name, Contexts: map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: g.server, CertificateAuthorityData: g.authority}}, AuthInfos: map[string]*clientcmdapi.AuthInfo{name: credentials},
	}
}

func (a *app) personalKubeconfig(ctx context.Context, node *view.Node, f kubeconfigFlags) ([]byte, error) {
	g, err := a.grant(ctx, node, f)
	if err != nil {
		return nil, err
	}
	a.Sayf("It is for user %s, and works until %s.", f.user, g.ends.UTC().Format(time.DateTime+" MST"))
	return clientcmd.Write(*contextFor(node, f.user, g, &clientcmdapi.AuthInfo{ClientCertificateData: g.Cert, ClientKeyData: g.Key}))
}

// renewal returns what kubectl has to run for a new certificate, from any folder and with any variables.
func (a *app) renewal(name, namespace string, f kubeconfigFlags) (_ *clientcmdapi.ExecConfig, err error) {
	plugin := &clientcmdapi.ExecConfig{
		APIVersion: clientauthv1.SchemeGroupVersion.String(), InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Args: []string{"kubeconfig", name, "--exec-credential", "--namespace=" + namespace, "--user=" + f.user, "--ttl=" + f.ttl.String()},
	}
	for _, group := range f.groups {
		plugin.Args = append(plugin.Args, "--group="+group)
	}
	management := ""
	if !a.embedded() {
		management, err = filepath.Abs(a.kubeconfig)
	}
	plugin.Args = append(plugin.Args, "--kubeconfig="+management, "--context="+a.context)
	for _, variable := range a.Folders.Environ() {
		key, value, _ := strings.Cut(variable, "=")
		plugin.Env = append(plugin.Env, clientcmdapi.ExecEnvVar{Name: key, Value: value})
	}
	self, selfErr := os.Executable()
	plugin.Command = self
	return plugin, errors.Join(err, selfErr)
}

// cacheOf returns the file that keeps a renewal's last answer, so that most runs of kubectl need no plane.
func cacheOf(plugin *clientcmdapi.ExecConfig) string {
	return filepath.Join(clientcmd.RecommendedConfigDir, "cache", "slipway", fmt.Sprintf("%.16x.json", sha256.Sum256(fmt.Appendf(nil, "%q %q", plugin.Args, plugin.Env))))
}

func (a *app) renew(ctx context.Context, node *view.Node, plugin *clientcmdapi.ExecConfig, f kubeconfigFlags) (grant, []byte, error) {
	g, err := a.grant(ctx, node, f)
	if err != nil {
		return g, nil, err
	}
	answer, _ := json.Marshal(clientauthv1.ExecCredential{ // It has only plain values.
		TypeMeta: metav1.TypeMeta{APIVersion: plugin.APIVersion, Kind: "ExecCredential"},
		Status:   &clientauthv1.ExecCredentialStatus{ExpirationTimestamp: &metav1.Time{Time: g.ends}, ClientCertificateData: string(g.Cert), ClientKeyData: string(g.Key)},
	})
	file := cacheOf(plugin)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return g, nil, err
	}
	return g, answer, renameio.WriteFile(file, answer, 0o600, renameio.WithTempDir(filepath.Dir(file)))
}

func (a *app) printCredential(ctx context.Context, name string, f kubeconfigFlags) error {
	plugin, err := a.renewal(name, a.namespaceFlag, f)
	if err != nil {
		return err
	}
	var last clientauthv1.ExecCredential
	answer, _ := os.ReadFile(cacheOf(plugin)) // With none, there is a new one.
	if json.Unmarshal(answer, &last) == nil && last.Status != nil && time.Until(ptr.Deref(last.Status.ExpirationTimestamp, metav1.Time{}).Time) > min(f.ttl/2, time.Minute) {
		return a.Print(string(answer))
	}
	_, node, err := a.cluster(ctx, name)
	if err == nil {
		_, answer, err = a.renew(ctx, node, plugin, f)
	}
	if err != nil {
		return err
	}
	return a.Print(string(answer))
}

func (a *app) mergeKubeconfig(ctx context.Context, node *view.Node, f kubeconfigFlags) error {
	files := clientcmd.NewDefaultPathOptions()
	own, err := files.GetStartingConfig()
	if err != nil {
		return console.BadInputf("your kubeconfig cannot be read, so nothing was changed: %w", err)
	}
	plugin, err := a.renewal(node.GetName(), node.GetNamespace(), f)
	if err != nil {
		return err
	}
	name := contextFor(node, f.user, grant{}, nil).CurrentContext
	user := own.AuthInfos[name]
	if ours := user != nil && user.Exec != nil && slices.Contains(user.Exec.Args, "--exec-credential"); !ours && (user != nil || own.Contexts[name] != nil || own.Clusters[name] != nil) {
		return fmt.Errorf("your kubeconfig has an entry %s that Slipway did not make, so nothing was changed: rename or remove that", name)
	}
	g, _, err := a.renew(ctx, node, plugin, f)
	if err != nil {
		return err
	}
	added := contextFor(node, f.user, g, &clientcmdapi.AuthInfo{Exec: plugin})
	if user != nil {
		added.AuthInfos[name].LocationOfOrigin = user.LocationOfOrigin
	}
	if cluster := own.Clusters[name]; cluster != nil {
		added.Clusters[name].LocationOfOrigin = cluster.LocationOfOrigin
	}
	own.Clusters[name], own.AuthInfos[name], own.Contexts[name] = added.Clusters[name], added.AuthInfos[name], cmp.Or(own.Contexts[name], added.Contexts[name])
	own.CurrentContext = cmp.Or(own.CurrentContext, name)
	if err := clientcmd.ModifyConfig(files, *own, false); err != nil {
		return err
	}
	if a.noteSimulated(node.Object); own.CurrentContext != name {
		defer a.Sayf("To use it: kubectl config use-context %s", name)
	}
	return a.Print(fmt.Sprintf("context %s is in %s\n", name, files.GetDefaultFilename()))
}
