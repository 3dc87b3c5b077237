package modelfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"maps"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
)

// refused checks that loading fails with that message, in little memory.
func refused(t *testing.T, data []byte, want string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := modelfile.Parse(data)
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, want)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20), want)
}

func TestATruncatedFileIsRefused(t *testing.T) {
	data := encode(t, forecaster(t))
	for n := 2; n < len(data); n += 13 {
		_, err := modelfile.Parse(data[:n])
		require.ErrorContains(t, err, "cut short", n)
	}
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	data := encode(t, forecaster(t))
	for at := 0; at < len(data); at += 23 {
		damaged := bytes.Clone(data)
		damaged[at] ^= 1 << (at % 8)
		if loaded, err := modelfile.Parse(damaged); err == nil {
			require.True(t, bytes.Equal(data, encode(t, loaded)), "byte %d", at)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	refused(t, nil, "not a model file")
	refused(t, []byte("time,x\n1,2\n"), "not a model file")
	refused(t, members{"x.npy": nil}.pack(t, zip.Store), "a zip without manifest.json")
	refused(t, members{"manifest.json": []byte(`{"name": "an app"}`)}.pack(t, zip.Store), "not a model file")
	refused(t, members{"manifest.json": []byte(`{"format": "tarn", "version": 1}`)}.pack(t, zip.Store), "neither a model nor a state")
	refused(t, members{"manifest.json": nil, "bomb": make([]byte, 40<<20)}.pack(t, zip.Deflate), "claims to unpack")
	_, err := modelfile.Load(t.TempDir())
	require.ErrorContains(t, err, "want a file")

	_, err = modelfile.Parse(members{"manifest.json": []byte(`{"format": "tarn", "version": 3, "graph": 7}`)}.pack(t, zip.Store))
	require.ErrorIs(t, err, modelfile.ErrNewerVersion)
	require.ErrorContains(t, err, "has format 3, and this release reads up to 2")
}

func TestAFileThatWasZippedAgainLoads(t *testing.T) {
	data := encode(t, forecaster(t))
	again := unpack(t, data)
	again["nodes/"], again[".DS_Store"], again["__MACOSX/state/._held.npy"] = nil, nil, nil
	loaded, err := modelfile.Parse(again.pack(t, zip.Deflate))
	require.NoError(t, err)
	assert.Equal(t, data, encode(t, loaded))
}

func TestAnInconsistentFileIsRefused(t *testing.T) {
	const manifest, bias, sparse = "manifest.json", "nodes/2/weights/bias.npy", "nodes/2/weights/recurrent/"
	good := unpack(t, encode(t, forecaster(t)))
	word := func(member string, at int) string { return string(good[member][128+at:][:8]) }
	for _, c := range []struct{ member, old, new, want string }{
		{manifest, `"units": 40`, `"units": 16000000`, "recurrent is 40×40; want 16000000×16000000"},
		{manifest, `"units": 40`, `"units": 40, "units": 4`, "units is given twice"},
		{manifest, `"units": 40`, `"unitz": 40`, `did you mean "units"?`},
		{manifest, `"leak_rate": 1`, `"leak_rate": 2`, "leak_rate is 2"},
		{manifest, `"leak_rate": 1`, `"leak_rate": null`, "leak_rate is empty"},
		{manifest, `"leak_rate": 1`, `"leak_rate": [1]`, "leak_rate is a list of 1"},
		{manifest, `"esn_layer"`, `"mine"`, "call modelfile.Register[graph.Node] before loading"},
		{manifest, `"standardize"`, `"concatenate"`, "has no Restore method"},
		{manifest, `"state_size": 40`, `"state_size": 41`, "was saved with width 40 and 41 state values"},
		{manifest, `"weights": {}`, `"weights": null`, "its weights are missing"},
		{manifest, `"bias": "nodes/2/weights/bias",`, ``, `holds "nodes/2/weights/bias.npy", which manifest.json does not mention`},
		{manifest, `weights/bias"`, `weights/bios"`, `"nodes/2/weights/bios.npy" is missing`},
		{manifest, `"name": "scaled"`, `"name": "other"`, `node "x": refers to "scaled", which is not a node before it`},
		{manifest, `"to": "u"`, `"to": "x"`, "only an Input can be fed"},
		{manifest, `"feeds"`, `"feed"`, `unknown field "feed"`},
		{manifest, `"step": "199"`, `"step": "-1"`, "its step is -1"},
		{manifest, `"digest": "`, `"digest": "AAAA`, "the state belongs to a model with other"},
		{manifest, `}`, ``, "manifest.json is damaged"},
		{bias, "(40,), }           ", "(4000000000000,), }", "its shape is [4000000000000]"},
		{bias, "(40,), }   ", "(-4,-10), }", "its shape is not"},
		{bias, "<f8", "<f4", `want "<f8"`},
		{bias, "False, 'shape': (40,), }", "True, 'shape': (40,), }", "fortran_order true"},
		{bias, "\n", " ", "no .npy header"},
		{bias, "NUMPY\x01", "NUMPY\x02", "no .npy header"},
		{bias, word(bias, 0), "\x00\x00\x00\x00\x00\x00\xf8\x7f", "bias has NaN"},
		{sparse + "indptr.npy", word(sparse+"indptr.npy", 16), "\xff\xff\xff\x7f\x00\x00\x00\x00", "disagree"},
		{sparse + "indices.npy", word(sparse+"indices.npy", 0), "\xff\xff\xff\x7f\x00\x00\x00\x00", "outside a 40×40 matrix"},
	} {
		bad := maps.Clone(good)
		require.Contains(t, string(good[c.member]), c.old)
		replacement := c.new
		if c.member != manifest { // an array's header keeps its length
			replacement = (c.new + "  ")[:len(c.old)]
		}
		bad[c.member] = bytes.Replace(good[c.member], []byte(c.old), []byte(replacement), 1)
		bad[manifest] = modelfile.Reseal(bad[manifest])
		refused(t, bad.pack(t, zip.Store), c.want)
	}
}

func TestAnEditedNodeIsRefusedBeforeItIsBuilt(t *testing.T) {
	model := chain(t, nodes.PoolSamples{Capacity: 10}, nodes.Power{Exponent: new(1e6)})
	file := unpack(t, encode(t, &modelfile.File{Model: model}))
	saved := file["manifest.json"]
	file["manifest.json"] = bytes.Replace(saved, []byte(`"capacity": 10`), []byte(`"capacity": 100000000`), 1)
	refused(t, file.pack(t, zip.Store), `node "a": its settings have changed since it was saved`)

	var generic any // sorts the keys and respells 1e+06
	require.NoError(t, json.Unmarshal(saved, &generic))
	file["manifest.json"], _ = json.Marshal(generic)
	loaded, err := modelfile.Parse(file.pack(t, zip.Store))
	require.NoError(t, err)
	assert.Equal(t, model.Fingerprint(), loaded.Model.Fingerprint())
}

func TestLostWeightsAreNotDrawnAgain(t *testing.T) {
	for _, node := range []string{
		`"type": "esn_layer", "units": 4`,
		`"type": "esn_layer", "units": 4, "topology": {"type": "file", "path": "absent.csv"}`,
		`"type": "optical_reservoir", "grid": {"columns": 2, "rows": 2, "width": 1, "height": 1, "wavelength": 1}`,
	} {
		_, err := modelfile.Parse(members{"manifest.json": []byte(`{"format": "tarn", "version": 1, "graph": {"outputs": ["x"], "nodes": [
		{"name": "u", "width": 1, "settings": {"type": "input", "width": 1}, "weights": {}},
		{"name": "x", "inputs": ["u"], "width": 4, "state_size": 8, "settings": {` + node + `}, "weights": {}}]}}`)}.pack(t, zip.Store))
		require.ErrorContains(t, err, `node "x": its weights are missing`)
	}
}
