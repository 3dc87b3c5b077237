package modelfile_test

import (
	"archive/zip"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
)

// limitMemory makes a model that the fuzzer has inflated an error, not a long wait.
func limitMemory(f *testing.F) {
	before := debug.SetMemoryLimit(100 << 20)
	f.Cleanup(func() { debug.SetMemoryLimit(before) })
}

// exercise runs and saves what was accepted. Running may fail, but not panic.
func exercise(t *testing.T, f *modelfile.File) {
	if f.Model != nil && f.Model.InputWidth() < 100 {
		_, _ = f.Model.Run(t.Context(), wave(0, 2, f.Model.InputWidth()), graph.From(f.State))
	}
	reload(t, f)
}

// FuzzLoad replaces one member of a sample and seals and zips it again, so that
// checksums do not stop every change. Member 255 stands for the whole file.
func FuzzLoad(f *testing.F) {
	limitMemory(f)
	paths, err := filepath.Glob(filepath.Join(samples, "*.tarn"))
	require.NoError(f, err)
	var files []members
	for i, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		files = append(files, unpack(f, data))
		for k, name := range slices.Sorted(maps.Keys(files[i])) {
			if name == "manifest.json" || name == "state/values.npy" || filepath.Base(path) == "sparse.tarn" {
				f.Add(uint8(i), uint8(k), files[i][name])
			}
		}
		if i == 0 {
			f.Add(uint8(i), uint8(255), data)
		}
	}
	f.Fuzz(func(t *testing.T, file, member uint8, data []byte) {
		if member != 255 {
			changed := maps.Clone(files[int(file)%len(files)])
			changed[slices.Sorted(maps.Keys(changed))[int(member)%len(changed)]] = data
			changed["manifest.json"] = modelfile.Reseal(changed["manifest.json"])
			data = changed.pack(t, zip.Store)
		}
		if loaded, err := modelfile.Parse(data); err == nil {
			exercise(t, loaded)
		}
	})
}

func FuzzSpec(f *testing.F) {
	limitMemory(f)
	f.Add(fullSpec)
	f.Add(partsSpec)
	for rest := range specMistakes {
		if len(rest) < 200 {
			f.Add(specStart + rest)
		}
	}
	for _, node := range byHand {
		f.Add(specStart + "  x: {inputs: u, " + node[1:])
	}
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := modelfile.ParseSpec([]byte(text))
		if err != nil {
			require.ErrorAs(t, err, new(*modelfile.SpecError))
			return
		}
		if model, err := spec.WithSizes(modelfile.Sizes{Feedback: 2, Driver: 1, Output: 2}).Build(1); err == nil {
			exercise(t, &modelfile.File{Model: model, State: model.NewState()})
		}
	})
}
