// Package seed gives all suites of a run the same seed.
package seed

import (
	"flag"
	"log"
	"os"
	"strconv"
)

// variable carries the seed, since go test refuses a flag that one of its packages lacks.
const variable = "SLIPWAY_TEST_SEED"

// Flag defines -seed. Its default is $SLIPWAY_TEST_SEED, which hack/test.sh takes from the commit, or else 1.
func Flag(usage string) *uint64 {
	seed := uint64(1)
	if text := os.Getenv(variable); text != "" {
		var err error
		if seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			log.Fatalf("%s must be a whole number from 0: %v", variable, err)
		}
	}
	return flag.Uint64("seed", seed, usage)
}
