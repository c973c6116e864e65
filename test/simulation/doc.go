// Package simulation runs Slipway's real controllers in a world that it owns:
// an API in memory, the simulated cloud, and a fake clock. One thing happens at
// a time, in an order that follows from a seed, so every run can be replayed.
// A pass can be overtaken, or killed, at each call that it makes.
//
// Every write to the API, every call to the cloud and the end of every pass is
// checked against Slipway's guarantees. See guarantees.go.
//
//	go test ./test/simulation                                      everything, sampled
//	go test ./test/simulation -run Schedules -schedules=100000     many random schedules
//	go test ./test/simulation -run Schedules -seed=N -schedules=1  replay one; -steps prints each step
//	go test ./test/simulation -run CrashPoint -full                every crash point under every fault
package simulation
