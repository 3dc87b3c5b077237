package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tarn-rc/tarn/internal/atomicfile"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

// standard is the path of standard input or output.
const standard = "-"

// checkOutputs refuses, before any work, an output that cannot be made or that
// would replace an input or another output. Empty paths are flags not given.
func (c *console) checkOutputs(inputs []string, outputs ...string) error {
	var seen []string
	for _, path := range outputs {
		if isStdout(path) {
			continue
		}
		full, _ := filepath.Abs(path)
		if slices.Contains(seen, full) {
			return usagef("two outputs are both %s", path)
		}
		seen = append(seen, full)
		switch existing, err := os.Stat(path); {
		case err != nil:
		case existing.IsDir():
			return usagef("%s is a folder; want a file to write", path)
		case c.isInput(existing, inputs):
			return usagef("%s is an input, and will not be written over", path)
		}
		if err := atomicfile.Check(path); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
		}
	}
	return nil
}

func (c *console) isInput(file os.FileInfo, inputs []string) bool {
	return file.Mode().IsRegular() && slices.ContainsFunc(inputs, func(input string) bool {
		info, err := os.Stat(input)
		if in, ok := c.in.(*os.File); ok && input == standard {
			info, err = in.Stat()
		}
		return err == nil && os.SameFile(file, info)
	})
}

// isStdout reports whether a path names standard output. Were that a file being
// appended to, replacing it would lose what it held.
func isStdout(path string) bool {
	return slices.Contains([]string{"", standard, "/dev/stdout", "/dev/fd/1"}, path)
}

// write fills standard output or, whole or not at all, a file.
func (c *console) write(ctx context.Context, path string, fill func(io.Writer) error) error {
	if isStdout(path) {
		return fill(stoppingWriter{ctx, c.out})
	}
	return atomicfile.Write(path, func(w io.Writer) error { return fill(stoppingWriter{ctx, w}) })
}

// writeTable is write for a table.
func (c *console) writeTable(ctx context.Context, path string, fill func(series.RowWriter) error) error {
	return c.write(ctx, path, func(w io.Writer) error { return fillTable(w, path, fill) })
}

// streamTable is writeTable for answers that cannot be had again. Those that were
// written stay, however the run ends.
func (c *console) streamTable(path string, fill func(series.RowWriter) error) error {
	if isStdout(path) {
		return fillTable(c.out, path, fill)
	}
	file := &lateFile{path: path}
	err := fillTable(file, path, fill)
	if file.opened != nil {
		err = errors.Join(err, file.opened.Close())
	}
	return err
}

// fillTable writes a table in the format that its path names.
func fillTable(w io.Writer, path string, fill func(series.RowWriter) error) error {
	out := tableFormatOf(path).newWriter(w)
	return cmp.Or(fill(out), out.Close()) // the good rows before a failure still count
}

// lateFile leaves what is at its path alone until there is something to write.
type lateFile struct {
	path   string
	opened *os.File
}

func (f *lateFile) Write(p []byte) (_ int, err error) {
	if f.opened == nil && len(p) > 0 {
		f.opened, err = os.Create(f.path)
	}
	if f.opened == nil {
		return 0, err
	}
	return f.opened.Write(p)
}

func (c *console) saveModel(ctx context.Context, path string, m *pipeline.Model) error {
	file, err := m.File()
	if err != nil {
		return err
	}
	return c.write(ctx, path, file.Write)
}

func writeJSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// stoppingWriter fails once the run is interrupted.
type stoppingWriter struct {
	ctx context.Context
	io.Writer
}

func (w stoppingWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}

// stdin returns standard input, from which an interrupt frees a waiting reader.
func (c *console) stdin(ctx context.Context) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, c.in)
		w.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	return r
}

// watchedReader calls a function before each read, with the bytes read so far.
type watchedReader struct {
	io.Reader
	before func(done int) error
	done   int
}

func (r *watchedReader) Read(p []byte) (int, error) {
	if err := r.before(r.done); err != nil {
		return 0, err
	}
	n, err := r.Reader.Read(p)
	r.done += n
	return n, err
}
