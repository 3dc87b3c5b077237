// Package graphvizcache keeps go-graphviz's cache in the user's own directory.
//
// While it is initialised, go-graphviz caches compiled code under $TMPDIR. The
// first user of a machine owns that cache, and every other user's program then
// panics at its start. So this package moves TMPDIR until [Restore] is called.
//
// Go initialises packages in the order of their paths, each once its imports
// are ready. This one comes before github.com/tetratelabs/wazero, which
// go-graphviz waits for, as long as it imports next to nothing. Package viz
// tests that.
package graphvizcache

import (
	"os"
	"strconv"
)

var original, wasSet = os.LookupEnv("TMPDIR")

var chosen = directory()

func init() { _ = os.Setenv("TMPDIR", chosen) }

// filled marks a cache that has its code. Until then it needs room, since
// go-graphviz panics on a full disk too.
const (
	filled = "/filled"
	room   = 16 << 20
)

// directory returns a directory that can be written, or else a path under which
// none can be made, so that go-graphviz does without a cache.
func directory() string {
	cache, err := os.UserCacheDir()
	dir := cache + "/tarn-" + strconv.Itoa(os.Getuid()) // sudo can keep another user's home
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return os.DevNull
	}
	size := 1
	if _, err := os.Stat(dir + filled); err != nil {
		size = room
	}
	probe := dir + "/probe" + strconv.Itoa(os.Getpid())
	defer os.Remove(probe) //nolint:errcheck // It may not have been made.
	if os.WriteFile(probe, make([]byte, size), 0o600) != nil {
		return os.DevNull
	}
	return dir
}

// Restore puts TMPDIR back. Call it from the init of a package that imports
// go-graphviz.
func Restore() {
	if _, err := os.Stat(chosen + filled); err != nil && chosen != os.DevNull {
		_ = os.WriteFile(chosen+filled, nil, 0o600)
	}
	if wasSet {
		_ = os.Setenv("TMPDIR", original)
	} else {
		_ = os.Unsetenv("TMPDIR")
	}
}
