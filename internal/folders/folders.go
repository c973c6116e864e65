// Package folders says where Slipway keeps things on this machine.
package folders

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folders are absolute paths. None of them need exist.
type Folders struct {
	// State is the embedded plane's.
	State string
	// ByProvider has the folders in which some providers keep their resources. Like any cloud's, those outlive the loss of State.
	ByProvider map[string]string
	// Cache holds node images.
	Cache string
}

// Find reads the folders from the environment, but for those of providers.
func Find() (Folders, error) {
	home, homeErr := os.UserHomeDir()
	underHome := func(variable, xdg, fallback string) (string, error) {
		if dir := os.Getenv(variable); dir != "" {
			return filepath.Abs(dir)
		}
		if dir := os.Getenv(xdg); filepath.IsAbs(dir) {
			return filepath.Join(dir, "slipway"), nil
		}
		if homeErr != nil {
			return "", fmt.Errorf("%w: set it, or %s", homeErr, variable)
		}
		return filepath.Join(home, fallback, "slipway"), nil
	}
	state, err := underHome("SLIPWAY_HOME", "XDG_STATE_HOME", ".local/state")
	if err != nil {
		return Folders{}, err
	}
	cache, err := underHome("SLIPWAY_CACHE", "XDG_CACHE_HOME", ".cache")
	if err != nil {
		cache = state + "-cache"
	}
	return Folders{State: state, Cache: cache, ByProvider: map[string]string{}}, nil
}

func variableOf(provider string) string { return "SLIPWAY_" + strings.ToUpper(provider) + "_DIR" }

// Add gives a provider the folder that its variable names, or else its usual one.
func (f Folders) Add(provider, usual string) (err error) {
	f.ByProvider[provider], err = filepath.Abs(cmp.Or(os.Getenv(variableOf(provider)), usual))
	return err
}

// Environ returns the variables that give another process the same folders, wherever it runs.
func (f Folders) Environ() []string {
	variables := []string{"SLIPWAY_HOME=" + f.State, "SLIPWAY_CACHE=" + f.Cache}
	for _, provider := range slices.Sorted(maps.Keys(f.ByProvider)) {
		variables = append(variables, variableOf(provider)+"="+f.ByProvider[provider])
	}
	return variables
}
