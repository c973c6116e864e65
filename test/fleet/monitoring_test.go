package fleet_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"slipway.dev/slipway/test/lab"
)

const alerts, dashboard = "../../docs/monitoring/alerts.yaml", "../../docs/monitoring/dashboard.json"

func promtool(t *testing.T, args ...string) {
	lab.Need(t, "promtool")
	if output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, output)
	}
}

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	promtool(t, "check", "rules", alerts)
	promtool(t, "test", "rules", "testdata/alerts.yaml")
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	var parsed struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	lab.Check(t, json.Unmarshal(lab.Must(os.ReadFile(dashboard)), &parsed))
	rules := "groups:\n- name: panels\n  rules:\n"
	for i, panel := range parsed.Panels {
		rules += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", i, panel.Targets[0].Expr)
	}
	path := filepath.Join(t.TempDir(), "rules.yaml")
	lab.Check(t, os.WriteFile(path, []byte(rules), 0o600))
	promtool(t, "check", "rules", path)
}

func TestTheControllersServeEachMetricThatIsAskedFor(t *testing.T) {
	f, address := newFolder(t, 2), "127.0.0.1:"+lab.FreePort(t)
	kubeconfig, _ := lab.StartKubernetes(t)
	f.Env = []string{"SLIPWAY_KUBECONFIG=" + kubeconfig}
	lab.Start(t, f.Command("plane", "run", "--metrics-address", address))
	f.Await("get templates")
	f.Run("apply -R -f %s", f.path)
	f.Run("etcd schedule shop-001 --store %s --key-file %s/backups.key --wait=false", t.TempDir(), t.TempDir())
	f.Run("sim fault deny network:delete")
	f.Run("delete cluster shop-000 --yes --wait=false")
	asked := regexp.MustCompile(`slipway_[a-z_]+`).FindAllString(string(lab.Must(os.ReadFile(alerts)))+string(lab.Must(os.ReadFile(dashboard))), -1)
	lab.Eventually(t, func() error {
		answer, err := http.DefaultClient.Do(lab.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)))
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		served := string(lab.Must(io.ReadAll(answer.Body)))
		for _, name := range asked {
			if !strings.Contains(served, "\n"+name+"{") {
				return fmt.Errorf("%s is not served", name)
			}
		}
		return nil
	})
}
