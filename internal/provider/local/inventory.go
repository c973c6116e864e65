//go:build linux

package local

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// tagsName is a link in each resource's folder, whose target is the tags that the folder's name has no room for.
const tagsName = "tags"

type tags struct {
	Cluster   string   `json:"cluster,omitempty"`
	Name      string   `json:"name"`
	DependsOn []string `json:"dependsOn,omitempty"`
	Placement string   `json:"placement,omitempty"`
}

// tagged writes a folder's tags before anything runs from it.
func (start starter) tagged(t tags) starter {
	return func(ctx context.Context, dir string, ledger *v1alpha1.Ledger) (engine.Found, error) {
		text, err := json.Marshal(tags{ledger.Cluster, t.Name, t.DependsOn, t.Placement})
		if err == nil {
			err = os.Symlink(string(text), filepath.Join(dir, tagsName))
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return engine.Found{}, err
		}
		return start(ctx, dir, ledger)
	}
}

var folderName = regexp.MustCompile(`^([a-z0-9]{20})-(network|gateway|registry|loadbalancer|volumes|controller|disk|host)$`)

// Inventory implements provider.Provider.
func (p *Provider) Inventory(context.Context) (all []provider.Tagged, _ error) {
	entries, err := os.ReadDir(p.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		parts, dir := folderName.FindStringSubmatch(entry.Name()), filepath.Join(p.dir, entry.Name())
		if parts == nil {
			continue
		}
		// A folder whose create was cut short has no tags, and nothing in it.
		var read tags
		info, _ := entry.Info()
		if text, err := os.Readlink(filepath.Join(dir, tagsName)); err == nil && json.Unmarshal([]byte(text), &read) == nil {
			info, _ = os.Lstat(filepath.Join(dir, tagsName))
		}
		if info == nil { // It has just gone.
			continue
		}
		resource := provider.Tagged{
			Ref:  engine.Ref{Owner: parts[1], Key: parts[2], Cluster: read.Cluster, ID: dir, Name: read.Name, Location: p.dir},
			Type: parts[2], DependsOn: read.DependsOn, Created: info.ModTime(), Placement: read.Placement,
		}
		all = append(append(all, resource), claimsIn(resource)...)
	}
	return all, refusal(err)
}

// claimsIn returns the addresses that machines hold in a network or a balancer.
func claimsIn(folder provider.Tagged) (claims []provider.Tagged) {
	entries, _ := os.ReadDir(folder.ID) // A folder that has just gone has none.
	for _, entry := range entries {
		owner, linkErr := os.Readlink(filepath.Join(folder.ID, entry.Name()))
		_, addressErr := netip.ParseAddr(entry.Name())
		info, err := entry.Info()
		if errors.Join(linkErr, addressErr, err) != nil {
			continue
		}
		claim := provider.Tagged{
			Ref:  engine.Ref{Owner: owner, Key: addressType, Cluster: folder.Cluster, ID: entry.Name(), Name: entry.Name(), Location: folder.ID},
			Type: addressType, DependsOn: []string{networkType, gatewayType}, Created: info.ModTime(),
		}
		if folder.Type == balancerType {
			claim.Key, claim.Type, claim.DependsOn = provider.BalancerMemberKey, targetType, []string{hostType}
		}
		claims = append(claims, claim)
	}
	return claims
}
