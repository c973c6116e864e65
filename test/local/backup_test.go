//go:build linux

package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"slipway.dev/slipway/test/lab"
)

// peakMemory returns the most that the plane has held since the last call, in MB.
func peakMemory(t testing.TB, user *lab.User) float64 {
	proc := fmt.Sprint("/proc/", lab.Must(user.Plane().Status()).PID)
	kilobytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(lab.Must(os.ReadFile(proc + "/status")))[1]
	lab.Check(t, os.WriteFile(proc+"/clear_refs", []byte("5"), 0o600))
	return lab.Must(strconv.ParseFloat(string(kilobytes), 64)) * 1024 / 1e6
}

// loseAndRestore fills a cluster, destroys its control plane, and brings that back from a scheduled snapshot. It returns the plane's peak memory in all that.
func loseAndRestore(t testing.TB, user *lab.User, storeFlags string, megabytes int) float64 {
	user.Run("create cluster shop --version %s --timeout 5m", newVersion)
	shop := connect(t, user, "shop")
	check := lab.Fill(t, shop, megabytes)
	peakMemory(t, user)
	user.Run("etcd schedule shop %s --timeout 5m", storeFlags)
	shop.kubectl("create configmap later")

	killHost(t, user.Machines(controlPlanes)[0])
	user.Await("why cluster shop", "etcd has lost its quorum", "slipway etcd restore shop --from-store latest")
	user.Run("etcd restore shop --from-store latest --timeout 8m")
	peak := peakMemory(t, user)
	check()
	shop.await("get configmaps -o name", "configmap/kube-root-ca.crt")
	shop.await(nodeReadiness, "True True")
	t.Log(user.Run("etcd list shop"))
	return peak
}

func withStore(t testing.TB) (_ *lab.User, storeFlags string) {
	user, s3 := newUser(t), lab.StartS3(t)
	user.Env = s3.Env(lab.S3Writer)
	return user, s3.Flags(filepath.Join(t.TempDir(), "backups.key"))
}

func TestAClusterAndThenItsPlaneComeBackFromTheStore(t *testing.T) {
	lab.Sample(t, 4)
	user, storeFlags := withStore(t)
	megabytes := map[bool]int{false: 10, true: 200}[*lab.Full]
	t.Logf("with %d MB, the plane's memory peaked at %.0f MB", megabytes, loseAndRestore(t, user, storeFlags, megabytes))

	// The backup in the store is from before that control-plane machine was made.
	user.Run("plane stop")
	lab.Check(t, os.RemoveAll(user.State))
	user.Run("restore %s", storeFlags)
	user.Run("resume cluster shop --yes --timeout 5m")
	user.Run("delete cluster shop --yes --timeout 3m")
	lab.AssertContains(t, user.Run("receipt shop --verify"), "kept", "etcd-snapshot", "nothing is left that should not be")
}

func BenchmarkPlaneMemoryInASnapshotAndARestore(b *testing.B) {
	for _, megabytes := range []int{10, 200} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			user, storeFlags := withStore(b)
			b.ReportMetric(loseAndRestore(b, user, storeFlags, megabytes), "peak-MB")
			user.Run("delete cluster shop --yes --timeout 3m")
		})
	}
}
