package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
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
	trials, _, err := readJournal(dir, h)
	if err != nil {
		return nil, err
	}
	result := h.result()
	for _, t := range inOrder(trials) {
		if t.Status != Complete || len(t.Scores) == h.Seeds { // the others wait for more seeds
			t.Model = Signature{}
			result.Trials = append(result.Trials, t)
		}
	}
	return result, nil
}

// folder is a study folder that this process has locked.
type folder struct {
	dir         string
	lock        *flock.Flock
	header      header
	stale       bool          // study.json is not that header yet
	trials      map[int]Trial // as they were at the start
	journalSize int64         // the bytes of their lines

	journal *os.File
	synced  time.Time
}

// openFolder locks a study's folder and reads its trials. It writes nothing.
func openFolder(s Study, e *Experiment) (*folder, error) {
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	// NFS gives an exclusive lock only on a file that is open for writing.
	f := &folder{dir: s.Dir, lock: flock.New(filepath.Join(s.Dir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("sweep: cannot lock %s: %w", f.lock.Path(), err)
	} else if !locked {
		return nil, fmt.Errorf("sweep: %s %w", s.Dir, ErrLocked)
	}
	if err := f.read(s, e); err != nil {
		return nil, errors.Join(err, f.lock.Unlock())
	}
	return f, nil
}

func (f *folder) read(s Study, e *Experiment) error {
	f.header, f.stale = newHeader(s, e), true
	if err := f.header.identify(s); err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	stored, err := readHeader(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		if trials, _, err := readJournal(f.dir, f.header); err != nil || len(trials) > 0 {
			return fmt.Errorf("sweep: %s has a %s but no %s, so its trials cannot be resumed", f.dir, journalFile, headerFile)
		}
		return nil
	}
	if err == nil {
		f.trials, f.journalSize, err = readJournal(f.dir, stored)
	}
	if err != nil || len(f.trials) == 0 { // a study without trials has nothing to keep
		return err
	}
	difference := stored.difference(f.header)
	for _, t := range inOrder(f.trials) {
		if difference == "" && !s.Space.migrate(t) {
			difference = fmt.Sprintf("its trial %d (%s) lacks a parameter that is now active", t.Number, t.Params)
		}
	}
	if difference != "" {
		return fmt.Errorf("sweep: %s %w: %s; give the same settings and data, or a new folder", f.dir, ErrOtherStudy, difference)
	}
	if stored.Seeds != f.header.Seeds || fmt.Sprint(stored.Space) != fmt.Sprint(s.Space) {
		f.header.Format = format
	}
	f.header.Format = max(f.header.Format, stored.Format)
	f.stale = stored.Format != f.header.Format || stored.Trials != f.header.Trials || stored.Seeds != f.header.Seeds || !reflect.DeepEqual(stored.Space, s.Space)
	return nil
}

// begin makes the folder ready for new trials.
func (f *folder) begin() (err error) {
	if f.stale {
		err = f.writeHeader()
	}
	if err == nil {
		f.journal, err = openAt(filepath.Join(f.dir, journalFile), f.journalSize)
	}
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	return nil
}

func (f *folder) writeHeader() error {
	return atomicfile.Write(filepath.Join(f.dir, headerFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(f.header)
	})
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
func readJournal(dir string, h header) (trials map[int]Trial, size int64, err error) {
	path := filepath.Join(dir, journalFile)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fmt.Errorf("sweep: %w", err)
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	trials, count := map[int]Trial{}, 0
	for line := range bytes.Lines(text) {
		count++
		var t Trial
		if err = json.Unmarshal(line, &t); err == nil && !h.isValidTrial(t) {
			err = errors.New("it is not a trial of this study")
		}
		if err != nil {
			return nil, 0, fmt.Errorf("sweep: %s is damaged at line %d (delete the line to run its trial again): %w", path, count, err)
		}
		if _, again := trials[t.Number]; !again || h.Format > 1 {
			trials[t.Number] = t
		}
	}
	return trials, int64(len(text)), nil
}

func (h header) isValidTrial(t Trial) bool {
	scores := append(slices.Concat(slices.Collect(maps.Values(t.Others))...), t.Scores...)
	return t.Number > 0 && t.Number <= 2*maxTrials && t.Status != "" && h.Space.migrate(t) && len(t.Scores) <= h.Seeds &&
		(t.Status != Complete || len(t.Scores) > 0) && !slices.ContainsFunc(scores, func(folds []float64) bool { return len(folds) == 0 })
}

// append records trials. Once written, they survive a crash of the process. To survive a
// crash of the machine they must be synced to disk, which is done at most once a second.
func (f *folder) append(trials []Trial) error {
	var lines bytes.Buffer
	for _, t := range trials {
		stored, again := f.trials[t.Number]
		if again && reflect.DeepEqual(stored, t) {
			continue
		}
		if again && f.header.Format == 1 { // in format 1, a later line cannot replace an earlier one
			f.header.Format = format
			if err := f.writeHeader(); err != nil {
				return fmt.Errorf("sweep: %w", err)
			}
		}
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
	if f.journal == nil {
		return f.lock.Unlock()
	}
	return errors.Join(f.journal.Sync(), f.journal.Close(), f.lock.Unlock())
}
