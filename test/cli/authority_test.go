package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/test/lab"
)

func TestAnExpiredAuthorityIsRefusedInTheFileAndOnThePlane(t *testing.T) {
	t.Parallel()
	user := lab.NewUser(t)
	secret := func(yearsAgo int) string {
		pair := lab.Must(bootstrap.NewAuthority("own", time.Now().AddDate(-yearsAgo, 0, 0)))
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: shop-ca}, stringData: {tls.crt: %q, tls.key: %q}}\n", pair.Cert, pair.Key)
	}
	const cluster = "---\n{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: shop}, spec: {version: v1.34.3, provider: {sim: {}}}}\n"
	refused := func(manifest string) {
		t.Helper()
		command := user.Command("apply", "--dry-run", "-f", "-")
		command.Stdin = strings.NewReader(manifest)
		_, err := lab.Output(command)
		lab.AssertContains(t, fmt.Sprint(err), "exit status 2", "Secret shop-ca", "its certificate expired at")
	}
	refused(secret(11) + cluster)
	user.Apply(secret(11))
	refused(cluster)
	user.Apply(secret(0) + cluster)
	// A cluster that runs already is only warned of.
	user.Apply(secret(11)+cluster, "--dry-run")
}
