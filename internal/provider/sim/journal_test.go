package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, cloud *Cloud, name string, uses ...string) string {
	t.Helper()
	added, err := cloud.Add(Resource{Type: Network, Name: name, Uses: uses})
	check(t, err)
	return added.ID
}

func wantNames(t *testing.T, cloud *Cloud, want ...string) {
	t.Helper()
	resources, err := cloud.List()
	check(t, err)
	var got []string
	for _, resource := range resources {
		got = append(got, resource.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the resources %q, want %q", got, want)
	}
}

func TestCloudsOfOneFolderSeeEachOthersChanges(t *testing.T) {
	dir := t.TempDir()
	one, other := Open(dir), Open(dir)
	network := add(t, one, "network")
	subnet := add(t, other, "subnet", network)
	wantNames(t, one, "network", "subnet")
	if err := one.Remove(network); err == nil {
		t.Error("a network that is in use was removed")
	}
	check(t, one.Remove(subnet))
	wantNames(t, other, "network")

	fault := Fault{Kind: Deny, Type: Volume}
	check(t, other.Configure(func(settings *Settings) { settings.Faults = []Fault{fault} }))
	settings, err := Open(dir).Settings()
	check(t, err)
	if !slices.Equal(settings.Faults, []Fault{fault}) {
		t.Errorf("got the faults %v, want %v", settings.Faults, fault)
	}
}

func TestLookingAtAMissingCloudLeavesNoFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "sim")
	cloud := Open(dir)
	wantNames(t, cloud)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a look made the folder: %v", err)
	}
	add(t, cloud, "first")
	wantNames(t, Open(dir), "first")

	check(t, os.RemoveAll(dir))
	wantNames(t, cloud)
	add(t, cloud, "second")
	wantNames(t, Open(dir), "second")
}

func TestAKillAtAnyByteLosesOnlyTheLastTransaction(t *testing.T) {
	cloud := Open(t.TempDir())
	add(t, cloud, "stored")
	intact := int(cloud.journal.offset)
	add(t, cloud, "cut short")
	whole, err := os.ReadFile(cloud.journal.path())
	check(t, err)
	for size := intact; size < len(whole); size++ {
		check(t, os.WriteFile(cloud.journal.path(), whole[:size], 0o600))
		add(t, Open(cloud.journal.dir), "next")
		wantNames(t, Open(cloud.journal.dir), "stored", "next")
	}
}

func TestDamagedJournalIsNamedAndLeftAsItIs(t *testing.T) {
	cloud := Open(t.TempDir())
	const damage = "not JSON\n"
	check(t, os.WriteFile(cloud.journal.path(), []byte(damage), 0o600))
	if _, err := cloud.Add(Resource{Type: Network}); err == nil || !strings.Contains(err.Error(), cloud.journal.path()) {
		t.Errorf("got the error %v, want one that names the file", err)
	}
	if content, err := os.ReadFile(cloud.journal.path()); err != nil || string(content) != damage {
		t.Errorf("the file now holds %q (%v)", content, err)
	}
}

func TestJournalStaysSmallAndOthersFollowItsCompaction(t *testing.T) {
	dir := t.TempDir()
	writer, reader := Open(dir), Open(dir)
	ids := []string{add(t, writer, "kept")}
	wantNames(t, reader, "kept")
	const bulk = 100 << 10
	for range 4 * compactAfter / bulk {
		ids = append(ids, add(t, writer, strings.Repeat("x", bulk)))
		check(t, writer.Remove(ids[len(ids)-1]))
	}
	info, err := os.Stat(writer.journal.path())
	check(t, err)
	if info.Size() > 2*compactAfter {
		t.Errorf("the journal of one small resource has %d bytes", info.Size())
	}
	if id := add(t, reader, "last"); slices.Contains(ids, id) {
		t.Errorf("the ID %s was given out twice", id)
	}
	wantNames(t, writer, "kept", "last")
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers, each = 4, 25
	dir := filepath.Join(t.TempDir(), "sim")
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			cloud := Open(dir)
			for i := range each {
				if _, err := cloud.Add(Resource{Type: Volume, Name: fmt.Sprint(writer, "-", i)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	resources, err := Open(dir).List()
	check(t, err)
	if len(resources) != writers*each {
		t.Errorf("got %d resources, want %d", len(resources), writers*each)
	}
}
