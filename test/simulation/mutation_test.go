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
	name                    string
	breaks                  Guarantee
	file, original, mutated string
}

const (
	intend = "\t\tif err := e.intend(ctx, toCreate); err != nil {\n\t\t\treturn Result{}, err\n\t\t}\n"
	create = "\t\te.inParallel(toCreate, func(en *entry) { e.create(ctx, declared[en.Key], en, view) })\n"
	// writeBehind notes the intent in memory only, and stores it once the calls are through.
	writeBehind = "write := e.WriteAhead\n e.WriteAhead = func(context.Context) error { return nil }\n" + intend + create +
		"e.WriteAhead = write\n if err := write(ctx); err != nil { return Result{}, err }\n"
)

// The first mutation always runs. With the others, which run under -full, each guarantee has one.
var mutations = []mutation{
	{"the ledger is written after the call", CrashOnly,
		"internal/engine/ensure.go", intend + create, writeBehind},
	{"a finalizer is dropped before the resources are gone", LeaksNothing,
		"internal/controller/lifecycle/resources.go", "if result.Done {\n\t\treturn nil", "if result.Done || options.Only == nil {\n\t\treturn nil"},

	{"a delete waits for a resource that was never made", Finishes,
		"internal/engine/teardown.go", "case en.State != v1alpha1.Deleting && !e.settledBy(en, observed):", `case en.ID == "" || observed.IsZero():`},
	{"a call in doubt is not waited for", LeaksNothing,
		"internal/engine/teardown.go", "case en.State != v1alpha1.Deleting && !e.settledBy(en, observed):", "case observed.IsZero():"},
	{"a volume is deleted whatever its policy", OnlyItsOwn,
		"internal/provider/volumes.go", "case !known:", "case !known && retained:"},
	{"a search misses a cluster's volumes", LeaksNothing,
		"internal/provider/sim/inside.go", "findings.AddVolume(Volume, volume.Name, volume.ID)", "_ = volume"},
	{"a Secret is deleted whoever made it", OnlyItsOwn,
		"internal/controller/secrets/secrets.go", "if !MadeFor(secret, owner) {", "if false {"},
	{"a refusal is not recorded", NeedsNoMore,
		"internal/engine/ensure.go", "if IsRefusal(err) {", "if false {"},
	{"a teardown stops at its first problem", KeepsGoing,
		"internal/engine/teardown.go", "queue = queue[1:]\n", "if failed := e.Ledger.Entry(queue[0].Key).Problem != nil; failed { return false }\n queue = queue[1:]\n"},
	{"the control plane does not wait for the workers", InOrder,
		"internal/controller/machine/teardown.go", "if adopt.WorkersMayRemain(", "if true { return nil }\n if adopt.WorkersMayRemain("},
	{"a host is deleted with its etcd member", NeverStrands,
		"internal/controller/machine/etcd.go", "if member == nil {", "if member == nil || member.Healthy {"},
	{"an ID is not checked for uniqueness", OneOwner,
		"internal/controller/lifecycle/identity.go", "\treturn taken, nil\n", "\treturn false, nil\n"},
	{"the holder's mark is not heeded", OneOwner,
		"internal/controller/lifecycle/mark.go", `return mark.Holder.Plane != "" && mark.Holder.Plane != e.markName()`, "return false"},
	{"a removed pool does not wait for its replacement", NoSurprise,
		"internal/controller/cluster/retire.go", "if !listedPoolsReady(cluster, deployments) {", "if false {"},
	{"a rollout changes all of a wave at once", NoSurprise,
		"internal/controller/rollout/run.go", "turn.Wave == wave && len(updating)+i < int(r.waves.MaxAtOnce)", "i >= 0"},
	{"a receipt lacks the machines", AccountsForIt,
		"internal/controller/lifecycle/history.go", "return whole || entry.State.Stays()", "return whole && s.hasOwnHistory() || entry.State.Stays()"},
	{"a wait forgets when it began", Explains,
		"internal/controller/lifecycle/status.go", "progress.Waiting.Since = last.Since", ""},
}

// TestSimulationCatchesPlantedFaults builds this package again, over a mutated
// copy of the real source, and expects the simulation to fail.
func TestSimulationCatchesPlantedFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("each mutation takes a build")
	}
	shrunk := regexp.MustCompile(`Shrunk from \d+ steps to [1-3],`)
	for i, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			mutant := m.apply(t)
			if i >= 1 && !*full {
				t.Skip("it runs under -full")
			}
			output := simulateWith(t, mutant, "Schedules")
			if !strings.Contains(output, strconv.Quote(string(m.breaks))+" is broken") || !shrunk.MatchString(output) {
				t.Errorf("no schedule of three steps or fewer shows that %q is broken:\n%s", m.breaks, output)
			}
			if i < 2 {
				mentions(t, "the test of crash points", simulateWith(t, mutant, "CrashPoint"), string(m.breaks))
			}
		})
	}
}

// apply writes the mutated copy, and returns the overlay that puts it in the original's place.
func (m mutation) apply(t *testing.T) string {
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
	return overlay
}

// simulateWith returns what some tests print as they fail under an overlay.
func simulateWith(t *testing.T, overlay, tests string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-run", tests, ".").CombinedOutput()
	if err == nil {
		t.Fatalf("the simulation passed with the fault in place:\n%s", output)
	}
	return string(output)
}
