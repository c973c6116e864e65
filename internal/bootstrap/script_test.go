package bootstrap

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

func testNode(role Role) Node {
	return Node{NodeName: "node", Role: role, Token: "abcdef.0123456789abcdef", Cluster: Cluster{
		Name: "shop", Version: "v1.34.3", Endpoint: v1alpha1.APIEndpoint{Host: "192.0.2.1", Port: 6443},
		Network: v1alpha1.ClusterNetwork{
			Pods: v1alpha1.NetworkRanges{CIDRBlocks: []string{"10.244.0.0/16"}}, Services: v1alpha1.NetworkRanges{CIDRBlocks: []string{"10.96.0.0/12"}},
		},
	}}
}

// runSteps runs some calls after the script's functions.
func runSteps(t *testing.T, calls string) (string, error) {
	if runtime.GOOS != "linux" {
		t.Skip("the script is for Linux")
	}
	bash := exec.CommandContext(t.Context(), "bash", "-s")
	bash.Stdin = strings.NewReader(steps + "\n" + calls)
	output, err := bash.CombinedOutput()
	return string(output), err
}

func TestUsersTextStaysText(t *testing.T) {
	dir := t.TempDir()
	for i, text := range []string{"'; touch " + dir + "/ran; '", "$(touch " + dir + "/ran) `touch " + dir + "/ran`", "-n\\n%s\r\nEOF\n\n", "nul\x00byte", ""} {
		node, path := testNode(JoinWorker), filepath.Join(dir, fmt.Sprintf("it's $HOME %d", i))
		node.Settings.Bootstrap.Files = []v1alpha1.File{{Path: path, Content: text}}
		script, err := Script(node)
		if err != nil {
			t.Fatal(err)
		}
		// Only the user's file is written here: it is the last before load_proxy.
		calls := string(script[len(steps):])
		before, _, _ := strings.Cut(calls, Quote(path))
		start := strings.LastIndex(before, "\n")
		if output, err := runSteps(t, calls[start:strings.LastIndex(calls, "\nload_proxy")]); err != nil {
			t.Fatal(err, output)
		}
		if written, err := os.ReadFile(path); err != nil || string(written) != text {
			t.Errorf("%q was written as %q: %v", text, written, err)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("a file's text was run")
	}
}

func TestScriptHoldsNoKey(t *testing.T) {
	ca, err := ClusterCA.Generate(time.Now())
	if err != nil {
		t.Fatal(err)
	}
	for _, role := range []Role{Init, Restore, JoinControlPlane, JoinWorker} {
		node := testNode(role)
		node.CACert = ca.Cert
		script, err := Script(node)
		if err != nil || strings.Contains(string(script), "PRIVATE KEY") || strings.Contains(string(script), "certificateKey") {
			t.Errorf("the script of %s holds a key, or failed: %v", role, err)
		}
		if output, err := runSteps(t, "bash -n <<'END-OF-SCRIPT'\n"+string(script)+"END-OF-SCRIPT\n"); err != nil {
			t.Errorf("the script of %s does not parse: %s", role, output)
		}
	}
}

func TestDownloadsAreChecked(t *testing.T) {
	for _, program := range []string{"curl", "dpkg"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skipf("%s is not on the PATH", program)
		}
	}
	const binary = "#!/bin/sh\necho v1.34.3\n"
	for served, good := range map[string]bool{binary: true, binary + "# altered\n": false} {
		mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".sha256") {
				fmt.Fprintf(w, "%x", sha256.Sum256([]byte(binary)))
			} else {
				fmt.Fprint(w, served)
			}
		}))
		dir := t.TempDir()
		output, err := runSteps(t, fmt.Sprintf("no_proxy='*' install_kubernetes v1.34.3 %s %s </dev/null", mirror.URL, dir))
		mirror.Close()
		if _, missing := os.Stat(dir + "/kubelet"); good != (err == nil) || good != (missing == nil) {
			t.Errorf("for a download that is good: %t, the script gave %v and %v:\n%s", good, err, missing, output)
		}
	}
}

func TestRestoreFindsAToolInEveryEtcdImage(t *testing.T) {
	const images = `ctr() { :; }
in_container() { [[ "$1 $2" =~ (3.6.5-0\ etcdutl|etcdctl)$ ]] && echo "$*"; }
`
	for tag, wanted := range map[string]string{"3.5.21-0": "etcd:3.5.21-0 etcdctl", "3.6.4-0": "etcd:3.6.5-0 etcdutl", "3.6.5-0": "etcd:3.6.5-0 etcdutl"} {
		if output, err := runSteps(t, restoreSteps+images+"etcd_tool etcd:"+tag+" snapshot restore"); err != nil || !strings.HasSuffix(output, wanted+" snapshot restore\n") {
			t.Errorf("with %s, it ran %q: %v", tag, output, err)
		}
	}
}

func TestFailureShowsTheEndOfTheLogWithNoToken(t *testing.T) {
	log := strings.Repeat("noise\n", 100) + "token abcdef.0123456789abcdef was refused\n" + FailureMarker + " with status 1\n"
	tail, failed := Failure(log)
	if !failed || strings.Count(tail, "\n") != tailLines-1 || !strings.Contains(tail, "abcdef.[redacted] was refused") {
		t.Errorf("failed is %t, with:\n%s", failed, tail)
	}
	if _, failed := Failure(log + marker + "write files\n"); failed || !Running(log+marker+"write files\n") {
		t.Error("a script that was started again counts as failed")
	}
}
