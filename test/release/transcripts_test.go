//go:build linux

package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway.dev/slipway/test/lab"
)

func TestTheReleasesTranscriptsStillPass(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lab.Check(t, os.CopyFS(dir, os.DirFS(inRelease(t, "test/cli/testdata"))))
	for _, c := range corrections {
		path := filepath.Join(dir, c.transcript)
		text, err := os.ReadFile(path)
		lab.Check(t, err)
		if count := strings.Count(string(text), c.was); count != 1 || c.reason == "" {
			t.Fatalf("a correction needs a reason, and a passage that is there once. %s has this %d times:\n%s", c.transcript, count, c.was)
		}
		t.Logf("%s is corrected: %s", c.transcript, c.reason)
		lab.Check(t, os.WriteFile(path, []byte(strings.Replace(string(text), c.was, c.now, 1)), 0o600))
	}
	lab.RunTranscripts(t, dir, inRelease(t, "examples"))
}
