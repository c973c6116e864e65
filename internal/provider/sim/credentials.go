package sim

import (
	"context"
	"regexp"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// AccountKey is the key of a credentials Secret. Its value names the account that the Secret signs in to.
const AccountKey = "account"

var accountName = regexp.MustCompile(`^[a-z0-9][-a-z0-9]{0,62}$`)

// in reports whether an account sees a resource. What was made with no credentials is seen in all, and a caller with none sees all.
func (r *Resource) in(account string) bool {
	return account == "" || r.Account == "" || r.Account == account
}

// Connect implements provider.Connector. No identity of the controllers is at stake, so any namespace may do without a Secret.
func (p *Provider) Connect(credentials provider.Credentials) provider.Provider {
	if credentials.SecretName == "" && credentials.Secret == nil {
		return p
	}
	account, err := accountIn(credentials)
	connected := newProvider(p.cloud, account)
	connected.signIn = func(context.Context) (string, error) { return "account " + account, err }
	return connected
}

func accountIn(credentials provider.Credentials) (string, error) {
	if credentials.Secret == nil {
		return "", credentials.CheckSecret("the key " + AccountKey)
	}
	account := strings.TrimSpace(string(credentials.Secret.Data[AccountKey]))
	if !accountName.MatchString(account) {
		return "", engine.Errorf(v1alpha1.CredentialsInvalid, "the simulated cloud does not accept the credentials in Secret %s", credentials.Secret.Name).
			WithFix("set its key %s to a name of lower-case letters, digits and dashes.", AccountKey)
	}
	return account, nil
}

// verify refuses credentials that are wrong, or for another account than a ledger's. The engine does so before the drivers' calls.
func (p *Provider) verify(ctx context.Context, ledger *v1alpha1.Ledger) error {
	if p.signIn == nil {
		return nil
	}
	return engine.VerifyAccount(ctx, p.signIn, ledger)
}
