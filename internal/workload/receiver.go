package workload

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"slipway.dev/slipway/internal/bootstrap"
)

// Receiver is a new host that waits for an etcd snapshot. Its script runs an etcd for that, on the API's port.
type Receiver struct {
	MachineID, NodeName string
	// Address, if set, is tried before the cluster's endpoint.
	Address string
}

// ErrNotReceiving is the rule while a host boots.
var ErrNotReceiving = errors.New("its host does not take the snapshot yet")

// partSize is within etcd's limit for a request. The parts are sent in order, and last their number.
const partSize = 1 << 20

// receiver speaks to etcd's JSON gateway, which unlike gRPC takes the same way as calls to the API.
type receiver struct {
	client *http.Client
	url    string
}

type keyValue struct {
	Key       []byte `json:"key"`
	Value     []byte `json:"value,omitempty"`
	RangeEnd  []byte `json:"range_end,omitempty"`
	CountOnly bool   `json:"count_only,omitempty"`
}

// call returns the count in the answer, if that has one.
func (r receiver) call(ctx context.Context, method string, body keyValue, patience time.Duration) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	text, _ := json.Marshal(body) // It has only plain values.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/v3/kv/"+method, bytes.NewReader(text))
	if err != nil {
		return 0, err
	}
	response, err := r.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var answer struct {
		Count   int64  `json:"count,string"`
		Message string `json:"message"`
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the host answers %s: %s", response.Status, answer.Message)
	}
	return answer.Count, err
}

func (r *remote) SendSnapshot(ctx context.Context, to Receiver, open func() (io.ReadCloser, error)) error {
	trust := r.etcdTLS.Clone()
	trust.ServerName = bootstrap.ReceiverName(to.MachineID)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, DialContext: r.config.Dial, Proxy: r.config.Proxy}}
	defer client.CloseIdleConnections()
	urls := []string{r.config.Host}
	if to.Address != "" {
		urls = []string{"https://" + to.Address, r.config.Host}
	}
	var failure error
	for _, url := range urls {
		host := receiver{client, url}
		had, err := host.call(ctx, "range", keyValue{Key: []byte("part/"), RangeEnd: []byte("part0"), CountOnly: true}, requestTimeout)
		if err == nil {
			return host.send(ctx, had, open)
		}
		failure = cmp.Or(failure, err)
	}
	return fmt.Errorf("%w: %w", ErrNotReceiving, failure)
}

func (r receiver) send(ctx context.Context, had int64, open func() (io.ReadCloser, error)) error {
	const patience = 2 * time.Minute
	snapshot, err := open()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	var part bytes.Buffer
	for number := int64(0); ; number++ {
		part.Reset()
		size, err := io.CopyN(&part, snapshot, partSize)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case size == 0:
			_, err = r.call(ctx, "put", keyValue{Key: []byte("parts"), Value: fmt.Append(nil, number)}, patience)
			return err
		case number >= had:
			if _, err := r.call(ctx, "put", keyValue{Key: fmt.Append(nil, "part/", number), Value: part.Bytes()}, patience); err != nil {
				return fmt.Errorf("after %d MiB: %w", number, err)
			}
		}
	}
}
