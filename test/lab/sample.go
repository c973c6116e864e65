package lab

import (
	"flag"
	"hash/crc32"
	"testing"

	"slipway.dev/slipway/test/seed"
)

// The flags that all suites with a lab share.
var (
	Full = flag.Bool("full", false, "run every slow test, and each in its longest form")
	Seed = seed.Flag("chooses the sample of slow tests and of their cases")
)

// Sample skips a slow test for all but one in so many seeds, so any run of that
// many seeds in a row takes every test. With -full, or a choice by -run, it skips none.
func Sample(t *testing.T, oneIn uint64) {
	t.Helper()
	wait := (oneIn - (uint64(crc32.ChecksumIEEE([]byte(t.Name())))+*Seed)%oneIn) % oneIn
	if wait > 0 && !*Full && flag.Lookup("test.run").Value.String() == "" {
		t.Skipf("it is slow, and not in this sample: -full or -seed %d runs it", *Seed+wait)
	}
}
