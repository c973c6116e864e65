package workload

import (
	"strings"
	"testing"

	"github.com/coredns/corefile-migration/migration"

	"slipway.dev/slipway/internal/versions"
)

func TestACorefileIsRewrittenOnlyIfItHasToBe(t *testing.T) {
	const commented = ".:53 {\n    # ours\n    forward . /etc/resolv.conf {\n        max_concurrent 1000\n    }\n}\n"
	for _, row := range versions.All()[1:] {
		from := versions.Of(versions.All()[0].Patch).CoreDNS
		if err := migration.ValidUpMigration(from[1:], row.CoreDNS[1:]); err != nil {
			t.Errorf("CoreDNS's library does not know the release of %s: %v", row.Patch, err)
		}
		if kept, err := migrateCorefile(commented, from, row.CoreDNS); err != nil || kept != commented {
			t.Errorf("for %s it became %q: %v", row.CoreDNS, kept, err)
		}
	}
	const outdated = ".:53 {\n    kubernetes cluster.local {\n        upstream\n    }\n}\n"
	if migrated, err := migrateCorefile(outdated, "v1.6.7", "v1.11.3"); err != nil || strings.Contains(migrated, "upstream") || !strings.Contains(migrated, "cluster.local") {
		t.Errorf("an option that was removed gives %q: %v", migrated, err)
	}
}
