package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// Settings are how the cloud behaves.
type Settings struct {
	// Latency is added to each call.
	Latency time.Duration `json:"latency,omitempty"`
	// Transition is how long a resource takes to start, and to go.
	Transition time.Duration `json:"transition,omitempty"`
	Faults     []Fault       `json:"faults,omitempty"`
}

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The kinds of fault.
const (
	// Deny refuses the call for want of permission.
	Deny FaultKind = "deny"
	// Fail answers with a server error, and does nothing.
	Fail FaultKind = "fail"
	// Hang never answers, and does nothing.
	Hang FaultKind = "hang"
	// LoseReply does the work, and drops the connection.
	LoseReply FaultKind = "lose-reply"
	// LandLate drops the connection, and does the work a little later. A read misses what is new.
	LandLate FaultKind = "land-late"
	// Throttle refuses the call for its rate.
	Throttle FaultKind = "throttle"
	// Quota refuses the call for want of quota.
	Quota FaultKind = "quota"
)

// FaultKinds lists the kinds of fault.
var FaultKinds = []FaultKind{Deny, Fail, Hang, LoseReply, LandLate, Throttle, Quota}

// What a fault can strike, besides the types of resource.
const (
	// Target is the registration of an instance with a load balancer.
	Target = "target"
	// API is the Kubernetes API of every simulated cluster.
	API = "api"
	// Kubeadm is the bootstrap script of the instances that are made while the fault is set.
	Kubeadm = "kubeadm"
	// APIServer is that of the control-plane instances that run kubeadm while the fault is set. It never
	// starts, as with a bad flag, so one that joins becomes an etcd voter and never a Node.
	APIServer = "apiserver"
)

// The operations on a resource.
const (
	Create  = "create"
	Observe = "observe"
	Delete  = "delete"
)

// Operations lists the operations on a resource.
var Operations = []string{Create, Observe, Delete}

// Fault makes calls go wrong until it is cleared.
type Fault struct {
	Kind FaultKind `json:"kind"`
	Type string    `json:"type"`
	// Operation is empty for all.
	Operation string `json:"operation,omitempty"`
	// Cluster, if set, is the ID of the only cluster that is struck.
	Cluster string `json:"cluster,omitempty"`
	// Version, if set, is the only release whose kubeadm is struck.
	Version v1alpha1.Version `json:"version,omitempty"`
}

func (f Fault) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s:%s", f.Kind, f.Type, f.Operation+string(f.Version)), ":")
}

// ParseFault reads a kind and a TYPE[:OPERATION].
func ParseFault(kind, target string) (Fault, error) {
	resourceType, operation, narrowed := strings.Cut(target, ":")
	types := append(slices.Clone(Types), Target, API, Kubeadm, APIServer)
	switch {
	case !slices.Contains(FaultKinds, FaultKind(kind)):
		return Fault{}, fmt.Errorf("there is no fault %q: choose from %s", kind, strings.Trim(fmt.Sprint(FaultKinds), "[]"))
	case !slices.Contains(types, resourceType):
		return Fault{}, fmt.Errorf("there is no simulated type %q: choose from %s", resourceType, strings.Join(types, " "))
	case resourceType == Kubeadm && strings.HasPrefix(operation, "v1."):
		return Fault{Kind: FaultKind(kind), Type: Kubeadm, Version: v1alpha1.Version(operation)}, nil
	case narrowed && (resourceType == API || resourceType == Kubeadm || resourceType == APIServer):
		return Fault{}, fmt.Errorf("%s has no operations: leave out :%s", resourceType, operation)
	case narrowed && !slices.Contains(Operations, operation):
		return Fault{}, fmt.Errorf("there is no operation %q: choose from %s", operation, strings.Join(Operations, " "))
	}
	return Fault{Kind: FaultKind(kind), Type: resourceType, Operation: operation}, nil
}

// Settings returns how the cloud behaves.
func (c *Cloud) Settings() (settings Settings, err error) {
	c.mutex.Lock()
	settings, known := *c.state.Settings, c.journal != nil && c.journal.current()
	c.mutex.Unlock()
	if known { // Every call asks, and this takes no file lock.
		return settings, nil
	}
	err = c.transact(func(s *state, _ time.Time) error {
		settings = *s.Settings
		return nil
	})
	return settings, err
}

// Configure changes how the cloud behaves.
func (c *Cloud) Configure(edit func(*Settings)) error {
	return c.transact(func(s *state, _ time.Time) error {
		settings := *s.Settings
		settings.Faults = slices.Clone(settings.Faults)
		edit(&settings)
		s.change(records{Settings: &settings})
		return nil
	})
}

// fault returns the kind of the latest fault that strikes an operation, or "".
func (s *Settings) fault(resourceType, operation, cluster string) FaultKind {
	for _, fault := range slices.Backward(s.Faults) {
		if fault.Type == resourceType && (fault.Operation == "" || fault.Operation == operation) && (fault.Cluster == "" || fault.Cluster == cluster) {
			return fault.Kind
		}
	}
	return ""
}

// failsKubeadm reports whether a new instance's bootstrap is struck.
func (s *Settings) failsKubeadm(cluster string, version v1alpha1.Version) bool {
	return slices.ContainsFunc(s.Faults, func(fault Fault) bool {
		return fault.Type == Kubeadm && (fault.Cluster == "" || fault.Cluster == cluster) && (fault.Version == "" || fault.Version == version)
	})
}

// Call is one request to the cloud.
type Call struct {
	Operation, Type string
	Ref             engine.Ref
	// ID is what a delete is for.
	ID string
}

// CallsMetric is the name of Calls.
const CallsMetric = "slipway_sim_calls_total"

// Calls counts those of this process, for whoever registers it.
var Calls = prometheus.NewCounterVec(prometheus.CounterOpts{Name: CallsMetric, Help: "Calls to the simulated cloud."}, []string{"type", "operation"})

// send makes a call, with the cloud's latency and faults. The effect is to come after delay.
func (c *Cloud) send(ctx context.Context, call Call, effect func(s *state, now time.Time, delay time.Duration) error) error {
	send := func() error {
		Calls.WithLabelValues(call.Type, call.Operation).Inc()
		settings, err := c.Settings()
		if err != nil {
			return err
		}
		if settings.Latency > 0 && call.Type != API {
			c.Sleep(ctx, settings.Latency)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		action := call.Type + ":" + call.Operation
		kind := settings.fault(call.Type, call.Operation, call.Ref.Cluster)
		var delay time.Duration
		switch kind {
		case Deny:
			return engine.Errorf(v1alpha1.Denied, "the simulated cloud denied %s", action).WithFix("grant it: slipway sim fault clear")
		case Throttle:
			return engine.Errorf(v1alpha1.Throttled, "the simulated cloud throttled %s", action)
		case Quota:
			return engine.Errorf(v1alpha1.Quota, "the simulated cloud has no quota left for %s", action).WithFix("raise it: slipway sim fault clear")
		case Fail:
			return fmt.Errorf("the simulated cloud failed %s with an internal error", action)
		case Hang:
			c.Sleep(ctx, CallTimeout)
			return fmt.Errorf("the simulated cloud did not answer %s", action)
		case LandLate:
			delay = lateness
		case LoseReply:
		}
		err = c.transact(func(s *state, now time.Time) error { return effect(s, now, delay) })
		if kind == LoseReply || kind == LandLate && call.Operation != Observe {
			return fmt.Errorf("the connection to the simulated cloud dropped during %s", action)
		}
		return err
	}
	if c.Intercept != nil {
		return c.Intercept(call, send)
	}
	return send()
}
