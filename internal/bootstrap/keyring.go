package bootstrap

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// Keyring is what a cluster has besides its four key pairs, and the state of a change to any of them. It is stored in
// one piece, so a phase begins whole or not at all. A cluster that has never needed one has the zero value.
//
// Machines of two phases that follow each other can always work together.
type Keyring struct {
	Revision int32              `json:"revision"`
	Phase    v1alpha1.KeysPhase `json:"phase,omitempty"`
	// RollsWorkers is true if the phase changes what a worker has.
	RollsWorkers bool         `json:"rollsWorkers,omitempty"`
	RotatedFor   *metav1.Time `json:"rotatedFor,omitempty"`

	// Signing stands in for the cluster's key pairs during a rotation, and Trusted is accepted beside it.
	Signing PKI `json:"signing,omitempty"`
	Trusted PKI `json:"trusted,omitempty"`
	// Retired has the certificates of earlier cluster CAs, by which older snapshots are known.
	Retired [][]byte `json:"retired,omitempty"`

	// EncryptionKeys are numbered from 1, and kept for the sake of older snapshots. API servers write with
	// the one numbered Writing, or in the clear if that is 0. They have none of the first Dropped.
	EncryptionKeys [][]byte `json:"encryptionKeys,omitempty"`
	Writing        int      `json:"writing,omitempty"`
	Dropped        int      `json:"dropped,omitempty"`

	// ServingCertificates has kubelets ask for one, and VerifyKubelets has API servers insist on it.
	ServingCertificates bool `json:"servingCertificates,omitempty"`
	VerifyKubelets      bool `json:"verifyKubelets,omitempty"`
}

// NewKeyring returns that of a cluster which has no machine yet, and so needs no phases.
func NewKeyring(wanted v1alpha1.Security) Keyring {
	k := Keyring{Revision: 1, ServingCertificates: wanted.VerifyKubelets, VerifyKubelets: wanted.VerifyKubelets}
	if wanted.EncryptSecrets {
		k.EncryptionKeys, k.Writing = [][]byte{newEncryptionKey()}, 1
	}
	return k
}

func newEncryptionKey() []byte {
	key := make([]byte, 32)
	rand.Read(key)
	return key
}

// Lacks reports whether it takes a change to have some settings.
func (k Keyring) Lacks(wanted v1alpha1.Security) bool {
	return wanted.EncryptSecrets && k.Writing == 0 || wanted.VerifyKubelets != k.VerifyKubelets
}

// Rotating reports whether the change that is under way replaces the key pairs.
func (k Keyring) Rotating() bool { return k.Signing != nil }

// Begin returns the first phase of a change to some settings. With a request, the change also replaces the present keys.
func (k Keyring) Begin(wanted v1alpha1.Security, request *metav1.Time, present PKI, now time.Time) (Keyring, error) {
	k.Revision, k.Phase = k.Revision+1, v1alpha1.TrustingPhase
	k.RollsWorkers = request != nil || wanted.VerifyKubelets && !k.ServingCertificates
	k.ServingCertificates, k.VerifyKubelets = k.ServingCertificates || wanted.VerifyKubelets, k.VerifyKubelets && wanted.VerifyKubelets
	if k.Writing == 0 && wanted.EncryptSecrets || k.Writing > 0 && request != nil {
		k.EncryptionKeys = append(slices.Clone(k.EncryptionKeys), newEncryptionKey())
	}
	if request == nil {
		return k, nil
	}
	k.RotatedFor, k.Signing, k.Trusted = request, present, PKI{}
	for _, purpose := range Purposes {
		// With its forerunner's name, a cross-signed certificate would look self-signed.
		pair, err := purpose.generate(fmt.Sprintf("slipway-%s-%d", purpose, now.Unix()), now)
		if err != nil {
			return k, err
		}
		k.Trusted[purpose] = pair
	}
	return k, nil
}

// Next returns what follows once every machine has this phase. After Switching, every Secret must have been written again.
func (k Keyring) Next(wanted v1alpha1.Security) Keyring {
	verify := wanted.VerifyKubelets && k.ServingCertificates
	k.Revision, k.RollsWorkers = k.Revision+1, k.Rotating()
	switch {
	case k.Phase == v1alpha1.TrustingPhase && (k.Rotating() || k.Writing < len(k.EncryptionKeys) || verify != k.VerifyKubelets):
		k.Phase, k.Signing, k.Trusted = v1alpha1.SwitchingPhase, k.Trusted, k.Signing
		k.Writing, k.VerifyKubelets = len(k.EncryptionKeys), verify
	case k.Phase == v1alpha1.SwitchingPhase && k.Rotating():
		k.Retired = append(slices.Clone(k.Retired), k.Trusted[ClusterCA].Cert)
		k.Phase, k.Trusted, k.Dropped = v1alpha1.DroppingPhase, nil, max(k.Writing-1, 0)
	default:
		k.Phase, k.Signing, k.RollsWorkers = "", nil, false
	}
	return k
}

// Bundled returns the key pairs of a rotation. Each has its own certificate first, and then the other that is accepted.
func (k Keyring) Bundled() PKI {
	pki := PKI{}
	for purpose, pair := range k.Signing {
		pki[purpose] = KeyPair{Cert: pair.Cert, Key: pair.Key}
		if other, has := k.Trusted[purpose]; has {
			pki[purpose] = KeyPair{Cert: slices.Concat(bytes.TrimSpace(pair.Cert), []byte("\n"), other.Cert), Key: pair.Key}
		}
	}
	return pki
}

// Keys are all of a cluster's, as a new machine gets them.
type Keys struct {
	PKI
	Keyring
}

// Authorities returns the certificate of each cluster CA that the cluster has had.
func (k Keys) Authorities() [][]byte {
	if !k.Rotating() {
		return append(slices.Clone(k.Retired), k.PKI[ClusterCA].Cert)
	}
	return append(slices.Clone(k.Retired), k.Signing[ClusterCA].Cert, k.Trusted[ClusterCA].Cert)
}

// encryptionConfiguration can always read what is in the clear: it may be from before encryption was turned on.
func (k Keyring) encryptionConfiguration(withDropped bool) ([]byte, error) {
	var keys []apiserverv1.Key
	for i, secret := range k.EncryptionKeys {
		key := apiserverv1.Key{Name: fmt.Sprint("key", i+1), Secret: base64.StdEncoding.EncodeToString(secret)}
		if i+1 == k.Writing {
			keys = slices.Insert(keys, 0, key)
		} else if i >= k.Dropped || withDropped {
			keys = append(keys, key)
		}
	}
	providers := []apiserverv1.ProviderConfiguration{{Secretbox: &apiserverv1.SecretboxConfiguration{Keys: keys}}, {Identity: &apiserverv1.IdentityConfiguration{}}}
	if k.Writing == 0 { // The first one writes.
		slices.Reverse(providers)
	}
	return json.Marshal(apiserverv1.EncryptionConfiguration{
		TypeMeta:  metav1.TypeMeta{APIVersion: apiserverv1.SchemeGroupVersion.String(), Kind: "EncryptionConfiguration"},
		Resources: []apiserverv1.ResourceConfiguration{{Resources: []string{"secrets"}, Providers: providers}},
	})
}
