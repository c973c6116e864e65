package pond

import (
	"context"
	"errors"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	networkType = "network"
	serverType  = "server"
)

// A real provider's session has its SDK's clients, and its kinds require permissions.
type kind = resource.Kind[*Cloud, struct{}]

func kinds() []kind {
	return []kind{
		{Name: networkType, UniqueIDs: true, List: list(networkType), Remove: (*Cloud).remove},
		{Name: serverType, UniqueIDs: true, List: list(serverType), Remove: (*Cloud).remove, Needs: []string{networkType}, PerMachine: true},
	}
}

// list ignores the query, which is slow but right: the driver checks each item's tags.
func list(resourceType string) func(*Cloud, context.Context, resource.Query) ([]resource.Item, error) {
	return func(cloud *Cloud, _ context.Context, _ resource.Query) (items []resource.Item, _ error) {
		for _, thing := range cloud.List() {
			if thing.Type == resourceType {
				items = append(items, resource.Item{Found: engine.Found{ID: thing.ID}, Name: thing.Name, Tags: thing.Tags})
			}
		}
		return items, nil
	}
}

func (c *Cloud) remove(_ context.Context, _ engine.Ref, id string) error { return c.Delete(id) }

// explain gives a class to the errors that prove something. All others leave the outcome unknown.
func explain(err error) error {
	if errors.Is(err, ErrInUse) {
		return engine.Errorf(v1alpha1.InUse, "the pond refused: %w", err)
	}
	return err
}

type driver struct {
	resource.Driver[*Cloud, struct{}]
}

func (d driver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	return explain(d.Remove(d.Session, ctx, ref, id))
}
