// Package pdftest reads back the text of a page that package pdf wrote.
package pdftest

import (
	"bytes"
	"compress/zlib"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

var (
	shownText = regexp.MustCompile(`(?s)Td \((.*?)\) Tj ET`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\(`, `(`, `\)`, `)`, `\r`, "\r")
)

// Lines returns the lines of text on the page, which is the file's first stream.
func Lines(t *testing.T, file []byte) (lines []string) {
	t.Helper()
	_, stream, _ := bytes.Cut(file, []byte("stream\n"))
	reader, err := zlib.NewReader(bytes.NewReader(stream))
	require.NoError(t, err)
	page, err := io.ReadAll(reader)
	require.NoError(t, err)
	for _, match := range shownText.FindAllStringSubmatch(string(page), -1) {
		line, err := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().String(unescaper.Replace(match[1]))
		require.NoError(t, err)
		lines = append(lines, line)
	}
	return lines
}
