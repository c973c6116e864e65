//go:build linux

package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"slipway.dev/slipway/internal/process"
)

// initProgram builds a host's file system inside its new namespaces, and then becomes systemd.
var initProgram = process.Program[initSettings]{Name: "slipway-host", Main: runInit}

type initSettings struct {
	Name        string
	Disk        Disk
	Shared      map[string]string
	Hierarchies []hierarchy
	// Booted is the file that says that the host got as far as systemd.
	Booted string
}

// kubeletSysctls are global, and the kubelet insists on writing them. It gets plain files to write to.
var kubeletSysctls = []string{
	"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
	"kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes",
}

func runInit(settings initSettings, _ func()) error {
	runtime.LockOSThread() // The cgroup namespace and the capabilities are this thread's, which systemd takes over.
	unix.Umask(0o022)
	b := &builder{}
	b.do("entering a cgroup namespace", func() error { return unix.Unshare(unix.CLONE_NEWCGROUP) })
	b.mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	b.mountRoot(settings.Disk)
	for inside, folder := range settings.Shared {
		b.mkdir("." + inside)
		b.bind(folder, "."+inside)
	}
	b.mountDevices()
	b.mountKernel()
	b.mountCgroups(settings.Hierarchies)
	b.do("setting the host name", func() error {
		return errors.Join(unix.Sethostname([]byte(settings.Name)), os.WriteFile("etc/hostname", []byte(settings.Name+"\n"), 0o644)) //nolint:gosec // Everyone reads it.
	})
	b.do("finding systemd", func() error { _, err := os.Stat("usr/lib/systemd/systemd"); return err })
	b.do("recording the boot", func() error { return os.WriteFile(settings.Booted, []byte(process.BootID()), 0o600) })
	b.do("changing the root", func() error {
		return errors.Join(unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
	})
	b.mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
	for _, capability := range []uintptr{unix.CAP_SYS_BOOT, unix.CAP_SYS_MODULE, unix.CAP_SYS_TIME} {
		b.do("dropping a capability", func() error { return unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) })
	}
	b.do("starting systemd", func() error {
		return unix.Exec("/usr/lib/systemd/systemd", []string{"/sbin/init"}, []string{"container=slipway"})
	})
	return b.err
}

// builder takes steps until one fails. Its paths are relative to the host's root.
type builder struct{ err error }

func (b *builder) do(what string, step func() error) {
	if b.err == nil {
		if err := step(); err != nil {
			b.err = fmt.Errorf("%s: %w", what, err)
		}
	}
}

func (b *builder) mkdir(path string) {
	b.do("making a folder", func() error { return os.MkdirAll(path, 0o755) }) //nolint:gosec // As on any root file system.
}

func (b *builder) symlink(target, path string) {
	b.do("making a link", func() error { return os.Symlink(target, path) })
}

func (b *builder) mount(source, target, fileSystem string, flags uintptr, options string) {
	if fileSystem != "" {
		b.mkdir(target)
	}
	b.do("mounting "+target, func() error { return unix.Mount(source, target, fileSystem, flags, options) })
}

func (b *builder) bind(source, target string) {
	b.mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func (b *builder) mountRoot(disk Disk) {
	var layers []string
	b.do("finding the disk's layers", func() (err error) {
		if err = os.Chdir(string(disk)); err == nil {
			layers, err = filepath.Glob(layersDir + "/*")
		}
		for _, layer := range layers {
			_, missing := os.Stat(layer + "/")
			err = errors.Join(err, missing)
		}
		return err
	})
	b.mkdir(workDir)
	b.mkdir(rootDir)
	b.do("mounting an overlay in "+string(disk)+" (it needs ext4, XFS or the like; SLIPWAY_LOCAL_DIR chooses another folder)", func() error {
		return unix.Mount("overlay", rootDir, "overlay", 0, "lowerdir="+strings.Join(layers, ":")+",upperdir="+upperDir+",workdir="+workDir)
	})
	b.do("entering the root", func() error { return os.Chdir(rootDir) })
	for _, folder := range plainFolders {
		b.mkdir(disk.path(plainDir, folder))
		b.mkdir(folder)
		b.bind(disk.path(plainDir, folder), folder)
	}
	b.do("making the console", func() error { return os.WriteFile("."+consolePath, nil, 0o600) })
	b.bind(disk.path(consoleFile), "."+consolePath)
}

func (b *builder) mountDevices() {
	b.mount("tmpfs", "dev", "tmpfs", unix.MS_NOSUID, "mode=755")
	for name, number := range map[string][2]uint32{"null": {1, 3}, "zero": {1, 5}, "full": {1, 7}, "random": {1, 8}, "urandom": {1, 9}, "tty": {5, 0}} {
		b.do("making /dev/"+name, func() error {
			device := int(unix.Mkdev(number[0], number[1])) //nolint:gosec // The numbers are small.
			return errors.Join(unix.Mknod("dev/"+name, unix.S_IFCHR, device), unix.Chmod("dev/"+name, 0o666))
		})
	}
	b.symlink("null", "dev/kmsg") // The kubelet must open it, and the kernel's log is not this host's.
	b.mount("devpts", "dev/pts", "devpts", unix.MS_NOSUID, "newinstance,ptmxmode=666,mode=620,gid=5")
	b.symlink("pts/ptmx", "dev/ptmx")
	b.mount("tmpfs", "run", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
}

// mountKernel leaves only the network's settings writable, since only those are the host's own.
func (b *builder) mountKernel() {
	b.mount("proc", "proc", "proc", 0, "")
	b.mount("sysfs", "sys", "sysfs", unix.MS_RDONLY, "")
	b.mkdir("run/sysctl")
	for _, sysctl := range kubeletSysctls {
		standIn := "run/sysctl/" + filepath.Base(sysctl)
		b.do("copying "+sysctl, func() error {
			value, err := os.ReadFile("proc/sys/" + sysctl)
			return errors.Join(err, os.WriteFile(standIn, value, 0o600))
		})
		b.bind(standIn, "proc/sys/"+sysctl)
	}
	for _, global := range []string{"proc/sys/fs", "proc/sys/kernel", "proc/sys/vm"} {
		b.bind(global, global)
		b.mount("", global, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, "")
	}
}

// mountCgroups lays the hierarchies out as this machine has them, since systemd cannot choose here.
func (b *builder) mountCgroups(hierarchies []hierarchy) {
	if !onlyV2(hierarchies) {
		b.mount("tmpfs", "."+cgroupRoot, "tmpfs", 0, "mode=755")
	}
	for _, h := range hierarchies {
		switch {
		case h.Controllers == "":
			b.mount("cgroup2", "."+h.Mount, "cgroup2", 0, "")
		case strings.HasPrefix(h.Controllers, "name="):
			b.mount("cgroup", "."+h.Mount, "cgroup", 0, "none,"+h.Controllers)
		default:
			b.mount("cgroup", "."+h.Mount, "cgroup", 0, h.Controllers)
		}
		if names := strings.Split(h.Controllers, ","); len(names) > 1 {
			for _, name := range names {
				b.symlink(h.Controllers, "."+cgroupRoot+"/"+name)
			}
		}
	}
}
