// Package wire records a provider's calls to its cloud, and makes them go wrong.
package wire

import (
	"path"
	"slices"
	"sync"
	"time"
)

// Call is one request to a cloud.
type Call struct {
	// Action is in the cloud's own words, as SERVICE:OPERATION.
	Action string
	Writes bool
	// Mishap is what was done to the call, if anything.
	Mishap Mishap
	// InUse is true if the cloud refused the call because something depends on its subject.
	InUse bool
}

// Mishap is a way for a call to go wrong.
type Mishap string

// The mishaps.
const (
	// Deny, Throttle and Fail answer in the cloud's place: 403, too many requests, and a server error.
	Deny     Mishap = "deny"
	Throttle Mishap = "throttle"
	Fail     Mishap = "fail"
	// LoseReply lets the call through, and drops the connection.
	LoseReply Mishap = "lose-reply"
	// Crash lets the call through, and then kills the caller.
	Crash Mishap = "crash"
)

// Lands reports whether a call with this mishap reaches the cloud.
func (m Mishap) Lands() bool { return m == "" || m == LoseReply || m == Crash }

// Rule says which calls meet a mishap.
type Rule struct {
	// Actions is a pattern, such as ec2:Delete* or *.
	Actions string
	Mishap  Mishap
	// Times limits how often each action is hit. Zero is no limit.
	Times int
}

// Tap sees every call. Its zero value lets them all through.
type Tap struct {
	mutex   sync.Mutex
	rules   []Rule
	hits    map[string]int
	calls   []Call
	latency time.Duration
	kill    func()
	wrote   func()
}

// Set replaces the rules. The first that matches a call decides.
func (t *Tap) Set(rules ...Rule) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.rules, t.hits = rules, map[string]int{}
}

// Delay adds a latency to every call.
func (t *Tap) Delay(latency time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.latency = latency
}

// OnCrash says how to kill the caller.
func (t *Tap) OnCrash(kill func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.kill = kill
}

// OnWrite says what to do after each write that reaches the cloud. Nil is nothing.
func (t *Tap) OnWrite(wrote func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.wrote = wrote
}

// Take returns the calls that have ended since it was last called.
func (t *Tap) Take() (calls []Call) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	calls, t.calls = t.calls, nil
	return calls
}

// Pass takes a call through the tap, and returns its mishap. Send makes the
// call, and reports whether it was refused as in use.
func (t *Tap) Pass(action string, writes bool, send func() (inUse bool)) Mishap {
	t.mutex.Lock()
	call, latency, kill, wrote := Call{Action: action, Writes: writes}, t.latency, t.kill, t.wrote
	matches := func(rule Rule) bool {
		matched, _ := path.Match(rule.Actions, action) // A bad pattern matches nothing.
		return matched
	}
	if i := slices.IndexFunc(t.rules, matches); i >= 0 && (t.rules[i].Times == 0 || t.hits[action] < t.rules[i].Times) {
		call.Mishap = t.rules[i].Mishap
		t.hits[action]++
	}
	t.mutex.Unlock()

	time.Sleep(latency)
	if call.Mishap.Lands() {
		if call.InUse = send(); writes && wrote != nil {
			wrote()
		}
	}
	if call.Mishap == Crash {
		kill()
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.calls = append(t.calls, call)
	return call.Mishap
}
