// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// unfinished has the names of the temporary files being written.
var unfinished sync.Map

// Abandon removes the temporary files of all unfinished writes, for a program
// that is about to exit.
func Abandon() {
	for name := range unfinished.Range {
		_ = os.Remove(name.(string))
	}
}

// Check returns the error that would keep [Write] from starting, and changes nothing.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil // opening a pipe would end it for its reader
	}
	enough := errors.New("checked")
	if err := Write(path, func(io.Writer) error { return enough }); !errors.Is(err, enough) {
		return err
	}
	return nil
}

// Write replaces the file at path with what fill writes, which is buffered. If
// fill fails, panics or is never finished, the old file is left as it was. A
// symbolic link is followed, and an existing file keeps its permissions and is
// not replaced if they forbid writing. A pipe or a device cannot be replaced, and
// is written to directly. Nor can a file that is a mount point, as in a container,
// or is in a folder that cannot be written: the finished bytes are copied into it.
func Write(path string, fill func(io.Writer) error) error {
	info, missing := os.Stat(path)
	if missing == nil {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return errors.Join(buffered(file, fill), file.Close())
		}
		_ = file.Close()
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path // a new file
	}
	file, err := begin(target)
	if missing == nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
		return stage(path, fill)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "create", Path: path, Err: cause.Err} // not the temporary name
	} else if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It acts only after another error.
	unfinished.Store(file.Name(), nil)
	defer unfinished.Delete(file.Name())
	if err = buffered(file, fill); err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if _, renaming := errors.AsType[*os.LinkError](err); renaming && missing == nil {
		return overwrite(path, file.Name())
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == file.Name() {
		cause.Path = path
	}
	return err
}

// stage fills a file in the temporary directory, and copies it into path.
func stage(path string, fill func(io.Writer) error) error {
	file, err := os.CreateTemp("", "tarn-")
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	defer os.Remove(file.Name()) //nolint:errcheck // The result does not depend on it.
	unfinished.Store(file.Name(), nil)
	defer unfinished.Delete(file.Name())
	if err := errors.Join(buffered(file, fill), file.Close()); err != nil {
		return err
	}
	return overwrite(path, file.Name())
}

// overwrite copies a finished file into the one at path. What lies past the old
// end goes first, so that a disk without room for it leaves the old contents.
func overwrite(path, finished string) error {
	from, err := os.Open(finished)
	if err != nil {
		return err
	}
	defer from.Close() //nolint:errcheck // It was only read.
	to, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	size, badSize := from.Seek(0, io.SeekEnd)
	old, badOld := to.Seek(0, io.SeekEnd)
	if err := errors.Join(badSize, badOld); err != nil {
		return errors.Join(err, to.Close())
	}
	if _, err := io.Copy(to, io.NewSectionReader(from, old, max(0, size-old))); err != nil {
		return errors.Join(err, to.Truncate(old), to.Close())
	}
	if _, err = io.Copy(io.NewOffsetWriter(to, 0), io.NewSectionReader(from, 0, old)); err == nil {
		err = errors.Join(to.Truncate(size), to.Sync())
	}
	return errors.Join(err, to.Close())
}

func buffered(file io.Writer, fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 1<<16)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}
