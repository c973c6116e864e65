package bootstrap

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"slices"
	"time"
)

// The private files that kubeadm does not know of. Its static pods see all that is in PKIDir.
const (
	// EncryptionPath has the keys that an API server encrypts Secrets with.
	EncryptionPath = PKIDir + "encryption.json"
	// signingPath has the cluster CA alone, since the controller manager refuses a bundle.
	signingPath = PKIDir + "ca-signing.crt"

	crossSignedPath   = "/var/lib/slipway/cross-signed.crt"
	kubeletClientPath = "/var/lib/slipway/kubelet-client.pem"
	receiverPath      = "/var/lib/slipway/receiver"
)

// PrivateFiles returns the keys that every control-plane host gets besides its script. Each
// gets them this way, so that user data never holds a key that unlocks them.
func (k Keys) PrivateFiles(role Role) ([]File, error) {
	files := k.files()
	if k.Rotating() {
		files = append(files, File{signingPath, 0o644, k.Signing[ClusterCA].Cert})
	} else if k.Revision > 0 { // The configuration that it joins with may be from the phase before.
		files = append(files, File{signingPath, 0o644, k.PKI[ClusterCA].Cert})
	}
	if k.EncryptionKeys == nil {
		return files, nil
	}
	configuration, err := k.encryptionConfiguration(role == Restore)
	return append(files, File{EncryptionPath, 0o600, configuration}), err
}

// OwnFiles returns the private files that are made for one control-plane host. They differ with each call.
func (k Keys) OwnFiles(role Role, nodeName, machineID string, now time.Time) (files []File, _ error) {
	if role == Restore {
		receiver, err := k.PKI[EtcdCA].Issue(&x509.Certificate{
			Subject: pkix.Name{CommonName: "slipway-receiver"}, DNSNames: []string{"localhost", ReceiverName(machineID)},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		}, now)
		if err != nil {
			return nil, err
		}
		files = []File{{receiverPath + ".crt", 0o644, receiver.Cert}, {receiverPath + ".key", 0o600, receiver.Key}, {receiverPath + "-ca.crt", 0o644, k.PKI[EtcdCA].Cert}}
	}
	if k.Trusted == nil {
		return files, nil
	}
	crossSigned, crossErr := k.Trusted[ClusterCA].vouchFor(k.Signing[ClusterCA])
	// Left to ask for one, the kubelet might get it from a controller manager of the phase before.
	kubelet, err := k.PKI[ClusterCA].IssueClient("system:node:"+nodeName, "system:nodes", now)
	return append(files, File{crossSignedPath, 0o644, crossSigned}, File{kubeletClientPath, 0o600, slices.Concat(kubelet.Cert, kubelet.Key)}), errors.Join(crossErr, err)
}

// ReceiverName is in the certificate of the one host that a snapshot may be sent to.
func ReceiverName(machineID string) string { return machineID + ".receiver.slipway.invalid" }

// vouchFor cross-signs another authority. An API server that sends the result along is accepted by those who know only p.
func (p KeyPair) vouchFor(other KeyPair) ([]byte, error) {
	authority, ownErr := p.parse()
	vouched, err := other.parse()
	if err = errors.Join(ownErr, err); err != nil {
		return nil, err
	}
	leaf := vouched.Leaf
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		RawSubject: leaf.RawSubject, SubjectKeyId: leaf.SubjectKeyId, NotBefore: leaf.NotBefore, NotAfter: leaf.NotAfter,
		KeyUsage: leaf.KeyUsage, IsCA: true, BasicConstraintsValid: true,
	}, authority.Leaf, leaf.PublicKey, authority.PrivateKey)
	return encodeCertificate(der), err
}
