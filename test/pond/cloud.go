// Package pond is the provider that docs/providers.md works through. Its cloud
// is a few networks and servers in memory, which boot nothing.
package pond

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Cloud stands for a cloud and its SDK. Its zero value is ready.
type Cloud struct {
	mutex  sync.Mutex
	things []Thing
	made   int
}

// Thing is a network or a server.
type Thing struct {
	ID, Type, Name string
	// Network is the ID of the one that a server is on.
	Network string
	Tags    map[string]string
}

// ErrInUse refuses the delete of a network that has servers.
var ErrInUse = errors.New("a server is on it")

// Create makes a thing, and returns its ID.
func (c *Cloud) Create(thing Thing) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.made++
	thing.ID = fmt.Sprint(thing.Type, "-", c.made)
	c.things = append(c.things, thing)
	return thing.ID
}

// List returns all things.
func (c *Cloud) List() []Thing {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.things)
}

// Tag sets one tag of a thing.
func (c *Cloud) Tag(id, key, value string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i, thing := range c.things {
		if thing.ID == id {
			c.things[i].Tags = maps.Clone(thing.Tags)
			c.things[i].Tags[key] = value
		}
	}
}

// Delete removes a thing, if it exists.
func (c *Cloud) Delete(id string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if slices.ContainsFunc(c.things, func(thing Thing) bool { return thing.Network == id }) {
		return ErrInUse
	}
	c.things = slices.DeleteFunc(c.things, func(thing Thing) bool { return thing.ID == id })
	return nil
}
