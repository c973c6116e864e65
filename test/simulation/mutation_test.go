package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// mutation is a fault that is planted in a copy of one source file.
type mutation struct {
	file, original, mutated string
}

// TestSimulationCatchesPlantedFaults builds this package again, over a mutated
// copy of the real source, and expects the simulation to fail.
func TestSimulationCatchesPlantedFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("each mutation takes a build")
	}
	const (
		intend = "\t\tif err := e.intend(ctx, toCreate); err != nil {\n\t\t\treturn Result{}, err\n\t\t}\n"
		create = "\t\te.inParallel(toCreate, func(en *entry) { e.create(ctx, declared[en.Key], en, view) })\n"
		// The intent is only noted in memory, and stored once the calls are through.
		writeBehind = "write := e.WriteAhead\n e.WriteAhead = func(context.Context) error { return nil }\n" + intend + create +
			"e.WriteAhead = write\n if err := write(ctx); err != nil { return Result{}, err }\n"
	)
	tests := map[string]struct {
		mutation
		breaks Guarantee
	}{
		"the ledger is written after the call": {
			mutation{"internal/engine/ensure.go", intend + create, writeBehind},
			CrashOnly,
		},
		"a finalizer is dropped before the resources are gone": {
			mutation{"internal/controller/lifecycle/resources.go", "if result.Done {\n\t\treturn nil", "if result.Done || only == nil {\n\t\treturn nil"},
			LeaksNothing,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			output := test.simulate(t)
			if !strings.Contains(output, strconv.Quote(string(test.breaks))+" is broken") {
				t.Errorf("no check found %q broken:\n%s", test.breaks, output)
			}
			for _, suite := range []string{"TestGuaranteesHoldUnderRandomSchedules", "TestGuaranteesHoldAtEveryCrashPoint"} {
				if !strings.Contains(output, "--- FAIL: "+suite+" ") {
					t.Errorf("%s did not notice:\n%s", suite, output)
				}
			}
			if !regexp.MustCompile(`Shrunk from \d+ steps to [1-3],`).MatchString(output) {
				t.Errorf("no failure was shrunk to three steps or fewer:\n%s", output)
			}
		})
	}
}

// simulate returns what the simulation prints with the mutation in place.
func (m mutation) simulate(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", m.file))
	check(t, err)
	source, err := os.ReadFile(path)
	check(t, err)
	if count := strings.Count(string(source), m.original); count != 1 {
		t.Fatalf("%s has the code to mutate %d times; bring the mutation up to date:\n%s", m.file, count, m.original)
	}
	dir := t.TempDir()
	mutant, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: mutant}})
	check(t, err)
	check(t, os.WriteFile(mutant, []byte(strings.Replace(string(source), m.original, m.mutated, 1)), 0o600))
	check(t, os.WriteFile(overlay, replacements, 0o600))

	output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-run", "^TestGuaranteesHold", ".").CombinedOutput()
	if err == nil {
		t.Fatalf("the simulation passed with the fault in place:\n%s", output)
	}
	return string(output)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
