package sweep_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/sweep"
)

// NFS refuses an exclusive lock on a file that is open only for reading.
func TestTheLockIsOpenForWriting(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s, writable := sample(dir), false
	s.Trials, s.Progress = 1, func(sweep.Progress) {
		open, _ := filepath.Glob("/proc/self/fd/*")
		for _, link := range open {
			if target, _ := os.Readlink(link); target == filepath.Join(dir, "lock") {
				info, err := os.Lstat(link) // its permissions are the mode that it was opened in
				writable = err == nil && info.Mode()&0o200 != 0
			}
		}
	}
	run(t, s)
	assert.True(t, writable)

	s.Dir = t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(s.Dir, "lock"), 0o700))
	_, err = s.Run(t.Context())
	assert.ErrorContains(t, err, "cannot lock "+filepath.Join(s.Dir, "lock"))
}
