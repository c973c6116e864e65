package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"slipway.dev/slipway/internal/provider/sim"
)

// cost is what one phase of a run took. Times are in seconds.
type cost struct {
	wall float64
	// cpu is the plane's and the command's. machineCPU is that of every process.
	cpu, machineCPU float64
	// writes counts all requests to change an object, refused ones too. The others are those for one kind.
	writes, machineWrites, eventWrites float64
	cloudCalls, clusterCalls           float64
}

// measure returns the cost of some work.
func (b *bed) measure(ctx context.Context, phase string, work func() error) (cost, error) {
	before, err := b.totals(ctx)
	if err != nil {
		return cost{}, err
	}
	stopProfile := b.profile(ctx, phase)
	began := time.Now()
	err = work()
	wall := time.Since(began)
	after, lateErr := b.lateTotals(ctx)
	if err := errors.Join(err, lateErr, stopProfile()); err != nil {
		return cost{}, err
	}
	return cost{
		wall: wall.Seconds(), cpu: after.cpu - before.cpu, machineCPU: after.machineCPU - before.machineCPU,
		writes: after.writes - before.writes, machineWrites: after.machineWrites - before.machineWrites, cloudCalls: after.cloudCalls - before.cloudCalls,
		clusterCalls: after.clusterCalls - before.clusterCalls,
	}, nil
}

// lateTotals waits for the events, which are written one by one, some time after what they tell of.
func (b *bed) lateTotals(ctx context.Context) (total cost, err error) {
	for last := -1.0; err == nil && total.eventWrites != last; {
		last = total.eventWrites
		if err = sleep(ctx, time.Second/2); err == nil {
			total, err = b.totals(ctx)
		}
	}
	return total, err
}

// totals reads the plane's own metrics.
func (b *bed) totals(ctx context.Context) (total cost, _ error) {
	text, err := b.server.Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return total, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return total, err
	}
	each := func(name string, visit func(labels map[string]string, value float64)) {
		for _, metric := range families[name].GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			visit(labels, metric.GetCounter().GetValue())
		}
	}
	each("process_cpu_seconds_total", func(_ map[string]string, seconds float64) { total.cpu = seconds + b.commandsCPU.Seconds() })
	each("apiserver_request_total", func(labels map[string]string, requests float64) {
		if labels["dry_run"] == "" && slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) {
			total.writes += requests
			switch labels["resource"] {
			case "machines":
				total.machineWrites += requests
			case "events":
				total.eventWrites += requests
			}
		}
	})
	each(sim.CallsMetric, func(labels map[string]string, calls float64) {
		if labels["type"] == sim.API {
			total.clusterCalls += calls
		} else {
			total.cloudCalls += calls
		}
	})
	if proc, err := procfs.NewDefaultFS(); err == nil {
		stat, _ := proc.Stat() // Without /proc, the figure is zero.
		total.machineCPU = stat.CPUTotal.User + stat.CPUTotal.Nice + stat.CPUTotal.System
	}
	return total, nil
}

// peakMemory returns the most bytes that the plane's process has had resident, or zero without /proc.
func (b *bed) peakMemory() float64 {
	record, _ := b.plane.Status() // Its metrics have just been read.
	if record == nil {
		return 0
	}
	process, err := procfs.NewProc(record.PID)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus() // It is zero then.
	return float64(status.VmHWM)
}

// profile saves the plane's CPU profile, two seconds a file, until it is stopped. Then it saves the heap's, and the metrics.
func (b *bed) profile(ctx context.Context, phase string) (stop func() error) {
	if *profiles == "" {
		return func() error { return nil }
	}
	save := func(name, uri string) error {
		content, err := b.server.Get().RequestURI(uri).DoRaw(ctx)
		return errors.Join(err, os.MkdirAll(*profiles, 0o750), os.WriteFile(filepath.Join(*profiles, phase+name), content, 0o600))
	}
	running, end := context.WithCancel(ctx)
	ended := make(chan error)
	go func() {
		var err error
		for i := 0; err == nil && running.Err() == nil; i++ {
			err = save(fmt.Sprintf("-%03d.cpu", i), "/debug/pprof/profile?seconds=2")
		}
		ended <- err
	}()
	return func() error {
		end()
		return errors.Join(<-ended, save(".heap", "/debug/pprof/heap?gc=1"), save(".metrics", "/metrics"))
	}
}
