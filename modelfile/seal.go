package modelfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"

	"github.com/tarn-rc/tarn/internal/settings"
)

// A file follows each node's digest with a checksum of its settings. An edited
// node is then refused before it is built, so that it neither passes for the
// owner of the old states nor allocates whatever a wrong size asks for.

// seal appends to a node's digest a checksum of its settings. A node whose settings were
// edited is then refused before it is built. So it cannot accept the old node's states, or
// allocate whatever a wrong size asks for.
func seal(digest []byte, tree settings.Tree) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(digest), checksum(tree))
}

// unseal returns the digest, or nil if the file has none.
func unseal(sealed []byte, tree settings.Tree) ([]byte, error) {
	digest := sealed[:min(len(sealed), sha256.Size)]
	if len(sealed) > 0 && !bytes.Equal(sealed, seal(digest, tree)) {
		return nil, errors.New(`its settings have changed since it was saved; if that is meant, delete its "digest"`)
	}
	return digest, nil
}

// checksum ignores the order of keys and the spelling of numbers, which other
// programs change when they rewrite JSON.
func checksum(t settings.Tree) uint32 {
	text := t.Text
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatUint(math.Float64bits(cmp.Or(x, 0)), 16) // -0 counts as 0
	}
	sum := crc32.ChecksumIEEE([]byte(text))
	for i, item := range t.Items {
		if t.Shape == settings.List {
			item.Key = strconv.Itoa(i)
		}
		sum += crc32.ChecksumIEEE(fmt.Appendf(nil, "%s=%d", item.Key, checksum(item)))
	}
	return sum
}
