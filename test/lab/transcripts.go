package lab

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"slipway.dev/slipway/internal/plane"
)

// RunTranscripts plays each transcript of a folder on a plane of its own. They find a folder of examples in $EXAMPLES.
func RunTranscripts(t *testing.T, dir, examples string) {
	examples, err := filepath.Abs(examples)
	Check(t, err)
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			own := plane.Plane{Folders: FoldersIn(env.WorkDir + "/.slipway")}
			env.Vars = append(append(env.Vars, own.Environ()...), "HOME="+env.WorkDir, "EXAMPLES="+examples)
			env.Defer(func() { _ = own.Stop(context.Background()) }) // It also ends by itself once its folder is gone.
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "await": await, "save-as-windows": saveAsWindows, "capture": capture},
		Condition: func(condition string) (bool, error) {
			_, err := exec.LookPath(strings.TrimPrefix(condition, "lacking:"))
			if os.Getenv("CI") != "" {
				return false, err
			}
			return err != nil, nil
		},
	})
}

// status CODE COMMAND... runs a command that must exit with that code.
func status(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, failed := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); failed {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// await TEXT COMMAND... runs a command until it prints the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && strings.Contains(ts.ReadFile("stdout"), args[0]) {
			return
		}
	}
	ts.Fatalf("it never printed %q", args[0])
}

// capture NAME PATTERN puts the first match in the last output in a variable.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout"))
	if match == "" {
		ts.Fatalf("nothing matches %s", args[1])
	}
	ts.Setenv(args[0], match)
}

// save-as-windows FILE rewrites a file as PowerShell would: UTF-16, with a BOM and CRLF.
func saveAsWindows(ts *testscript.TestScript, _ bool, args []string) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))
	ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600)))
}
