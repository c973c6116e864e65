package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/limits"
)

// volumeNumber has a name and an ID as long as a real one's. Every tenth is retained.
func volumeNumber(i int) v1alpha1.InventoryVolume {
	return v1alpha1.InventoryVolume{Name: fmt.Sprintf("pvc-%036d", i), ID: fmt.Sprintf("%036d", i), Retain: i%10 == 0}
}

func inventoryOf(volumes int) *v1alpha1.Inventory {
	inventory := &v1alpha1.Inventory{}
	for i := range volumes {
		inventory.Volumes = append(inventory.Volumes, volumeNumber(i))
	}
	return inventory
}

func fateOf(findings *Findings, volume v1alpha1.InventoryVolume) v1alpha1.EntryState {
	findings.AddVolume("volume", volume.Name, volume.ID)
	return findings.Entries[len(findings.Entries)-1].State
}

func TestABoundInventoryDecidesAsTheWholeOneDoes(t *testing.T) {
	const volumes = 3 * maxListedVolumes
	for _, bound := range []bool{false, true} {
		inventory := inventoryOf(volumes)
		shared := volumeNumber(1)
		inventory.Volumes = append(inventory.Volumes, v1alpha1.InventoryVolume{Name: "static", ID: shared.ID, Retain: true})
		if bound {
			BoundInventory(inventory)
			BoundInventory(inventory)
		}
		findings := &Findings{Ledger: &v1alpha1.Ledger{Inventory: inventory}}
		for i := range 2 * volumes {
			volume, known := volumeNumber(i), i < volumes
			if deleted := fateOf(findings, volume) == v1alpha1.Created; deleted != (known && !volume.Retain && volume != shared) {
				t.Fatalf("bound %t: volume %d is deleted: %t", bound, i, deleted)
			}
			if findings.Claims(volume.Name, volume.ID) != known || findings.Claims("another", volume.ID) {
				t.Fatalf("bound %t: the claim of volume %d is wrong", bound, i)
			}
		}
	}
}

func TestPastTheLimitVolumesAreKept(t *testing.T) {
	const volumes = 2 * MaxVolumes
	inventory := inventoryOf(volumes)
	BoundInventory(inventory)
	findings, deleted := &Findings{Ledger: &v1alpha1.Ledger{Inventory: inventory}}, 0
	for i := range volumes {
		if volume := volumeNumber(i); fateOf(findings, volume) == v1alpha1.Created {
			if deleted++; volume.Retain {
				t.Fatalf("volume %d is retained, and deleted", i)
			}
		}
	}
	if deleted != MaxVolumes {
		t.Errorf("%d volumes are deleted", deleted)
	}
}

func TestServicesThatKeepTheirAddressAreRecordedFirst(t *testing.T) {
	inventory := &v1alpha1.Inventory{Services: make([]v1alpha1.InventoryService, 2*maxServices)}
	inventory.Services[2*maxServices-1].KeepAddress = true
	if BoundInventory(inventory); len(inventory.Services) != maxServices || !inventory.Services[0].KeepAddress {
		t.Errorf("%d Services are recorded, and the first is %+v", len(inventory.Services), inventory.Services[0])
	}
}

// volumeCloud has nothing but a cluster's volumes, by ID.
type volumeCloud struct {
	mutex    sync.Mutex
	volumes  map[string]v1alpha1.InventoryVolume
	refusal  func(id string) error
	calls    int
	searches int
}

func (c *volumeCloud) Observe(_ context.Context, ref engine.Ref) ([]engine.Found, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.calls++; c.volumes[ref.ID].ID == "" {
		return nil, nil
	}
	return []engine.Found{{ID: ref.ID}}, nil
}

func (c *volumeCloud) Delete(_ context.Context, _ engine.Ref, id string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.calls++
	if err := c.refusal(id); err != nil {
		return err
	}
	delete(c.volumes, id)
	return nil
}

func (c *volumeCloud) search(_ context.Context, _ engine.Ref, ledger *v1alpha1.Ledger) ([]v1alpha1.LedgerEntry, error) {
	c.mutex.Lock()
	volumes := maps.Clone(c.volumes)
	c.searches++
	c.mutex.Unlock()
	findings := Findings{Ledger: ledger}
	for _, volume := range volumes {
		findings.AddVolume("volume", volume.Name, volume.ID)
	}
	return findings.Entries, nil
}

// tearDown deletes a cluster that knows so many volumes, in a cloud that has so many. It returns how many are reported in each state.
func tearDown(t testing.TB, cloud *volumeCloud, known, existing int, options engine.TeardownOptions) map[v1alpha1.EntryState]int {
	cloud.volumes = map[string]v1alpha1.InventoryVolume{}
	for i := range existing {
		cloud.volumes[volumeNumber(i).ID] = volumeNumber(i)
	}
	ledger := &v1alpha1.Ledger{Owner: "shop", Inventory: inventoryOf(known), Entries: []v1alpha1.LedgerEntry{
		{Key: SearchKey, Type: engine.SearchType, State: v1alpha1.Intended},
	}}
	for i := range 2 * maxServices {
		ledger.Inventory.Services = append(ledger.Inventory.Services, v1alpha1.InventoryService{Name: fmt.Sprintf("%060d", i), Address: strings.Repeat("a", 80)})
	}
	BoundInventory(ledger.Inventory)
	store := func(context.Context) error {
		const restOfStatus = 100 << 10
		text, err := json.Marshal(ledger)
		if len(text) > limits.Stored-limits.Object-restOfStatus {
			t.Fatalf("the ledger takes %d KiB, with %d entries", len(text)>>10, len(ledger.Entries))
		}
		return err
	}
	clock := clocktesting.NewFakePassiveClock(time.Now())
	for passes := 0; ; passes++ {
		remover := engine.Engine{Clock: clock, Ledger: ledger, WriteAhead: store, Cloud: engine.Cloud{
			Drivers: map[string]engine.Driver{"volume": cloud}, Search: cloud.search, CallTimeout: time.Hour, Poll: time.Second,
		}}
		result := remover.Teardown(t.Context(), options)
		if err := store(t.Context()); err != nil || passes > 500 {
			t.Fatalf("after %d passes, %d volumes are left: %v", passes, len(cloud.volumes), err)
		}
		if result.Done {
			break
		}
		clock.SetTime(clock.Now().Add(time.Minute))
	}
	reported := map[v1alpha1.EntryState]int{}
	for _, entry := range ledger.Entries {
		if count, err := strconv.Atoi(entry.Outputs["count"]); err == nil {
			reported[entry.State] += count
		} else if entry.State.Stays() {
			reported[entry.State]++
		}
	}
	return reported
}

func allowAll(string) error { return nil }

func TestAClusterWith20000VolumesIsDeleted(t *testing.T) {
	const volumes, unknown = 20_000, 300
	cloud := &volumeCloud{refusal: allowAll}
	reported := tearDown(t, cloud, volumes, volumes+unknown, engine.TeardownOptions{})
	for i := range volumes + unknown {
		volume := volumeNumber(i)
		if _, stays := cloud.volumes[volume.ID]; stays != (volume.Retain || i >= volumes) {
			t.Fatalf("volume %d stays: %t", i, stays)
		}
	}
	if want := map[v1alpha1.EntryState]int{v1alpha1.Kept: len(cloud.volumes)}; !maps.Equal(reported, want) {
		t.Errorf("it reports %v, want %v", reported, want)
	}
	if deleted := volumes * 9 / 10; cloud.calls != 3*deleted || cloud.searches > deleted/200 {
		t.Errorf("%d volumes took %d calls and %d searches", deleted, cloud.calls, cloud.searches)
	}
}

func TestAbandoningManyVolumesEndsAndDeletesTheRest(t *testing.T) {
	for _, class := range []v1alpha1.ProblemClass{v1alpha1.Denied, v1alpha1.InUse} {
		const volumes = 2000
		cloud := &volumeCloud{refusal: func(id string) error {
			if id[len(id)-1]%2 == 0 {
				return nil
			}
			return engine.Errorf(class, "%s", strings.Repeat("a long refusal ", 500))
		}}
		reported := tearDown(t, cloud, volumes, volumes, engine.TeardownOptions{Abandon: true})
		want := map[v1alpha1.EntryState]int{v1alpha1.Kept: volumes / 10, v1alpha1.Abandoned: volumes / 2}
		if !maps.Equal(reported, want) || len(cloud.volumes) != volumes/10+volumes/2 {
			t.Errorf("%s: it reports %v, want %v, and %d volumes are left", class, reported, want, len(cloud.volumes))
		}
	}
}

func TestTheLargestLedgerLeavesRoomForTheLargestSpec(t *testing.T) {
	refusal := func(string) error {
		return engine.Errorf(v1alpha1.Denied, "%s", strings.Repeat("a long refusal ", 500))
	}
	inventory := MaxVolumes + 1000
	if reported := tearDown(t, &volumeCloud{refusal: refusal}, inventory, 1200, engine.TeardownOptions{Abandon: true}); reported[v1alpha1.Abandoned] != 1080 {
		t.Errorf("it reports %v", reported)
	}
}

func BenchmarkDeleteVolumes(b *testing.B) {
	for _, volumes := range []int{5000, 20_000} {
		b.Run(strconv.Itoa(volumes), func(b *testing.B) {
			for b.Loop() {
				tearDown(b, &volumeCloud{refusal: allowAll}, volumes, volumes, engine.TeardownOptions{})
			}
		})
	}
}
