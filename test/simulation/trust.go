package simulation

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
)

// hostKeys is what a host was given, read from its files as Kubernetes would. A worker signs and writes nothing.
type hostKeys struct {
	// signs has the public key that it signs with, and trusts those that it accepts, by the file that has them.
	signs  map[string]string
	trusts map[string][]string
	// writes is its encryption key, or "" for none, and reads has all that it has.
	writes string
	reads  []string
}

const clusterCA = "ca.crt"

var (
	keyFiles     = map[string]string{clusterCA: "ca.key", "etcd/ca.crt": "etcd/ca.key", "front-proxy-ca.crt": "front-proxy-ca.key", "sa.pub": "sa.key"}
	discoveredCA = regexp.MustCompile(`certificate-authority-data: (\S+)`)
)

func keysIn(data bootstrap.Data) hostKeys {
	keys, files := hostKeys{signs: map[string]string{}, trusts: map[string][]string{}, reads: []string{""}}, map[string][]byte{}
	if found := discoveredCA.FindSubmatch(data.Script); found != nil {
		files[clusterCA], _ = base64.StdEncoding.DecodeString(string(found[1]))
	}
	for _, file := range data.Private {
		files[strings.TrimPrefix(file.Path, "/etc/kubernetes/pki/")] = file.Content
	}
	for public, private := range keyFiles {
		trusted, _ := keyutil.ParsePublicKeysPEM(files[public]) // A worker has only one of them.
		for _, key := range trusted {
			keys.trusts[public] = append(keys.trusts[public], fingerprint(key))
		}
		own, _ := keyutil.ParsePrivateKeyPEM(files[private])
		if signer, signs := own.(crypto.Signer); signs {
			keys.signs[public] = fingerprint(signer.Public())
		}
	}
	var encryption apiserverv1.EncryptionConfiguration
	if json.Unmarshal(files["encryption.json"], &encryption) == nil {
		for i, each := range encryption.Resources[0].Providers {
			for j, key := range ptr.Deref(each.Secretbox, apiserverv1.SecretboxConfiguration{}).Keys {
				if keys.reads = append(keys.reads, key.Secret); i+j == 0 {
					keys.writes = key.Secret
				}
			}
		}
	}
	return keys
}

func fingerprint(key crypto.PublicKey) string {
	der, err := x509.MarshalPKIXPublicKey(key)
	utilruntime.Must(err)
	return string(der)
}

// refuses says what a host would not take from another, or is empty.
func (k hostKeys) refuses(other hostKeys) string {
	for _, file := range slices.Sorted(maps.Keys(other.signs)) {
		if k.trusts[file] != nil && !slices.Contains(k.trusts[file], other.signs[file]) {
			return file
		}
	}
	if len(k.signs) > 0 && !slices.Contains(k.reads, other.writes) {
		return "encryption key"
	}
	return ""
}

func (p withTenants) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	if data.Role != "" && !provider.HostAttempted(&machine.Status.Ledger) {
		p.world.audit.given[machine.Status.Ledger.Owner] = sync.OnceValue(func() hostKeys { return keysIn(data) })
	}
	return p.Provider.MachineResources(cluster, machine, data)
}

// runningKeys returns those of a cluster's hosts, by their names.
func (a *audit) runningKeys(clusterID string) map[string]hostKeys {
	running := map[string]hostKeys{}
	for _, host := range a.Resources() {
		if given := a.given[host.Tags[sim.OwnerTag]]; given != nil && host.Guest != nil && host.Tags[sim.ClusterTag] == clusterID && host.GoneAt.IsZero() && !a.leftByUser(host) {
			running[host.Name] = given()
		}
	}
	return running
}

// G8: a change of keys never makes a host that cannot work with the others. A plane that was put back from an old copy cannot know.
func (a *audit) checkHostsTrustEachOther(call sim.Call) {
	cluster := a.clusterWithID(call.Ref.Cluster)
	if call.Type != sim.Instance || cluster == nil || cluster.Status.Keys.Revision == 0 || a.doubted(cluster) {
		return
	}
	running := a.runningKeys(call.Ref.Cluster)
	for _, name := range slices.Sorted(maps.Keys(running)) {
		if fresh, made := running[call.Ref.Name]; made && cmp.Or(fresh.refuses(running[name]), running[name].refuses(fresh)) != "" {
			a.violate(NeverStrands, "hosts %s and %s do not agree on the %s", call.Ref.Name, name, cmp.Or(fresh.refuses(running[name]), running[name].refuses(fresh)))
		}
	}
}
