package simulation

import (
	"iter"
	"runtime/debug"
	"time"
)

// worker runs passes as a coroutine. Many passes can be under way, but only one
// moves at a time, and only the timeline says which.
type worker struct {
	process *process
	// pass is nil while the worker is idle.
	pass *pass
	work func()

	next  func() (struct{}, bool)
	yield func(struct{}) bool
	stop  func()
}

// killed unwinds the stack of a pass whose process is dead.
type killed struct{}

func (p *process) idleWorker() *worker {
	for _, w := range p.workers {
		if w.pass == nil {
			return w
		}
	}
	w := &worker{process: p}
	w.next, w.stop = iter.Pull(w.loop)
	p.workers = append(p.workers, w)
	return w
}

func (w *worker) loop(yield func(struct{}) bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (killed{}) {
			w.process.world.violate(NoPanic, "the pass over %s panicked: %v\n%s", w.pass.key, cause, debug.Stack())
		}
	}()
	for w.yield = yield; ; w.suspend() {
		w.work()
		w.pass = nil
	}
}

func (w *worker) run(current *pass, work func()) {
	w.pass, w.work = current, work
	w.resume()
}

func (w *worker) resume() {
	w.process.world.moving = w
	w.next()
	w.process.world.moving = nil
}

func (w *worker) suspend() {
	if !w.yield(struct{}{}) {
		panic(killed{})
	}
}

// sleep lets the rest of the world move on.
func (w *worker) sleep(duration time.Duration) {
	if duration > 0 {
		w.process.world.timeline.after(duration, w.resume)
		w.suspend()
	}
}
