package conformance_test

import (
	"context"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

func TestSimKeepsMarks(t *testing.T) {
	cloud, tap := sim.New(), &wire.Tap{}
	for name, network := range map[string]string{"own network": "", "borrowed network": lab.Must(cloud.Add(sim.Resource{Type: sim.Network})).ID} {
		t.Run(name, func(t *testing.T) {
			conformance.CheckMarks(t, conformance.Bed{
				Tap: tap,
				Start: func() provider.Registry {
					return provider.Registry{"sim": conformance.AtDrivers(sim.NewProvider(cloud), tap)}
				},
				Cluster: &v1alpha1.Cluster{
					ObjectMeta: metav1.ObjectMeta{Name: "shop"},
					Spec:       v1alpha1.ClusterSpec{Version: "v1.34.3", Provider: v1alpha1.ClusterProvider{Sim: &v1alpha1.SimCluster{Network: network}}},
				},
				Listing: func(context.Context) (lines []string, _ error) {
					resources, err := cloud.List()
					for _, resource := range resources {
						lines = append(lines, fmt.Sprint(resource.Type, " ", resource.ID, resource.Tags))
					}
					return lines, err
				},
			}, nil)
		})
	}
}
