package main

import (
	"fmt"
	"strings"
	"time"

	"slipway.dev/slipway/internal/provider/sim"
)

// fleet is some like clusters.
type fleet struct{ clusters, controlPlanes, workers int }

// workload is a fleet that is created, left alone and deleted.
type workload struct {
	name string
	fleet
	// latency is added to each call to the cloud.
	latency time.Duration
	// bystanders are ready before the clock starts, and then their calls of the hanging types get no answer.
	bystanders fleet
	hanging    []string
}

const slow = 100 * time.Millisecond

var (
	small, large, many = fleet{1, 3, 10}, fleet{1, 1, 1000}, fleet{200, 1, 3}
	fifty              = fleet{50, 1, 3}
)

var workloads = []workload{
	{name: "small", fleet: small},
	{name: "large", fleet: large},
	{name: "many", fleet: many},
	{name: "small-100ms", fleet: small, latency: slow},
	{name: "large-100ms", fleet: large, latency: slow},
	{name: "many-100ms", fleet: many, latency: slow},

	{name: "scale-100", fleet: fleet{1, 1, 100}},
	{name: "scale-200", fleet: fleet{1, 1, 200}},
	{name: "scale-10000", fleet: fleet{1, 1, 10000}},

	{name: "beside-healthy", fleet: small, latency: slow, bystanders: fifty},
	{name: "beside-hung-cloud", fleet: small, latency: slow, bystanders: fifty, hanging: sim.Types},
	{name: "beside-hung-api", fleet: small, latency: slow, bystanders: fifty, hanging: []string{sim.API}},
}

func (f fleet) machines() int { return f.clusters * (f.controlPlanes + f.workers) }

// manifest gives each cluster a credentials Secret, as a real cloud's has, if the program's sim takes one.
func (f fleet) manifest(p program) string {
	var text strings.Builder
	for i := range f.clusters {
		settings := "{}"
		if p.own {
			settings = fmt.Sprintf("{credentials: {secretName: c%d-cloud}}", i)
			fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: Secret, metadata: {name: c%d-cloud}, stringData: {%s: bench}}\n", i, sim.AccountKey)
		}
		fmt.Fprintf(&text, `---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: c%d}
spec:
  version: v1.34.3
  provider: {sim: %s}
  controlPlane: {replicas: %d}
  workers: [{name: workers, replicas: %d}]
`, i, settings, f.controlPlanes, f.workers)
	}
	return text.String()
}
