// Package cli_test runs the transcripts in testdata, which double as examples, the
// README and the examples themselves, and the tools that users put around the command.
package cli_test

import (
	"testing"
	"time"

	"slipway.dev/slipway/test/lab"
)

// patience only keeps a broken test from hanging.
const patience = 4 * time.Minute

func TestMain(m *testing.M) { lab.Main(m) }

func TestTranscripts(t *testing.T) {
	t.Parallel()
	lab.RunTranscripts(t, "testdata", "../../examples")
}
