package machine

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider"
)

// The keys of a machine's bootstrap Secret, besides that of its script.
const (
	tokenKey = "token"
	// filesKey has the private files that were made for this one machine.
	filesKey = "files"
)

// roleOf trusts the marks of a first machine only on one that a ControlPlane made.
func roleOf(machine *v1alpha1.Machine) bootstrap.Role {
	owner := metav1.GetControllerOfNoCopy(machine)
	switch made := owner != nil && owner.Kind == "ControlPlane"; {
	case !machine.IsControlPlane():
		return bootstrap.JoinWorker
	case made && machine.Annotations[v1alpha1.RestoreAnnotation] != "":
		return bootstrap.Restore
	case made && machine.Annotations[v1alpha1.InitAnnotation] != "":
		return bootstrap.Init
	}
	return bootstrap.JoinControlPlane
}

// userData returns what the host boots with. The script is stored before the
// first intent and never changes, so every try to make the host sends the same.
func (l *life) userData(ctx context.Context) (bootstrap.Data, error) {
	if name := l.machine.Spec.Bootstrap.DataSecretName; name != "" {
		return l.suppliedUserData(ctx, name)
	}
	data := bootstrap.Data{Role: roleOf(l.machine)}
	needed := bootstrap.Purposes
	if data.Role == bootstrap.JoinWorker {
		needed = []bootstrap.Purpose{bootstrap.ClusterCA}
	}
	keys, err := secrets.LoadKeys(ctx, l.Live, l.cluster, needed...)
	if err != nil {
		return data, err
	}
	own, err := l.secretFiles(ctx)
	if err != nil {
		return data, err
	}
	secret, err := l.ensureScript(ctx, data.Role, keys)
	if err != nil {
		return data, err
	}
	data.Script, data.Token = secret.Data[secrets.ValueKey], string(secret.Data[tokenKey])

	if data.Role != bootstrap.JoinWorker {
		if data.Private, err = privateFiles(keys, data.Role, secret); err != nil {
			return data, err
		}
	}
	data.Private = append(data.Private, own...)
	if !data.Role.Joins() {
		return data, nil
	}
	err = l.keepToken(ctx, data.Token)
	if err == nil && (keys.Rotating() || keys.Retired != nil) {
		err = l.publishAuthority(ctx, keys)
	}
	if err != nil {
		return data, lifecycle.Unreachable(err)
	}
	return data, nil
}

func privateFiles(keys bootstrap.Keys, role bootstrap.Role, secret *corev1.Secret) ([]bootstrap.File, error) {
	var own []bootstrap.File
	if text := secret.Data[filesKey]; text != nil && json.Unmarshal(text, &own) != nil {
		return nil, fmt.Errorf("the Secret %s is damaged: delete it", secret.Name)
	}
	shared, err := keys.PrivateFiles(role)
	return append(shared, own...), err
}

// publishAuthority comes before each join, since a restore brings back what the cluster published long ago.
func (l *life) publishAuthority(ctx context.Context, keys bootstrap.Keys) error {
	api, err := l.Workload(ctx, l.cluster)
	if err != nil {
		return err
	}
	return api.PublishAuthority(ctx, keys.PKI[bootstrap.ClusterCA].Cert)
}

// noteKeys records which keys a worker is about to get. They count only once the whole control plane has them, since that signs for its kubelet and its pods.
func (l *life) noteKeys(ctx context.Context, keyring bootstrap.Keyring) error {
	if keyring.Revision == 0 || l.machine.IsControlPlane() {
		return nil
	}
	cluster, err := family.FindCluster(ctx, l.Env, family.Live, l.machine)
	if cluster == nil {
		return err
	}
	revision := strconv.Itoa(int(min(keyring.Revision, cluster.Status.Keys.ControlPlaneRevision)))
	return l.Edit(ctx, func() { lifecycle.SetAnnotation(l.machine, v1alpha1.KeysAnnotation, revision) })
}

// secretFiles returns the files of the spec whose content is in a Secret.
func (l *life) secretFiles(ctx context.Context) (files []bootstrap.File, _ error) {
	for _, file := range l.machine.Spec.Bootstrap.Files {
		if file.ContentFrom == nil {
			continue
		}
		source := file.ContentFrom.Secret
		secret, err := secrets.Get(ctx, l.Live, l.machine, source.Name)
		if err != nil {
			return nil, err
		}
		if secret == nil {
			secret = &corev1.Secret{}
		}
		content, has := secret.Data[source.Key]
		if !has {
			return nil, lifecycle.Waitf(v1alpha1.FileSourceMissingReason, "file %s is from the key %q of Secret %s, and there is no such key or Secret", file.Path, source.Key, source.Name).
				WithFix("apply a Secret %s with that key in namespace %s, beside the cluster, or correct the file's contentFrom.", source.Name, l.machine.Namespace).Poll(2 * lifecycle.PollInterval)
		}
		files = append(files, bootstrap.UserFile(file, content))
	}
	return files, nil
}

func (l *life) suppliedUserData(ctx context.Context, name string) (bootstrap.Data, error) {
	secret, err := secrets.Get(ctx, l.Live, l.machine, name)
	if err != nil {
		return bootstrap.Data{}, err
	}
	if secret == nil || len(secret.Data[secrets.ValueKey]) == 0 {
		return bootstrap.Data{}, lifecycle.Waitf(v1alpha1.UserDataMissingReason, "there is no Secret %s with the key %q", name, secrets.ValueKey).
			WithFix("kubectl create secret generic %s%s --from-file=%s=SCRIPT", name, lifecycle.NamespaceFlag(l.machine), secrets.ValueKey).Poll(2 * lifecycle.PollInterval)
	}
	return bootstrap.Data{Script: secret.Data[secrets.ValueKey]}, secrets.Hold(ctx, l.Client, l.machine, secret)
}

func (l *life) ensureScript(ctx context.Context, role bootstrap.Role, keys bootstrap.Keys) (*corev1.Secret, error) {
	machine := l.machine
	secret, err := secrets.Get(ctx, l.Live, machine, secrets.BootstrapName(machine))
	if secret != nil && !secrets.MadeFor(secret, machine) {
		return nil, lifecycle.Waitf(v1alpha1.SecretInTheWayReason, "Secret %s already exists, and Slipway never overwrites a Secret that it did not make", secret.Name).
			WithFix("delete that Secret, or this machine.")
	}
	// Until its first intent, a machine can be labelled for another cluster. And an earlier release's script for a restore receives no snapshot.
	if secret != nil && (secret.Labels[v1alpha1.ClusterNameLabel] != l.cluster.Name || role == bootstrap.Restore && secret.Data[filesKey] == nil) && !provider.HostAttempted(&machine.Status.Ledger) {
		secret, err = nil, l.Delete(ctx, secret)
	}
	if secret != nil || err != nil {
		return secret, err
	}

	var controlPlane v1alpha1.ControlPlane
	if role == bootstrap.JoinWorker { // It reads the rest from the cluster, and needs only to know where images are.
		err = client.IgnoreNotFound(l.Client.Get(ctx, client.ObjectKeyFromObject(l.cluster), &controlPlane))
	} else {
		err = l.Live.Get(ctx, client.ObjectKeyFromObject(l.cluster), &controlPlane)
	}
	if err != nil {
		return nil, err
	}
	shared, err := l.BootstrapCluster(ctx, l.cluster, machine.Spec.Version, &controlPlane.Spec, keys.Keyring)
	if err != nil {
		return nil, err
	}
	if !shared.Platform.ExternalCloud {
		shared.Platform.ProviderID = machine.Spec.ProviderID
	}
	token := bootstrap.NewToken(machine.Status.Ledger.Owner)
	script, err := bootstrap.Script(bootstrap.Node{
		Cluster: shared, NodeName: machine.Name, Role: role, Token: token,
		CACert: keys.PKI[bootstrap.ClusterCA].Cert, Settings: machine.Spec.MachineSettings,
	})
	if err != nil {
		return nil, err
	}
	if err := l.noteKeys(ctx, keys.Keyring); err != nil {
		return nil, err
	}
	secret = secrets.New(machine, secrets.BootstrapName(machine), map[string][]byte{secrets.ValueKey: script, tokenKey: []byte(token)})
	if role != bootstrap.JoinWorker {
		files, err := keys.OwnFiles(role, machine.Name, machine.Status.Ledger.Owner, l.Clock.Now())
		if err != nil {
			return nil, err
		} else if files != nil {
			secret.Data[filesKey], _ = json.Marshal(files) // They have only plain values.
		}
	}
	return secret, l.Client.Create(ctx, secret)
}

func (l *life) keepToken(ctx context.Context, token string) error {
	api, err := l.Workload(ctx, l.cluster)
	if err != nil {
		return err
	}
	return api.KeepToken(ctx, token, bootstrap.TokenLifetime)
}

// extendToken keeps the token of a host that is slow to join from expiring.
func (l *life) extendToken(ctx context.Context) error {
	secret, err := secrets.Get(ctx, l.Live, l.machine, secrets.BootstrapName(l.machine))
	if secret == nil || !secrets.MadeFor(secret, l.machine) || !roleOf(l.machine).Joins() {
		return err
	}
	return l.keepToken(ctx, string(secret.Data[tokenKey]))
}
