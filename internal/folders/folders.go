// Package folders says where Slipway keeps things on this machine.
package folders

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Folders are absolute paths. None of them need exist.
type Folders struct {
	// State is the embedded plane's.
	State string
	// Sim and Local hold those providers' resources. Like any cloud's, they outlive the loss of State.
	Sim, Local string
	// Cache holds node images.
	Cache string
}

// Find reads the folders from the environment.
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
	sim, simErr := filepath.Abs(cmp.Or(os.Getenv("SLIPWAY_SIM_DIR"), state+"-sim"))
	local, localErr := filepath.Abs(cmp.Or(os.Getenv("SLIPWAY_LOCAL_DIR"), "/var/lib/slipway"))
	return Folders{State: state, Sim: sim, Local: local, Cache: cache}, cmp.Or(simErr, localErr)
}

// Environ returns the variables that give another process the same folders, wherever it runs.
func (f Folders) Environ() []string {
	return []string{"SLIPWAY_HOME=" + f.State, "SLIPWAY_SIM_DIR=" + f.Sim, "SLIPWAY_LOCAL_DIR=" + f.Local, "SLIPWAY_CACHE=" + f.Cache}
}
