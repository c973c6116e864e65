// Package bootstrap makes what turns a bare host into a node: the cluster's
// keys, a join token, and one script that runs kubeadm.
package bootstrap

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	authorityLifetime = 10 * 365 * 24 * time.Hour
	// CertificateLifetime is how long a client certificate lasts, and kubeadm's own too.
	CertificateLifetime = 365 * 24 * time.Hour
	// clockSkew backdates certificates for hosts whose clock is behind.
	clockSkew = 5 * time.Minute
)

// KeyPair is a certificate, or a bare public key, and its private key, in PEM.
type KeyPair struct{ Cert, Key []byte }

// Purpose names one of a cluster's key pairs. It is the suffix of the pair's
// Secret, as in Cluster API.
type Purpose string

// The key pairs of a cluster.
const (
	ClusterCA      Purpose = "ca"
	EtcdCA         Purpose = "etcd"
	FrontProxyCA   Purpose = "proxy"
	ServiceAccount Purpose = "sa"
)

// Purposes lists the key pairs of a cluster.
var Purposes = []Purpose{ClusterCA, EtcdCA, FrontProxyCA, ServiceAccount}

// PKI is the key pairs that all control-plane machines share.
type PKI map[Purpose]KeyPair

// PKIDir is where kubeadm keeps the keys.
const PKIDir = "/etc/kubernetes/pki/"

// ClusterCAIn returns the cluster's authority, if it is among a host's private files.
func ClusterCAIn(private []File) (ca KeyPair, found bool) {
	for _, file := range private {
		switch file.Path {
		case PKIDir + "ca.crt":
			ca.Cert = file.Content
		case PKIDir + "ca.key":
			ca.Key = file.Content
		}
	}
	return ca, ca.Cert != nil && ca.Key != nil
}

// keyFiles has the certificate and the key of each pair, under PKIDir.
var keyFiles = map[Purpose][2]string{
	ClusterCA:      {"ca.crt", "ca.key"},
	EtcdCA:         {"etcd/ca.crt", "etcd/ca.key"},
	FrontProxyCA:   {"front-proxy-ca.crt", "front-proxy-ca.key"},
	ServiceAccount: {"sa.pub", "sa.key"},
}

// ReadPKI returns the key pairs of a control-plane host.
func ReadPKI(read func(path string) ([]byte, error)) (PKI, error) {
	pki := PKI{}
	for _, purpose := range Purposes {
		var contents [2][]byte
		for i, name := range keyFiles[purpose] {
			var err error
			if contents[i], err = read(PKIDir + name); err != nil {
				return nil, fmt.Errorf("reading %s: %w", PKIDir+name, err)
			}
		}
		pki[purpose] = KeyPair{Cert: contents[0], Key: contents[1]}
	}
	return pki, nil
}

// files returns the key pairs where kubeadm looks for them.
func (p PKI) files() (files []File) {
	for _, purpose := range Purposes {
		files = append(files,
			File{Path: PKIDir + keyFiles[purpose][0], Mode: 0o644, Content: p[purpose].Cert},
			File{Path: PKIDir + keyFiles[purpose][1], Mode: 0o600, Content: p[purpose].Key})
	}
	return files
}

// Generate makes a key pair. Keys are ECDSA: they take microseconds to make,
// so hundreds of new clusters do not queue for them.
func (p Purpose) Generate(now time.Time) (KeyPair, error) {
	return p.generate("slipway-"+string(p), now)
}

func (p Purpose) generate(name string, now time.Time) (KeyPair, error) {
	if p != ServiceAccount {
		return NewAuthority(name, now)
	}
	key, keyPEM, err := newKey()
	if err != nil {
		return KeyPair{}, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	return KeyPair{Cert: pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}), Key: keyPEM}, err
}

// Check reports why a pair that a user supplied cannot serve the purpose.
func (p Purpose) Check(pair KeyPair) error {
	if p == ServiceAccount {
		_, publicErr := keyutil.ParsePublicKeysPEM(pair.Cert)
		_, privateErr := keyutil.ParsePrivateKeyPEM(pair.Key)
		return errors.Join(publicErr, privateErr)
	}
	parsed, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err == nil && !parsed.Leaf.IsCA {
		return errors.New("the certificate is not a CA")
	}
	return err
}

// NewAuthority makes a self-signed certificate authority.
func NewAuthority(name string, now time.Time) (KeyPair, error) {
	return sign(&x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(authorityLifetime),
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IsCA:     true, BasicConstraintsValid: true,
	}, nil)
}

// IssueClient makes a client certificate, with p as its authority.
func (p KeyPair) IssueClient(user, group string, now time.Time) (KeyPair, error) {
	return p.IssueClientUntil(user, []string{group}, now, now.Add(CertificateLifetime))
}

// IssueClientUntil is IssueClient for any groups, and another end.
func (p KeyPair) IssueClientUntil(user string, groups []string, now, end time.Time) (KeyPair, error) {
	return p.Issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: user, Organization: groups}, NotAfter: end,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, now)
}

// Issue makes a certificate with the template's names and uses, with p as its authority. By default it lasts CertificateLifetime.
func (p KeyPair) Issue(template *x509.Certificate, now time.Time) (KeyPair, error) {
	authority, err := p.parse()
	if err != nil {
		return KeyPair{}, err
	}
	template.NotBefore, template.NotAfter = now.Add(-clockSkew), cmp.Or(template.NotAfter, now.Add(CertificateLifetime))
	template.KeyUsage = x509.KeyUsageDigitalSignature
	return sign(template, &authority)
}

// SignServing makes a serving certificate for a request, with all the names that it asks for.
func (p KeyPair) SignServing(request *x509.CertificateRequest, now time.Time) ([]byte, error) {
	authority, err := p.parse()
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: request.Subject, DNSNames: request.DNSNames, IPAddresses: request.IPAddresses, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(CertificateLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, authority.Leaf, request.PublicKey, authority.PrivateKey)
	return encodeCertificate(der), err
}

func (p KeyPair) parse() (tls.Certificate, error) {
	authority, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return authority, fmt.Errorf("reading the certificate authority: %w", err)
	}
	return authority, nil
}

// Expiry returns when the first of the authorities ends, or the zero time.
func (p PKI) Expiry() (first time.Time) {
	for _, pair := range p {
		// The service account's is no certificate.
		if chain, err := certutil.ParseCertsPEM(pair.Cert); err == nil && (first.IsZero() || chain[0].NotAfter.Before(first)) {
			first = chain[0].NotAfter
		}
	}
	return first
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// sign gives the template a new key, and signs it by the authority, or by itself if that is nil.
func sign(template *x509.Certificate, authority *tls.Certificate) (KeyPair, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return KeyPair{}, err
	}
	parent, signer := template, crypto.PrivateKey(key)
	if authority != nil {
		parent, signer = authority.Leaf, authority.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	return KeyPair{Cert: encodeCertificate(der), Key: keyPEM}, err
}

func newKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return key, keyPEM, err
}
