package plane

import (
	"context"
	"errors"
)

// AdoptEnvironment leaves a plane running that has this process's cloud variables.
func (p Plane) AdoptEnvironment(ctx context.Context) error {
	const tries = 3
	for range tries {
		record, err := p.ensure(ctx)
		if err != nil || record.CloudEnvironment == p.CloudEnvironment {
			return err
		}
		if err := p.Stop(ctx); err != nil {
			return err
		}
	}
	return errors.New("another slipway command keeps starting the plane with other cloud variables: let it end, or put the credentials in a Secret")
}
