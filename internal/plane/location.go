package plane

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// location tells the state folder from a copy of it at another path, or on a machine of another name.
func (p Plane) location() string {
	machine, _ := os.Hostname()               // With none, the path still tells.
	path, _ := filepath.EvalSymlinks(p.State) // The plane runs in it.
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(machine+":"+path)))
}
