package aws

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"
)

// These ease the SDK's pointers, lists and pages.

var text = aws.ToString

// optional leaves a field out of a request if it is zero.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// collect reads every page of a listing.
func collect[Page, Options, T any](ctx context.Context, pages paginator[Page, Options], itemsOf func(*Page) []T) (items []T, _ error) {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		items = append(items, itemsOf(page)...)
	}
	return items, nil
}

// together makes a call for each of some values at once, and returns the first error.
func together[T any](values []T, call func(T) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, value := range values {
		group.Go(func() error { return call(value) })
	}
	return group.Wait()
}

// atOnce runs some reads side by side.
func atOnce(reads ...func()) {
	var group sync.WaitGroup
	for _, read := range reads {
		group.Go(read)
	}
	group.Wait()
}

// ownBody sends a copy of each request's body. The SDK closes the original as soon as an answer begins. If
// the transport has not yet looked for its end by then, it takes that for an error, and cuts the answer off.
type ownBody struct{ next aws.HTTPClient }

func (c ownBody) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil && request.Body != http.NoBody {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return c.next.Do(request)
}
