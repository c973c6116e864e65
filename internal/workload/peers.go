package workload

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// peersOf returns the IDs of the members that the one on a node is connected to.
// etcd goes by the same when it checks a removal, but shows it only as a metric.
func (r *remote) peersOf(ctx context.Context, nodeName string) ([]uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	address, err := r.forward(ctx, "etcd-"+nodeName, etcdPort)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: r.etcdTLS, DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return activePeers(response.Body)
}

func activePeers(metrics io.Reader) (ids []uint64, _ error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(metrics)
	if err != nil {
		return nil, fmt.Errorf("reading etcd's metrics: %w", err)
	}
	for _, peer := range families["etcd_network_active_peers"].GetMetric() {
		for _, label := range peer.GetLabel() {
			id, err := strconv.ParseUint(label.GetValue(), 16, 64)
			if err == nil && label.GetName() == "Remote" && peer.GetGauge().GetValue() > 0 {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}
