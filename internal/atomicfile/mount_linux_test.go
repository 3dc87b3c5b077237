package atomicfile_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/internal/atomicfile"
)

// It runs itself again in namespaces of its own, where it may mount.
func TestABindMountedFileIsWritten(t *testing.T) {
	dir := os.Getenv("MOUNT_IN")
	if dir == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "MOUNT_IN="+t.TempDir())
		child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}}
		out, err := child.CombinedOutput()
		if child.ProcessState == nil {
			t.Skip("no namespaces: ", err)
		}
		require.NoError(t, err, "%s", out)
		return
	}
	host, container := filepath.Join(dir, "host"), filepath.Join(dir, "container")
	path := filepath.Join(container, "out")
	require.NoError(t, os.Mkdir(container, 0o700))
	require.NoError(t, syscall.Mount("tmpfs", container, "tmpfs", 0, ""))
	require.NoError(t, os.WriteFile(host, []byte("old"), 0o600))
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, syscall.Mount(host, path, "", syscall.MS_BIND, ""))
	for _, flags := range []uintptr{0, syscall.MS_RDONLY} { // as in docker run --read-only
		require.NoError(t, syscall.Mount("", container, "", syscall.MS_REMOUNT|syscall.MS_BIND|flags, ""))
		require.NoError(t, atomicfile.Check(path))
		for _, want := range []string{"a longer text", "short"} {
			require.NoError(t, atomicfile.Write(path, text(want, nil)))
			require.ErrorIs(t, atomicfile.Write(path, text("lost", io.ErrNoProgress)), io.ErrNoProgress)
			require.Equal(t, want, read(t, host))
		}
		entries, err := os.ReadDir(container)
		require.NoError(t, err)
		require.Len(t, entries, 1)
	}
}
