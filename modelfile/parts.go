package modelfile

import (
	"bytes"
	"errors"
	"fmt"
)

// A file's parts are whole model files, stored as members of its archive.

var errNestedParts = errors.New("a part has parts of its own")

func partName(k int) string { return fmt.Sprintf("parts/%d.tarn", k) }

func encodeParts(parts []*File) (encoded [][]byte, _ error) {
	for k, part := range parts {
		var contents bytes.Buffer
		err := errNestedParts
		if part == nil {
			err = errors.New("it is nil")
		} else if part.Parts == nil {
			err = part.write(&contents)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", partName(k), err)
		}
		encoded = append(encoded, contents.Bytes())
	}
	return encoded, nil
}

func (a *archive) parts(count int) (parts []*File, _ error) {
	for k := range count {
		contents, err := a.bytes(partName(k))
		if err != nil {
			return nil, err
		}
		inner, m, err := openArchive(bytes.NewReader(contents), int64(len(contents)))
		if err == nil && m.Parts != 0 {
			err = errNestedParts
		}
		var part *File
		if err == nil {
			part, err = inner.file(m)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", partName(k), err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}
