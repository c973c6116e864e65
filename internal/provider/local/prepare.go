//go:build linux

package local

import (
	"context"
	"sync"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/image"
)

// retryBuildAfter is how long a failed build is reported before the next is tried.
const retryBuildAfter = 30 * time.Second

// builds holds what each node image that is being built is waiting for.
type builds struct {
	mutex sync.Mutex
	waits map[v1alpha1.Version]*v1alpha1.Wait
}

// Prepare implements provider.Provider. It builds a missing node image in the background.
func (p *Provider) Prepare(version v1alpha1.Version) *v1alpha1.Wait {
	if p.images.Has(version) {
		return nil
	}
	p.builds.mutex.Lock()
	defer p.builds.mutex.Unlock()
	if p.builds.waits == nil {
		p.builds.waits = map[v1alpha1.Version]*v1alpha1.Wait{}
	}
	if p.builds.waits[version] == nil {
		p.builds.waits[version] = building(image.Progress{Step: "starting"})
		go p.build(version)
	}
	return p.builds.waits[version]
}

func (p *Provider) build(version v1alpha1.Version) {
	set := func(wait *v1alpha1.Wait) {
		p.builds.mutex.Lock()
		defer p.builds.mutex.Unlock()
		p.builds.waits[version] = wait
	}
	defer set(nil)
	err := p.images.Build(context.Background(), image.Build{Version: version, Report: func(progress image.Progress) { set(building(progress)) }})
	if err != nil {
		set(&v1alpha1.Wait{
			Reason: v1alpha1.NodeImageFailedReason, Message: "its node image cannot be built", Log: err.Error(),
			Fix: "correct that. The build is tried again by itself.",
		})
		time.Sleep(retryBuildAfter)
	}
}

func building(progress image.Progress) *v1alpha1.Wait {
	return &v1alpha1.Wait{Reason: v1alpha1.NodeImageBuildingReason, Message: "its node image is being built: " + progress.String()}
}
