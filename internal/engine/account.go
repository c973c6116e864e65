package engine

import (
	"context"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// CheckAccount refuses credentials for another account, in which every resource
// would look gone. The first account that is seen is stored with the first intent.
func (e *Engine) CheckAccount(ctx context.Context) error {
	if e.Cloud.Account == nil {
		return nil
	}
	e.account.once.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, e.Cloud.CallTimeout)
		defer cancel()
		account, err := e.Cloud.Account(ctx)
		switch {
		case err != nil:
			e.account.err = err
		case e.Ledger.Account == "":
			e.Ledger.Account = account
		case e.Ledger.Account != account:
			e.account.err = wrongAccount(account, e.Ledger)
		}
	})
	return e.account.err
}

// VerifyAccount is for a read that no Engine makes. It refuses credentials for another account than the one that has
// a ledger's resources, and stores nothing.
func VerifyAccount(ctx context.Context, identify func(context.Context) (string, error), ledger *v1alpha1.Ledger) error {
	account, err := identify(ctx)
	if err == nil && ledger.Account != "" && ledger.Account != account && bound(ledger) {
		return wrongAccount(account, ledger)
	}
	return err
}

func wrongAccount(account string, ledger *v1alpha1.Ledger) error {
	return Errorf(v1alpha1.CredentialsInvalid, "the credentials are for %s, but the resources are in %s", account, ledger.Account).
		WithFix("use credentials for %s.", ledger.Account)
}

// releaseAccount lets the user correct the credentials while nothing has been made.
func (e *Engine) releaseAccount() {
	if !bound(e.Ledger) {
		e.Ledger.Account = ""
	}
}

// bound reports whether a ledger has to stay in its account. A machine stays with its cluster.
func bound(ledger *v1alpha1.Ledger) bool {
	inUse := func(en entry) bool { return en.State.MayExist() || en.State == v1alpha1.Borrowed }
	return ledger.Cluster != "" && ledger.Cluster != ledger.Owner || slices.ContainsFunc(ledger.Entries, inUse)
}
