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
			e.account.err = Errorf(v1alpha1.CredentialsInvalid, "the credentials are for %s, but the resources are in %s", account, e.Ledger.Account).
				WithFix("use credentials for %s.", e.Ledger.Account)
		}
	})
	return e.account.err
}

// releaseAccount lets the user correct the credentials while nothing has been made. A machine stays with its cluster.
func (e *Engine) releaseAccount() {
	ledger := e.Ledger
	inUse := func(en entry) bool { return en.State.MayExist() || en.State == v1alpha1.Borrowed }
	if (ledger.Cluster == "" || ledger.Cluster == ledger.Owner) && !slices.ContainsFunc(ledger.Entries, inUse) {
		ledger.Account = ""
	}
}
