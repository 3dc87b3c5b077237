package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// format is the version of the study folder that this release writes. Every
// later release must open it; docs/sweeps.md describes it.
const format = 1

// header is a study folder's study.json.
type header struct {
	Format         int    `json:"format"`
	Trials         int    `json:"trials"`
	Metric         string `json:"metric"`
	HigherIsBetter bool   `json:"higher_is_better"`
	Seeds          int    `json:"seeds"`
	Space          Space  `json:"space"`
	// Identity is what else must be the same to resume. It leaves out no field for
	// being empty, so a field that a folder lacks is newer than the folder.
	Identity settings.Tree `json:"identity"`
}

type identity struct {
	Data struct {
		Sequences int    `json:"sequences"`
		Rows      int    `json:"rows"`
		SHA256    string `json:"sha256"`
	} `json:"data"`
	Recipe  Recipe        `json:"recipe"`
	Scoring settings.Tree `json:"scoring"`
	Folds   string        `json:"folds"` // a SHA-256, if a user's splitter made them
	Sampler settings.Tree `json:"sampler"`
	Seed    uint64        `json:"seed"`
	Lag     int           `json:"lag"`
	Prune   bool          `json:"prune"`
}

// newHeader describes a resolved study, without its identity.
func newHeader(s Study) header {
	return header{Format: format, Trials: s.Trials, Metric: settings.NameOf(s.Scoring.Metric),
		HigherIsBetter: s.Scoring.Metric.HigherIsBetter(), Seeds: s.Scoring.Seeds, Space: s.Space}
}

func (h *header) identify(s Study) error {
	id := identity{Recipe: s.Recipe, Seed: s.Seed, Lag: s.Lag, Prune: s.Prune}
	id.Recipe.Set = append(Params{}, s.Recipe.Set...)
	id.Data.Sequences, id.Data.SHA256 = len(s.Data), digest(s.Data)
	for _, sequence := range s.Data {
		id.Data.Rows += linalg.Rows(sequence.Inputs)
	}
	if folds, ok := s.Scoring.Splitter.(validation.Folds); ok {
		text, err := json.Marshal(folds)
		if err != nil {
			return err
		}
		// No default folds have a share of 0, so a folder without the hash also differs.
		id.Folds, s.Scoring.Share = fmt.Sprintf("%x", sha256.Sum256(text)), 0
	}
	// A user's metric or sampler that no file could rebuild is known by its type.
	hash := func(_ string, m mat.Matrix) string { return digest(trainers.Series(m)) }
	id.Scoring, _ = settings.Encode(s.Scoring, hash)
	id.Sampler, _ = settings.Encode(s.Sampler, hash)
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &h.Identity)
}

func (h header) result() *Result {
	return &Result{Space: h.Space, Metric: h.Metric, HigherIsBetter: h.HigherIsBetter, Seeds: h.Seeds}
}

func readHeader(dir string) (h header, err error) {
	path := filepath.Join(dir, headerFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return h, fmt.Errorf("sweep: %w", err)
	}
	switch err = json.Unmarshal(text, &h); {
	case h.Format > format:
		return h, fmt.Errorf("sweep: %s has format %d, and this release reads up to %d; use a newer one", path, h.Format, format)
	case err != nil:
	case h.Format < 1 || h.Seeds < 1 || h.Seeds > maxTrials || h.Identity.Shape != settings.Map:
		err = errors.New("it does not describe a study")
	default:
		err = h.Space.Check()
	}
	if err != nil {
		return h, fmt.Errorf("sweep: %s is damaged: %w", path, err)
	}
	return h, nil
}

// ErrOtherStudy means that a folder holds a study of other data or settings.
var ErrOtherStudy = errors.New("holds another study")

// difference says how a study departs from the stored one, or nothing.
func (h header) difference(now header) string {
	if was, is := fmt.Sprint(h.Space), fmt.Sprint(now.Space); was != is {
		return fmt.Sprintf("its space is %s, not %s", was, is)
	}
	return difference("", h.Identity, now.Identity)
}

func difference(path string, was, is settings.Tree) string {
	if was.Shape != settings.Map || is.Shape != settings.Map {
		old, _ := was.MarshalJSON()
		if current, _ := is.MarshalJSON(); string(old) != string(current) {
			return fmt.Sprintf("its%s is %.200s, not %.200s", path, old, current)
		}
		return ""
	}
	for _, item := range was.Items {
		other, _ := is.Take(item.Key)
		if text := difference(path+" "+item.Key, item, other); text != "" {
			return text
		}
	}
	return ""
}
