package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/tarn-rc/tarn/internal/atomicfile"
)

// The files of a study folder.
const (
	headerFile  = "study.json"
	journalFile = "trials.jsonl"
	lockFile    = "lock"
)

// ErrLocked means that another process is running a folder's study.
var ErrLocked = errors.New("is in use by another sweep")

// Open reads the study in a folder, which may still be running.
func Open(dir string) (*Result, error) {
	h, err := readHeader(dir)
	if err != nil {
		return nil, err
	}
	result := h.result()
	if result.Trials, _, err = readJournal(dir, h); err != nil {
		return nil, err
	}
	return result, nil
}

// folder is a study folder that this process has locked.
type folder struct {
	lock    *flock.Flock
	journal *os.File
	synced  time.Time
}

// openFolder creates or resumes a study's folder, and returns its trials.
func openFolder(s Study) (f *folder, trials []Trial, err error) {
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return nil, nil, fmt.Errorf("sweep: %w", err)
	}
	// NFS gives an exclusive lock only on a file that is open for writing.
	f = &folder{lock: flock.New(filepath.Join(s.Dir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, nil, fmt.Errorf("sweep: cannot lock %s: %w", f.lock.Path(), err)
	} else if !locked {
		return nil, nil, fmt.Errorf("sweep: %s %w", s.Dir, ErrLocked)
	}
	if trials, err = f.open(s); err != nil {
		return nil, nil, errors.Join(err, f.lock.Unlock())
	}
	return f, trials, nil
}

func (f *folder) open(s Study) ([]Trial, error) {
	h := newHeader(s)
	if err := h.identify(s); err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	stored, missing := readHeader(s.Dir)
	switch text := stored.difference(h); {
	case missing != nil && !errors.Is(missing, fs.ErrNotExist):
		return nil, missing
	case missing == nil && text != "":
		return nil, fmt.Errorf("sweep: %s %w: %s; give the same settings and data, or a new folder", s.Dir, ErrOtherStudy, text)
	}
	trials, whole, err := readJournal(s.Dir, h)
	if missing != nil && (err != nil || len(trials) > 0) {
		return nil, fmt.Errorf("sweep: %s has a %s but no %s, so its trials cannot be resumed", s.Dir, journalFile, headerFile)
	}
	if err != nil {
		return nil, err
	}
	if missing != nil || stored.Trials != h.Trials {
		err = atomicfile.Write(filepath.Join(s.Dir, headerFile), func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(h)
		})
	}
	if err == nil {
		f.journal, err = openAt(filepath.Join(s.Dir, journalFile), whole)
	}
	if err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	return trials, nil
}

// openAt opens a file to write on from a place, and drops what follows it.
func openAt(path string, size int64) (*os.File, error) {
	if err := os.Truncate(path, size); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

// readJournal returns the trials by number, and the size of the whole lines. A
// last line without its end is a write that was cut short.
func readJournal(dir string, h header) (trials []Trial, whole int64, err error) {
	path := filepath.Join(dir, journalFile)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fmt.Errorf("sweep: %w", err)
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	for line := range bytes.Lines(text) {
		var t Trial
		if err = json.Unmarshal(line, &t); err == nil && !h.holds(t) {
			err = errors.New("it is not a trial of this study")
		}
		if err != nil {
			return nil, 0, fmt.Errorf("sweep: %s is damaged at line %d (delete the line to run its trial again): %w", path, len(trials)+1, err)
		}
		trials = append(trials, t)
	}
	slices.SortStableFunc(trials, func(a, b Trial) int { return a.Number - b.Number })
	return slices.CompactFunc(trials, func(a, b Trial) bool { return a.Number == b.Number }), int64(len(text)), nil
}

func (h header) holds(t Trial) bool {
	return t.Number > 0 && t.Status != "" && len(t.Point) == len(h.Space) && len(t.Params) == len(h.Space) &&
		(t.Status != Complete || len(t.Scores) == h.Seeds)
}

// append records trials. The write outlives the process at once. To outlive the
// machine it must reach the disk, which quick trials wait for once a second.
func (f *folder) append(trials []Trial) error {
	var lines bytes.Buffer
	for _, t := range trials {
		if err := json.NewEncoder(&lines).Encode(t); err != nil {
			return fmt.Errorf("sweep: trial %d: %w", t.Number, err)
		}
	}
	_, err := lines.WriteTo(f.journal)
	if err == nil && time.Since(f.synced) > time.Second {
		err, f.synced = f.journal.Sync(), time.Now()
	}
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	return nil
}

func (f *folder) close() error {
	return errors.Join(f.journal.Sync(), f.journal.Close(), f.lock.Unlock())
}
