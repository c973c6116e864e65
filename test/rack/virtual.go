//go:build linux

package rack

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"slipway.dev/slipway/test/lab"
)

const serialFile = "serial.log"

// StockImage returns the folder of the stock Debian image that hack/test.sh builds for a full run, or skips the test.
func StockImage(t testing.TB) string {
	Programs(t)
	lab.Need(t, "qemu-system-x86_64")
	dir := os.Getenv("SLIPWAY_STOCK_IMAGE")
	if dir == "" {
		lab.Missing(t, "SLIPWAY_STOCK_IMAGE is not set; hack/test.sh sets it for -full")
	}
	return dir
}

// bootVirtual gives an instance a kernel of its own, and nothing else: cloud-init has to find its address and its user data.
// The emulator makes the guest's connections itself, in the suite's network namespace, so the metadata service listens there.
func (r *Rack) bootVirtual(ctx context.Context, m *machine, instance Instance) error {
	listener, err := r.listen(ctx, "/proc/self/ns/net", "169.254.169.254:80")
	if err != nil {
		return err
	}
	go (&http.Server{Handler: instance.Metadata, ReadHeaderTimeout: time.Minute}).Serve(listener) //nolint:errcheck // It ends with its listener.
	// cloud-init knows EC2 by how the machine's UUID and serial number start.
	const uuid = "ec2a0000-0000-4000-8000-000000000000"
	stock, subnet := StockImage(r.t), netip.PrefixFrom(netip.MustParseAddr(instance.Address), 19).Masked()
	emulator := exec.CommandContext(ctx, "qemu-system-x86_64", "-accel", "tcg", "-cpu", "Westmere", "-smp", "2", "-m", "3G", "-display", "none", "-no-reboot",
		"-uuid", uuid, "-smbios", "type=1,manufacturer=Amazon EC2,serial="+uuid, "-serial", "file:"+filepath.Join(m.dir, serialFile), "-device", "virtio-rng-pci",
		"-nic", fmt.Sprintf("user,model=virtio-net-pci,ipv6=off,net=%s,dhcpstart=%s", subnet, instance.Address),
		"-drive", "file="+stock+"/disk,format=raw,if=virtio,snapshot=on", "-kernel", stock+"/kernel", "-initrd", stock+"/initrd",
		"-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off panic=-1")
	var complaints bytes.Buffer
	emulator.Env, emulator.Stderr, emulator.SysProcAttr = []string{"TMPDIR=" + m.dir}, &complaints, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	m.emulator.Go(func() {
		runtime.LockOSThread() // The signal comes when the thread that started it ends.
		if err := emulator.Run(); ctx.Err() == nil {
			r.t.Errorf("the virtual machine has ended: %v: %s", err, &complaints)
		}
	})
	return nil
}
