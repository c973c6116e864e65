//go:build linux

package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Disk is the folder that holds what a host has written, over layers that it only reads.
type Disk string

// The parts of a disk.
const (
	layersDir = "layers"
	upperDir  = "upper"
	workDir   = "work"
	rootDir   = "root"
	// plainDir holds the folders that get overlays of their own, which cannot sit on another.
	plainDir    = "plain"
	consoleFile = "console.log"
)

// Paths inside a host.
const (
	userDataPath = "/var/lib/slipway/user-data"
	consolePath  = "/var/log/user-data.log"
)

var plainFolders = []string{"var/lib/containerd", "var/lib/kubelet"}

// userDataUnit runs the user data until it has once ended well.
const userDataUnit = `[Unit]
Description=User data
ConditionPathExists=!` + userDataPath + `.done
[Service]
Type=oneshot
Environment=HOME=/root
ExecStart=/bin/bash -c ` + userDataPath + `
ExecStartPost=/bin/touch ` + userDataPath + `.done
RemainAfterExit=yes
StandardOutput=append:` + consolePath + `
`

// maskedUnits would act on the kernel or the hardware that the host shares.
var maskedUnits = []string{
	"systemd-sysctl.service", "systemd-binfmt.service", "systemd-modules-load.service", "systemd-pstore.service",
	"systemd-random-seed.service", "systemd-journald-audit.socket", "proc-sys-fs-binfmt_misc.automount",
	"sys-kernel-debug.mount", "sys-kernel-tracing.mount", "sys-kernel-config.mount", "sys-fs-fuse-connections.mount",
	"dev-hugepages.mount", "getty.target", "console-getty.service",
	"apt-daily.timer", "apt-daily-upgrade.timer", "fstrim.timer", "e2scrub_all.timer", "e2scrub_reap.service",
}

func (d Disk) path(parts ...string) string { return filepath.Join(string(d), filepath.Join(parts...)) }

// Format sets up a disk that has never booted, over root file systems of which
// the first is on top. They must have systemd and bash.
func (d Disk) Format(layers []string, userData []byte) error {
	if err := errors.Join(os.RemoveAll(d.path(layersDir)), os.RemoveAll(d.path(upperDir))); err != nil {
		return err
	}
	// Links keep the layers' paths out of the mount options, where commas and colons have a meaning.
	links := map[string]string{d.path(upperDir, "etc/systemd/system/multi-user.target.wants/user-data.service"): "../user-data.service"}
	for i, layer := range layers {
		links[d.path(layersDir, strconv.Itoa(i))] = layer
	}
	for _, unit := range maskedUnits {
		links[d.path(upperDir, "etc/systemd/system", unit)] = os.DevNull
	}
	for link, target := range links {
		if err := errors.Join(makeDirs(filepath.Dir(link)), os.Symlink(target, link)); err != nil {
			return err
		}
	}
	return errors.Join(
		d.WriteFile("/etc/systemd/system/user-data.service", 0o644, []byte(userDataUnit)),
		d.WriteFile(userDataPath, 0o700, userData),
		d.WriteFile("/etc/machine-id", 0o644, nil),
		os.WriteFile(d.path(consoleFile), nil, 0o600))
}

// WriteFile puts a file on a disk that has never booted.
func (d Disk) WriteFile(path string, mode fs.FileMode, content []byte) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%q is not an absolute path", path)
	}
	target := d.path(upperDir, filepath.Clean(path))
	if err := errors.Join(makeDirs(filepath.Dir(target)), os.WriteFile(target, content, mode)); err != nil {
		return err
	}
	return os.Chmod(target, mode)
}

// makeDirs makes folders that all of a host's users can read, whatever the umask.
func makeDirs(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := errors.Join(makeDirs(filepath.Dir(path)), os.Mkdir(path, 0o700)); err != nil {
		return err
	}
	return os.Chmod(path, 0o755) //nolint:gosec // The disk's own folder keeps this machine's users out.
}

// Console returns what the user data has printed.
func (d Disk) Console() ([]byte, error) { return os.ReadFile(d.path(consoleFile)) }
