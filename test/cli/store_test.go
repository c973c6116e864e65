package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"slipway.dev/slipway/test/lab"
)

func TestAnS3StoreThatIsDeniedOrDownShowsAndHoldsNoDelete(t *testing.T) {
	user, s3, key := lab.NewUser(t), lab.StartS3(t), filepath.Join(t.TempDir(), "backups.key")
	user.Run("create cluster shop --provider sim --workers 0")
	user.Env = s3.Env("stranger")
	_, err := user.Try("etcd schedule shop %s", s3.Flags(key))
	lab.AssertContains(t, fmt.Sprint(err), "cannot be used, so nothing was changed")

	user.Env = s3.Env(lab.S3Reader)
	user.Run("etcd schedule shop %s --wait=false", s3.Flags(key))
	user.Await("why cluster shop", "It waits for nothing", "Its backup fails", "Access Denied")
	user.Env = s3.Env(lab.S3Writer)
	user.Run("etcd schedule shop %s --timeout 3m", s3.Flags(key))
	user.Run("etcd restore shop --from-store latest --yes --timeout 3m")

	s3.Stop()
	user.Run("etcd snapshot shop --wait=false")
	user.Await("status", "backup fails, backed up")
	user.Run("delete cluster shop --yes --timeout 1m")
	lab.AssertContains(t, user.Run("receipt shop"), s3.Endpoint+"/backups/clusters/default/shop/")
	if log := lab.Must(os.ReadFile(user.Plane().LogPath())); bytes.Contains(log, []byte(lab.S3Secret)) {
		t.Error("the plane's log has the store's secret key")
	}
}
