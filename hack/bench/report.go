package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// figures are the outcome of one run.
type figures struct {
	machines               int
	create, rest, delete   cost
	createPath, deletePath time.Duration
	peakMemory             float64
	// These are how long some trouble took to show.
	deadKubelet, outage time.Duration
}

// life adds up the create and the delete.
func (f figures) life(of func(cost) float64) float64 { return of(f.create) + of(f.delete) }

func (f figures) perMachine(of func(cost) float64) float64 { return f.life(of) / float64(f.machines) }

// A column's figure is no number where it does not apply.
var columns = []struct {
	heading  string
	decimals int
	figure   func(figures) float64
}{
	{"ready/s", 2, func(f figures) float64 { return f.create.wall }},
	{"gone/s", 2, func(f figures) float64 { return f.delete.wall }},
	{"ready/path", 2, func(f figures) float64 { return f.create.wall / f.createPath.Seconds() }},
	{"gone/path", 2, func(f figures) float64 { return f.delete.wall / f.deletePath.Seconds() }},
	{"writes", 1, func(f figures) float64 { return f.perMachine(func(c cost) float64 { return c.writes }) }},
	{"to-machine", 1, func(f figures) float64 { return f.perMachine(func(c cost) float64 { return c.machineWrites }) }},
	{"calls", 1, func(f figures) float64 { return unlessZero(f.perMachine(func(c cost) float64 { return c.cloudCalls })) }},
	{"at-rest", 0, func(f figures) float64 {
		if f.rest.wall == 0 {
			return math.NaN()
		}
		return f.rest.writes
	}},
	{"api/min", 0, func(f figures) float64 { return unlessZero(60 * f.rest.clusterCalls / f.rest.wall) }},
	{"kubelet/s", 1, func(f figures) float64 { return unlessZero(f.deadKubelet.Seconds()) }},
	{"outage/s", 1, func(f figures) float64 { return unlessZero(f.outage.Seconds()) }},
	{"peak/MiB", 0, func(f figures) float64 { return f.peakMemory / (1 << 20) }},
	{"ready-cpu/s", 1, func(f figures) float64 { return f.create.cpu }},
	{"gone-cpu/s", 1, func(f figures) float64 { return f.delete.cpu }},
	{"other-cpu/s", 1, func(f figures) float64 { return max(0, f.life(func(c cost) float64 { return c.machineCPU - c.cpu })) }},
}

// unlessZero is for a figure that is zero only if it was not measured.
func unlessZero(figure float64) float64 {
	if figure == 0 {
		return math.NaN()
	}
	return figure
}

const nameWidth = 18

func printHeading() {
	fmt.Printf("%-*s", nameWidth, "workload")
	for _, column := range columns {
		fmt.Printf("  %s", column.heading)
	}
	fmt.Println()
}

// printRow prints the median of each figure.
func printRow(name string, runs []figures) {
	fmt.Printf("%-*s", nameWidth, name)
	for _, column := range columns {
		var values []float64
		for _, run := range runs {
			values = append(values, column.figure(run))
		}
		slices.Sort(values)
		if median := values[len(values)/2]; math.IsNaN(median) || math.IsInf(median, 0) {
			fmt.Printf("  %*s", len(column.heading), "-")
		} else {
			fmt.Printf("  %*.*f", len(column.heading), column.decimals, median)
		}
	}
	fmt.Println()
}
