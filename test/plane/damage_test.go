package plane_test

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"slipway.dev/slipway/test/lab"
)

// assertFails runs a command that must fail, and say some things.
func assertFails(user *lab.User, commandLine string, phrases ...string) {
	user.T.Helper()
	_, err := user.Try("%s", commandLine)
	if exit, failed := errors.AsType[*exec.ExitError](err); !failed || exit.ExitCode() != 1 {
		user.T.Fatalf("slipway %s should exit with 1: %v", commandLine, err)
	}
	lab.AssertContains(user.T, err.Error(), phrases...)
}

func contentOf(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	lab.Check(t, filepath.WalkDir(folder, func(path string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if files[path] = lab.Must(file.Info()).Mode().String(); file.Type().IsRegular() {
			files[path] += string(lab.Must(os.ReadFile(path)))
		}
		return nil
	}))
	return files
}

func TestDamageIsNamedWithTheWayOut(t *testing.T) {
	healthy := lab.NewUser(t)
	healthy.Run("create cluster shop --provider sim")
	backup := filepath.Join(t.TempDir(), "backup")
	healthy.Run("backup %s", backup)
	healthy.Run("plane stop")
	healthy.Run("plane status")

	const database, log, wayOut = "etcd/member/snap/db", "etcd/member/wal", "slipway restore BACKUP"
	cutTo := func(size int64) func(string) error { return func(path string) error { return os.Truncate(path, size) } }
	rewrite := func(edit func([]byte) []byte) func(string) error {
		return func(path string) error { return os.WriteFile(path, edit(lab.Must(os.ReadFile(path))), 0o600) }
	}
	overwriteFrom := func(offset int) func(string) error {
		return rewrite(func(content []byte) []byte {
			return append(content[:offset], bytes.Repeat([]byte{0xa5}, len(content)-offset)...)
		})
	}
	inSegment := func(damage func(string) error) func(string) error {
		return func(folder string) error { return damage(lab.Must(filepath.Glob(folder + "/*.wal"))[0]) }
	}
	for _, c := range []struct {
		name, file string
		damage     func(path string) error
		wayOut     string
	}{
		{"a short database", database, cutTo(20000), wayOut},
		{"a database of noise", database, overwriteFrom(0), wayOut},
		{"a database with only its head", database, overwriteFrom(2 * os.Getpagesize()), wayOut},
		{"an unreadable object", database, rewrite(func(content []byte) []byte {
			return bytes.ReplaceAll(content, []byte(`"kind":"Cluster","metadata":{`), []byte(`"kind":"Cluster","metadata":!`))
		}), wayOut},
		{"a short log", log, inSegment(cutTo(100000)), wayOut},
		{"a log of noise", log, inSegment(overwriteFrom(5000)), wayOut},
		{"no log", log, os.RemoveAll, wayOut},
		{"an empty CA", "ca.json", cutTo(0), "Remove it"},
		{"an empty format", "format", cutTo(0), "is 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			user := lab.NewUser(t)
			user.ByProvider["sim"] = healthy.ByProvider["sim"]
			lab.Must(lab.Output(exec.CommandContext(t.Context(), "cp", "-Rp", healthy.State, user.State)))
			path, store := filepath.Join(user.State, c.file), filepath.Join(user.State, "etcd")
			lab.Check(t, c.damage(path))
			before := contentOf(t, store)
			assertFails(user, "plane status", path+" is damaged", c.wayOut)
			assertFails(user, "get clusters", path+" is damaged", c.wayOut)
			if !maps.Equal(before, contentOf(t, store)) {
				t.Error("etcd's files were changed")
			}
			switch c.name {
			case "an empty CA":
				lab.Check(t, os.Remove(path))
				user.Run("get cluster shop")
			case "a short log":
				lab.Check(t, os.Rename(store, store+".damaged"))
				user.Run("restore %s", backup)
				user.Run("get cluster shop")
			}
		})
	}
}

func TestAWaitingCommandSaysThatTheStateIsDamaged(t *testing.T) {
	user := lab.NewUser(t)
	user.Run("sim fault deny instance")
	created := make(chan error)
	go func() {
		_, err := user.Try("create cluster shop --provider sim --timeout 3m")
		created <- err
	}()
	user.Await("why cluster shop", "denied instance")
	lab.Check(t, os.Truncate(user.State+"/ca.json", 0))
	user.KillPlane()
	lab.AssertContains(t, errors.Join(<-created, errors.New("it ended")).Error(), "exit status 1", "ca.json is damaged", "The work is stopped")
}

func TestAFullDiskIsNamedAndTheWorkGoesOnOnceThereIsRoom(t *testing.T) {
	disk := t.TempDir()
	if runtime.GOOS != "linux" || exec.CommandContext(t.Context(), "mount", "-t", "tmpfs", "-o", "size=130m", "tmpfs", disk).Run() != nil {
		t.Skip("it needs the right to mount a small disk")
	}
	t.Cleanup(func() { lab.Must(lab.Output(exec.Command("umount", "--lazy", disk))) }) //nolint:noctx // The test's context has ended.
	user := lab.NewUser(t)
	user.State = disk + "/state"
	user.Run("create cluster shop --provider sim")
	user.Run("create cluster blog --provider sim")

	// With little room, nothing is added, and a delete and a start still work.
	lab.Check(t, os.WriteFile(disk+"/much", make([]byte, 60<<20), 0o600))
	assertFails(user, "create cluster more --provider sim", "the disk of "+user.State+" is full")
	user.Run("plane stop")
	user.Run("delete cluster blog --yes")

	user.Run("sim fault deny instance")
	deleted := make(chan error)
	go func() {
		_, err := user.Try("delete cluster shop --yes --timeout 3m")
		deleted <- err
	}()
	user.Await("why cluster shop", "denied instance")
	if os.WriteFile(disk+"/rest", make([]byte, 70<<20), 0o600) == nil {
		t.Fatal("the disk is not full")
	}
	if user.PlaneIsDown() != nil { // It would die of itself, once etcd needs more room.
		user.KillPlane()
	}
	lab.AssertContains(t, errors.Join(<-deleted, errors.New("it ended")).Error(), "exit status 1", "the disk of "+user.State+" is full")
	assertFails(user, "plane status", "is full")
	assertFails(user, "get clusters", "is full")

	lab.Check(t, os.Remove(disk+"/rest"))
	user.Run("sim fault clear")
	user.AwaitNoClusters()
}

func TestOnlyAFolderOfSlipwaysIsUsed(t *testing.T) {
	for _, c := range []struct {
		files   []string
		refused bool
	}{
		{[]string{"kubeconfig"}, true},
		{[]string{"format", "kubeconfig"}, true},
		{[]string{"clusters/prod/shop.yaml"}, true},
		{[]string{"etcd/member/snap/db"}, true},
		{[]string{"lost+found/file", "clusters/default/shop.backup", "sim/cloud.jsonl.new"}, false},
	} {
		user := lab.NewUser(t)
		user.ByProvider["sim"] = user.State + "/sim"
		for _, file := range c.files {
			path := filepath.Join(user.State, file)
			lab.Check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("precious"), 0o600)))
		}
		if !c.refused {
			user.Run("get clusters")
			continue
		}
		before := contentOf(t, user.State)
		for _, commandLine := range []string{"get clusters", "plane status", "plane run"} {
			assertFails(user, commandLine, "files that are not Slipway's", "Set SLIPWAY_HOME")
		}
		if after := contentOf(t, user.State); !maps.Equal(before, after) {
			t.Errorf("a folder with %s now has %v", c.files, after)
		}
	}
}

func TestAStateFolderWorksBesideTheUsersFilesAndWithoutItsFormat(t *testing.T) {
	user := lab.NewUser(t)
	user.Run("create cluster shop --provider sim")
	lab.Check(t, os.WriteFile(user.State+"/notes", nil, 0o600))
	user.Run("get cluster shop")
	lab.Check(t, os.Remove(user.State+"/format"))
	user.Run("get cluster shop")
}
