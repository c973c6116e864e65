package sim

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

func TestWhatEachFaultDoesToACreate(t *testing.T) {
	type outcome struct {
		class                 v1alpha1.ProblemClass
		took                  time.Duration
		seenAtOnce, seenLater bool
	}
	for kind, want := range map[FaultKind]outcome{
		Deny:      {class: v1alpha1.Denied},
		Quota:     {class: v1alpha1.Quota},
		Throttle:  {class: v1alpha1.Throttled},
		Fail:      {class: v1alpha1.Unknown},
		Hang:      {class: v1alpha1.Unknown, took: CallTimeout},
		LoseReply: {class: v1alpha1.Unknown, seenAtOnce: true, seenLater: true},
		LandLate:  {class: v1alpha1.Unknown, seenLater: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			volumes, ref := driver{cloud: New(), resourceType: Volume}, engine.Ref{Owner: "owner", Key: "disk"}
			check(t, volumes.cloud.Configure(func(settings *Settings) { settings.Faults = []Fault{{Kind: kind, Type: Volume, Operation: Create}} }))
			seen := func() bool {
				matches, err := volumes.Observe(t.Context(), ref)
				check(t, err)
				return len(matches) == 1
			}
			start := time.Now()
			_, err := volumes.create(t.Context(), ref, Resource{})
			got := outcome{class: engine.ClassOf(err), took: time.Since(start), seenAtOnce: seen()}
			time.Sleep(Settle)
			if got.seenLater = seen(); err == nil || got != want {
				t.Errorf("%s: got %+v with the error %v, want %+v", kind, got, err, want)
			}
		})
	}
}

func TestFaultOfOneClusterSparesTheOthers(t *testing.T) {
	volumes := driver{cloud: New(), resourceType: Volume}
	check(t, volumes.cloud.Configure(func(settings *Settings) { settings.Faults = []Fault{{Kind: Deny, Type: Volume, Cluster: "struck"}} }))
	for cluster, fails := range map[string]bool{"struck": true, "spared": false} {
		if _, err := volumes.create(t.Context(), engine.Ref{Owner: "owner", Key: "disk", Cluster: cluster}, Resource{}); (err != nil) != fails {
			t.Errorf("the create for cluster %s gave: %v", cluster, err)
		}
	}
}

func TestParseFault(t *testing.T) {
	for text, complaint := range map[string]string{
		"deny loadbalancer":       "",
		"land-late volume:create": "",
		"fail kubeadm":            "",
		"explode volume":          "choose from deny",
		"deny vpc":                "choose from network",
		"deny volume:resize":      "choose from create",
		"deny volume:":            "choose from create",
		"hang api:create":         "has no operations",
	} {
		kind, target, _ := strings.Cut(text, " ")
		switch fault, err := ParseFault(kind, target); {
		case complaint == "" && (err != nil || fault.String() != text):
			t.Errorf("%q is read as %q, with the error %v", text, fault, err)
		case complaint != "" && (err == nil || !strings.Contains(err.Error(), complaint)):
			t.Errorf("%q: got the error %v, want one with %q", text, err, complaint)
		}
	}
}
