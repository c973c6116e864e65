package versions

import (
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestEveryRowIsWholeAndLeadsToTheNext(t *testing.T) {
	for i, row := range All() {
		if row.Minor != All()[0].Minor+i || row.Patch.Minor() != row.Minor || len(row.Tags) != len(All()[0].Tags) || !SupportedContainerd(row.Runtime.Containerd) {
			t.Errorf("row %d is %+v", i, row)
		}
		if obstacle := CheckEtcd(All()[max(i-1, 0)].Etcd, row.Patch, ""); obstacle != nil {
			t.Errorf("an upgrade to %s would wait: %+v", row.Patch, obstacle)
		}
	}
}

func TestWarningsGoByTheDate(t *testing.T) {
	for _, c := range []struct {
		release            v1alpha1.Version
		provider, on, says string
	}{
		{"v1.34.3", "any", "2026-10-27", ""},
		{"v1.34.3", "any", "2026-10-28", "no security fixes since 2026-10-27"},
		{"v1.34.3", "eks", "2026-10-28", ""},
		{"v1.34.3", "eks", "2026-12-03", "six times"},
		{"v1.99.0", "any", "2026-01-01", "does not know Kubernetes 1.99"},
	} {
		now, _ := time.Parse(time.DateOnly, c.on)
		if warning := Warning(c.release, c.provider, now); !strings.Contains(warning, c.says) || (warning == "") != (c.says == "") {
			t.Errorf("%v gives %q", c, warning)
		}
	}
}
