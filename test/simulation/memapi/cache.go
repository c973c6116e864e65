package memapi

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cache is an informer's copy of Slipway's kinds. It is as stale as its owner lets it be.
type Cache struct {
	Objects Objects
	indexes map[index]client.IndexerFunc
}

// NewCache returns an empty cache.
func NewCache() *Cache { return &Cache{Objects: Objects{}, indexes: map[index]client.IndexerFunc{}} }

// Cached reports whether a kind is read from the cache. Secrets, Namespaces and Records never are.
func Cached(kind string) bool { return kind != "Secret" && kind != "Namespace" && kind != "Record" }

// IndexField implements client.FieldIndexer.
func (c *Cache) IndexField(_ context.Context, obj client.Object, field string, valuesOf client.IndexerFunc) error {
	c.indexes[index{KindOf(obj), field}] = valuesOf
	return nil
}
