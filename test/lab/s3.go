package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3 is a SeaweedFS server with the bucket backups.
type S3 struct {
	Endpoint string
	Stop     func()
}

// The keys of an S3. One may do everything, and the other only read.
const (
	S3Writer = "writer"
	S3Reader = "reader"
	S3Secret = "planted-s3-secret-4711" //nolint:gosec // Only the lab takes it.
)

// StartS3 runs one until the test ends.
func StartS3(t testing.TB) *S3 {
	Need(t, "weed")
	dir, port := t.TempDir(), FreePort(t)
	const identity = `{"name": %[1]q, "credentials": [{"accessKey": %[1]q, "secretKey": %q}], "actions": [%s]}`
	Check(t, os.WriteFile(dir+"/s3.json", fmt.Appendf(nil, `{"identities": [%s, %s]}`,
		fmt.Sprintf(identity, S3Writer, S3Secret, `"Admin", "Read", "List", "Write"`), fmt.Sprintf(identity, S3Reader, S3Secret, `"Read", "List"`)), 0o600))
	args := []string{
		"mini", "-dir", dir, "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1", "-s3.config", dir + "/s3.json", "-s3.port", port, "-s3.port.iceberg", "0",
		"-admin.ui=false", "-webdav=false", "-master.telemetry=false",
	}
	ports := []string{port}
	for _, name := range strings.Fields("s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc admin.port admin.port.grpc") {
		ports = append(ports, FreePort(t))
		args = append(args, "-"+name, ports[len(ports)-1])
	}
	t.Cleanup(func() { // It makes these whatever its folder is.
		for _, port := range ports {
			for _, socket := range Must(filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock")) {
				Check(t, os.Remove(socket))
			}
		}
	})
	client := Must(minio.New("127.0.0.1:"+port, &minio.Options{Creds: credentials.NewStaticV4(S3Writer, S3Secret, ""), MaxRetries: 1}))
	stop := Start(t, exec.CommandContext(context.Background(), "weed", args...))
	s := &S3{Endpoint: "http://127.0.0.1:" + port, Stop: func() { stop(os.Kill) }}
	Eventually(t, func() error {
		_ = client.MakeBucket(t.Context(), "backups", minio.MakeBucketOptions{}) // An earlier try may have.
		_, err := client.PutObject(t.Context(), "backups", "probe", strings.NewReader(strings.Repeat("x", 1<<16)), 1<<16, minio.PutObjectOptions{})
		return err
	})
	return s
}

// Env returns the variables of a user who has one of its keys.
func (*S3) Env(key string) []string {
	return []string{"AWS_ACCESS_KEY_ID=" + key, "AWS_SECRET_ACCESS_KEY=" + S3Secret, "AWS_SESSION_TOKEN="}
}

// Flags returns those that name it as a store.
func (s *S3) Flags(keyFile string) string {
	return "--store s3://backups/clusters --endpoint " + s.Endpoint + " --key-file " + keyFile
}
