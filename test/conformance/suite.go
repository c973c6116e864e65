package conformance

import (
	"math/rand/v2"
	"slices"
	"testing"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// Options say how much of the suite runs.
type Options struct {
	// Sample limits the cases to this many, chosen by Seed. Zero runs them all.
	Sample int
	Seed   uint64
	// Permitted, if set, has every action that the provider tells its users to grant.
	Permitted []string
}

// life is what a cluster's life takes when nothing goes wrong.
type life struct {
	buildReads, buildWrites, teardownReads, teardownWrites []string
	// steps counts the writes of an adoption and its undo, whichever has more.
	steps int
	// types has one key for each type of resource, and census how many of each the cloud lists.
	types  map[string]string
	census map[string]int
}

// Run holds a provider to the guarantees. Cases run side by side if there are several beds, which must not see each other's resources.
func Run(t *testing.T, options Options, beds ...Bed) {
	free := make(chan Bed, len(beds))
	for _, bed := range beds {
		addStrangers(t, bed)
		free <- bed
	}
	var usual life
	if !t.Run("nothing goes wrong", func(t *testing.T) { usual = learn(t, beds[0], options.Permitted) }) {
		return
	}
	all := usual.cases()
	if beds[0].Foreign != nil {
		all = usual.adoptionCases()
	}
	if options.Sample > 0 && options.Sample < len(all) {
		t.Logf("%d of %d cases run, by seed %d", options.Sample, len(all), options.Seed)
		rand.New(rand.NewPCG(options.Seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		all = all[:options.Sample]
	}
	for _, c := range all {
		t.Run(c.name, func(t *testing.T) {
			if len(beds) > 1 {
				t.Parallel()
			}
			bed := <-free
			defer func() { free <- bed }()
			before, p := bed.List(t), NewPlane(t, bed)
			defer func() { // Whatever failed, the next case gets a clean cloud.
				if bed.Tap.Set(); bed.Foreign != nil && p.Cluster() == nil && !slices.Equal(before, bed.List(t)) {
					lab.Check(t, p.Adopt(0))
				}
				p.Delete().Finish()
				bed.AssertListing(t, before)
			}()
			c.run(p, before)
		})
	}
}

// addStrangers gives the cloud another plane's cluster of the same name, and resources that have only its names, until the suite ends.
func addStrangers(t *testing.T, bed Bed) {
	other := NewPlane(t, bed)
	t.Cleanup(func() {
		other.start()
		other.Delete().Finish()
	})
	if bed.Foreign != nil { // It stays the other tool's until the end.
		t.Cleanup(func() { lab.Check(t, other.Adopt(0)) })
	} else if other.Build(); bed.Imitate != nil {
		bed.Imitate(t, &other.Cluster().Status.Ledger)
	}
}

func learn(t *testing.T, bed Bed, permitted []string) life {
	reads, writes := func(call wire.Call) bool { return !call.Writes }, func(call wire.Call) bool { return call.Writes }
	before, p := bed.List(t), NewPlane(t, bed)
	defer func() { p.Delete().Finish() }()
	steps := p.tryAdoption()
	p.Build()
	usual := life{steps: steps, buildReads: p.Actions(reads), buildWrites: p.Actions(writes), census: census(before, bed.List(t)), types: map[string]string{}}
	for _, ledger := range p.Ledgers() {
		for _, entry := range ledger.Entries {
			if entry.State.MayExist() && entry.Type != engine.SearchType {
				usual.types[entry.Type] = entry.Key
			}
		}
	}
	if len(usual.census) == 0 || usual.buildWrites == nil {
		t.Fatal("the listing or the tap does not see the cluster")
	}

	p.Delete().Finish()
	usual.teardownReads, usual.teardownWrites = p.Actions(reads), p.Actions(writes)
	p.assertInOrder()
	bed.AssertListing(t, before)
	for _, action := range slices.Concat(usual.buildReads, usual.buildWrites, usual.teardownReads, usual.teardownWrites) {
		if permitted != nil && !slices.Contains(permitted, action) {
			t.Errorf("%s is called, and users are not told to grant it", action)
		}
	}
	return usual
}
