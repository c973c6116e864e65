package awslab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"
)

// Listing returns what an account holds in a region, sorted, as one line for each resource: its type, its ID or name,
// and what a caller could have left on it. It reads through the SDK alone, so it suits a real account too.
// Nothing should change meanwhile: a resource that goes between two reads can make it fail.
func Listing(ctx context.Context, config aws.Config) ([]string, error) {
	group, ctx := errgroup.WithContext(ctx)
	l := &listing{config: config}
	for _, read := range []func(context.Context) error{
		l.network, l.routing, l.security, l.compute, l.classicBalancers, l.balancers, l.targetGroups,
		l.roles, l.instanceProfiles, l.oidcProviders, l.secrets, l.clusters, l.logGroups,
	} {
		group.Go(func() error { return read(ctx) })
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("listing the account: %w", err)
	}
	slices.Sort(l.lines)
	return l.lines, nil
}

type listing struct {
	config aws.Config
	mutex  sync.Mutex
	lines  []string
}

// add notes a resource. Empty details are left out.
func (l *listing) add(kind string, id *string, details ...string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lines = append(l.lines, words(append([]string{kind, aws.ToString(id)}, details...)...))
}

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// detail returns NAME=[...] for some things, in a fixed order, or nothing if there are none.
func detail[T any](name string, things []T, word func(T) string) string {
	if len(things) == 0 {
		return ""
	}
	texts := make([]string, len(things))
	for i, thing := range things {
		texts[i] = word(thing)
	}
	slices.Sort(texts)
	return name + "=[" + strings.Join(texts, ", ") + "]"
}

func tagWord(key, value *string) string { return aws.ToString(key) + "=" + aws.ToString(value) }

type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// collect returns the items of all pages.
func collect[Page, Options, Item any](ctx context.Context, pages paginator[Page, Options], items func(*Page) []Item) (all []Item, err error) {
	for pages.HasMorePages() {
		next, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(next)...)
	}
	return all, nil
}
