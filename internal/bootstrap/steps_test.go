package bootstrap

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAStalledDownloadIsTriedAgain(t *testing.T) {
	var asked atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) == 1 {
			<-r.Context().Done()
		}
		fmt.Fprint(w, r.URL.Path)
	}))
	defer mirror.Close()
	output, err := runSteps(t, "sleep() { :; }; use_sources "+mirror.URL+" '' ''; no_proxy='*' stall_seconds=1 download https://site.test/file /dev/fd/3 3>&1 </dev/null | cat")
	if err != nil || !strings.HasSuffix(output, "/site.test/file") {
		t.Errorf("it printed %q: %v", output, err)
	}
}

func TestOnlyASupportedContainerdIsKept(t *testing.T) {
	for reported, kept := range map[string]bool{"1.6.20~ds1": false, "v1.7.27": false, "2.1.4": false, "v2.2.0": true, "2.10.1": true} {
		if _, err := runSteps(t, "containerd() { echo containerd module "+reported+" commit; }; has_containerd 2.2"); (err == nil) != kept {
			t.Errorf("%s is kept: %t", reported, err == nil)
		}
	}
}

func TestInitGoesOnOnlyIfItsOwnAPIAnswers(t *testing.T) {
	const slowBalancer = `touch "${state}/kubeadm.yaml"; kubeadm() { echo "ran $*"; [[ $* == *ignore-preflight* ]]; }; init_cluster`
	for curl, tries := range map[string]int{"true": 2, "false": 1} {
		output, err := runSteps(t, "state="+t.TempDir()+"; curl() { "+curl+"; }; "+slowBalancer)
		if strings.Count(output, "ran init") != tries || (err == nil) != (tries == 2) || strings.Contains(output, "reset") {
			t.Errorf("it ends with %v, after:\n%s", err, output)
		}
	}
}

func TestEachHostChoosesItsOwnResolver(t *testing.T) {
	for resolved, file := range map[string]string{"true": "/run/systemd/resolve/resolv.conf", "false": "/etc/resolv.conf"} {
		output, err := runSteps(t, "state="+t.TempDir()+"; systemctl() { "+resolved+`; }; choose_resolver; cat "${state}"/patches/kubelet*`)
		if err != nil || output != `{"resolvConf": "`+file+`"}` {
			t.Errorf("the patch is %q: %v", output, err)
		}
	}
}

func TestAFailedJoinEndsInItsComponentsLastLinesAndTheMarker(t *testing.T) {
	output, _ := runSteps(t, "state="+t.TempDir()+"; compgen() { :; }; grep() { false; }; component_log() { echo no such file; }; begin; say 'kubeadm join'; false")
	if tail, failed := Failure(output); !failed || !strings.Contains(tail, "etcd: no such file") {
		t.Errorf("it printed:\n%s", output)
	}
}
