package validate

import (
	"fmt"
	"time"

	certutil "k8s.io/client-go/util/cert"

	"slipway.dev/slipway/internal/bootstrap"
)

// Current says why nothing would trust a certificate authority of the user's at some time.
// The pair must have passed its purpose's Check.
func Current(purpose bootstrap.Purpose, pair bootstrap.KeyPair, now time.Time) error {
	if purpose == bootstrap.ServiceAccount {
		return nil // It has no certificate.
	}
	chain, err := certutil.ParseCertsPEM(pair.Cert)
	switch {
	case err != nil:
		return err
	case now.After(chain[0].NotAfter):
		return fmt.Errorf("its certificate expired at %s", chain[0].NotAfter.UTC().Format(time.RFC3339))
	case now.Before(chain[0].NotBefore):
		return fmt.Errorf("its certificate is not valid until %s", chain[0].NotBefore.UTC().Format(time.RFC3339))
	}
	return nil
}
