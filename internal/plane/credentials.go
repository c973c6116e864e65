package plane

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"slipway.dev/slipway/internal/bootstrap"
)

// userName is who commands and kubectl are to the plane. Their requests keep it from being idle.
const userName = "slipway-user"

// authority returns the plane's CA. It lasts across restarts, and so do the kubeconfigs that were printed.
func (p Plane) authority() (bootstrap.KeyPair, error) {
	authority, err := p.storedAuthority()
	if !errors.Is(err, fs.ErrNotExist) {
		return authority, err
	}
	if authority, err = bootstrap.NewAuthority("slipway-plane", time.Now()); err != nil {
		return authority, err
	}
	text, err := json.Marshal(authority)
	if err != nil {
		return authority, err
	}
	return authority, writeFile(p.path(authorityFile), text)
}

func (p Plane) storedAuthority() (authority bootstrap.KeyPair, _ error) {
	text, err := os.ReadFile(p.path(authorityFile))
	if err != nil {
		return authority, err
	}
	if json.Unmarshal(text, &authority) == nil {
		if _, err := tls.X509KeyPair(authority.Cert, authority.Key); err == nil {
			return authority, nil
		}
	}
	return authority, fmt.Errorf("%s is damaged: it holds no certificate and key. Remove it, and the next command makes a new one. "+
		"No cluster is harmed, but kubectl will need a new: slipway plane kubeconfig", p.path(authorityFile))
}

func issueServing(authority bootstrap.KeyPair) (bootstrap.KeyPair, error) {
	return authority.Issue(&x509.Certificate{
		// OpenSSL takes a certificate with its issuer's name for a self-signed one.
		Subject: pkix.Name{CommonName: "slipway-apiserver"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, time.Now())
}

func (p Plane) writeKubeconfig(authority bootstrap.KeyPair, address string) error {
	user, err := authority.IssueClient(userName, "slipway:users", time.Now())
	if err != nil {
		return err
	}
	kubeconfig, err := bootstrap.Kubeconfig("slipway-plane", "https://"+address, authority.Cert,
		clientcmdv1.AuthInfo{ClientCertificateData: user.Cert, ClientKeyData: user.Key})
	if err != nil {
		return err
	}
	return writeFile(p.KubeconfigPath(), kubeconfig)
}
