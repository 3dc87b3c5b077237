// Package graphvizcache gives go-graphviz a cache that it cannot trip over.
//
// While it is initialised, go-graphviz caches compiled code in the temporary
// directory, and panics if that cache is another user's, is damaged or has no
// room. So this package moves the temporary directory until [Restore] is called.
//
// Go initialises packages in the order of their paths, each once its imports
// are ready. This one comes before github.com/tetratelabs/wazero, which
// go-graphviz waits for, as long as it imports only what wazero does.
package graphvizcache

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/cpu"
)

var (
	variable         = "TMPDIR"
	original, wasSet = "", false
	cache, fresh     string // the finished cache, and the one that this process is filling, if any
)

func init() {
	if runtime.GOOS == "windows" {
		variable = "TMP"
	}
	original, wasSet = os.LookupEnv(variable)
	_ = os.Setenv(variable, directory())
}

// directory returns an intact cache, or an empty directory with room for one, or
// else a path under which nothing can be made, so that go-graphviz does without.
func directory() string {
	root, err := os.UserCacheDir()
	root += fmt.Sprint("/tarn-", os.Getuid()) // sudo can keep another user's home
	if err != nil || os.MkdirAll(root, 0o700) != nil {
		return os.DevNull
	}
	cache = root + "/" + key()
	if _, err := os.Lstat(cache); err == nil {
		if sum, err := os.ReadFile(cache + "/sum"); err == nil && len(sum) > 0 && string(sum) == checksum(cache) {
			return cache
		}
		_ = os.RemoveAll(cache)
	}
	if fresh, err = os.MkdirTemp(root, "new"); err != nil {
		return os.DevNull
	}
	const room = 16 << 20             // the code takes 6 MB
	defer os.Remove(fresh + "/probe") //nolint:errcheck // It may not have been made.
	if os.WriteFile(fresh+"/probe", make([]byte, room), 0o600) != nil {
		return os.DevNull
	}
	return fresh
}

// key names all that the compiled code depends on, so an intact cache never misses.
func key() string {
	text := fmt.Append(nil, runtime.GOOS, runtime.GOARCH, cpu.X86, cpu.ARM64)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if strings.HasSuffix(module.Path, "/wazero") || strings.HasSuffix(module.Path, "/go-graphviz") {
				text = fmt.Append(text, module.Version, module.Replace)
			}
		}
	}
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text))
}

// checksum returns the name and checksum of the code in a cache, or "" if it has none.
func checksum(dir string) string {
	names, _ := fs.Glob(os.DirFS(dir), "go-graphviz/*/*")
	if len(names) != 1 {
		return ""
	}
	file, err := os.Open(dir + "/" + names[0])
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // It was only read.
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return fmt.Sprint(names, sum.Sum32())
}

// Restore puts the temporary directory back, and keeps a cache that was just
// filled. Call it from the init of a package that imports go-graphviz.
func Restore() {
	if fresh != "" {
		if sum := checksum(fresh); sum != "" && os.WriteFile(fresh+"/sum", []byte(sum), 0o600) == nil {
			_ = os.Rename(fresh, cache) // fails if another process was first
		}
		_ = os.RemoveAll(fresh)
	}
	if wasSet {
		_ = os.Setenv(variable, original)
	} else {
		_ = os.Unsetenv(variable)
	}
}
