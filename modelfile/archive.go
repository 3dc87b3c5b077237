package modelfile

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/memory"
)

// A file that someone has compressed may unpack to spareBytes more than
// maxExpansion times its size. Tarn itself does not compress: weights barely shrink.
const (
	maxExpansion = 16
	spareBytes   = 32 << 20
)

// archiveWriter adds members to a zip, and keeps the first error.
type archiveWriter struct {
	zip    *zip.Writer
	buffer *bufio.Writer
	err    error
}

func writeArchive(w io.Writer, manifest []byte, arrays arrayList, parts [][]byte) error {
	a := &archiveWriter{zip: zip.NewWriter(w), buffer: bufio.NewWriterSize(nil, 1<<15)}
	a.bytes(manifestName, manifest)
	for _, array := range arrays {
		a.matrix(array.name, array.matrix)
	}
	for k, part := range parts {
		a.bytes(partName(k), part)
	}
	if a.err != nil {
		return a.err
	}
	return a.zip.Close()
}

func (a *archiveWriter) bytes(name string, contents []byte) {
	a.member(name, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

// member calls fill twice. The first pass finds the size and the checksum, which
// a reader that streams needs before the contents of an uncompressed member.
func (a *archiveWriter) member(name string, fill func(io.Writer) error) {
	if a.err != nil {
		return
	}
	var m checksumWriter
	if a.err = fill(&m); a.err != nil {
		return
	}
	const earliest, version = 1<<5 | 1, 20 // 1 January 1980, and zip 2.0
	w, err := a.zip.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Store, CreatorVersion: version, ReaderVersion: version,
		ModifiedDate: earliest, //nolint:staticcheck // CreateRaw ignores Modified.
		CRC32:        m.checksum, CompressedSize64: m.size, UncompressedSize64: m.size})
	a.err = err
	if err != nil {
		return
	}
	a.buffer.Reset(w)
	if a.err = fill(a.buffer); a.err == nil {
		a.err = a.buffer.Flush()
	}
}

// checksumWriter keeps the size and the checksum of what is written to it.
type checksumWriter struct {
	size     uint64
	checksum uint32
}

func (m *checksumWriter) Write(p []byte) (int, error) {
	m.size += uint64(len(p))
	m.checksum = crc32.Update(m.checksum, crc32.IEEETable, p)
	return len(p), nil
}

// archive is a file that is being read. It reads each member at most once, so
// the file's size bounds the memory that its arrays take.
type archive struct {
	unread map[string]*zip.File
	loaded map[string]mat.Matrix
}

func openArchive(r io.ReaderAt, size int64) (*archive, *manifest, error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		start := make([]byte, 2)
		_, _ = r.ReadAt(start, 0)
		if string(start) == "PK" {
			return nil, nil, fmt.Errorf("the file is cut short or damaged (%w)", err)
		}
		return nil, nil, fmt.Errorf("not a model file (%w)", err)
	}
	a := &archive{unread: map[string]*zip.File{}, loaded: map[string]mat.Matrix{}}
	unpacked := 0.0
	for _, member := range z.File {
		if a.unread[member.Name] != nil {
			return nil, nil, fmt.Errorf("the file holds %.100q twice", member.Name)
		}
		a.unread[member.Name] = member
		unpacked += float64(member.UncompressedSize64)
	}
	switch member := a.unread[manifestName]; {
	case member == nil:
		return nil, nil, errors.New("not a model file: it is a zip without " + manifestName)
	case member.UncompressedSize64 > maxManifestBytes:
		return nil, nil, fmt.Errorf("%s has %d bytes, and the limit is %d", manifestName, member.UncompressedSize64, maxManifestBytes)
	case unpacked > maxExpansion*float64(size)+spareBytes:
		return nil, nil, fmt.Errorf("the file has %d bytes, and claims to unpack to %.0f; it is damaged, or must be stored uncompressed", size, unpacked)
	}
	text, err := a.bytes(manifestName)
	if err != nil {
		return nil, nil, err
	}
	m, err := parseManifest(text)
	if err != nil {
		return nil, nil, err
	}
	const copies = 2 // a node repacks its weights
	return a, m, memory.Check("loading the model", copies*unpacked/8)
}

// member hands use the contents of a member and their size, then tests its checksum.
func (a *archive) member(name string, use func(r io.Reader, size int64) error) error {
	member := a.unread[name]
	if member == nil {
		return fmt.Errorf("%.100q is missing from the file", name)
	}
	delete(a.unread, name)
	r, err := member.Open()
	if err == nil {
		err = use(r, int64(member.UncompressedSize64))
		// A bad checksum explains any other error.
		if _, damage := io.Copy(io.Discard, r); damage != nil {
			err = damage
		}
		err = errors.Join(err, r.Close())
	}
	if err != nil {
		return fmt.Errorf("%.100q is damaged: %w", name, err)
	}
	return nil
}

// bytes returns the contents of a member.
func (a *archive) bytes(name string) (contents []byte, err error) {
	err = a.member(name, func(r io.Reader, _ int64) (err error) {
		contents, err = io.ReadAll(r)
		return err
	})
	return contents, err
}

// checkAllRead refuses arrays that the manifest has lost track of.
func (a *archive) checkAllRead() error {
	for _, name := range slices.Sorted(maps.Keys(a.unread)) {
		if strings.HasSuffix(name, extension) && !strings.HasPrefix(name, "__MACOSX/") {
			return fmt.Errorf("the file holds %.100q, which %s does not mention", name, manifestName)
		}
	}
	return nil
}
