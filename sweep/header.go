package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// format is the newest version of the study folder. A study that needs nothing
// of it is written as version 1. Every later release must open both; docs/sweeps.md
// describes them.
const format = 2

// header is a study folder's study.json.
type header struct {
	Format         int    `json:"format"`
	Trials         int    `json:"trials"`
	Metric         string `json:"metric"`
	HigherIsBetter bool   `json:"higher_is_better"`
	Others         []Goal `json:"others,omitempty"`
	Seeds          int    `json:"seeds"`
	Space          Space  `json:"space"`
	// Strict says that the study began under a release that refuses a parameter
	// with no effect. Earlier studies may have one, and still resume.
	Strict bool `json:"strict,omitempty"`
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
	Objective Objective     `json:"objective"`
	Recipe    Recipe        `json:"recipe"`
	Scoring   settings.Tree `json:"scoring"`
	Measures  settings.Tree `json:"measures"` // by name
	Folds     string        `json:"folds"`    // a SHA-256, if a user's splitter made them
	Sampler   settings.Tree `json:"sampler"`
	Seed      uint64        `json:"seed"`
	Lag       int           `json:"lag"`
	Prune     bool          `json:"prune"`
}

// newHeader describes a resolved study, without its identity.
func newHeader(s Study, e *Experiment) header {
	goals := e.goals()
	h := header{
		Format: 1, Trials: s.Trials, Metric: goals[0].Name, HigherIsBetter: goals[0].HigherIsBetter,
		Others: append([]Goal(nil), goals[1:]...), Seeds: s.Scoring.Seeds, Space: s.Space, Strict: e.Strict,
	}
	if s.Scoring.Metric == nil || len(goals) > 1 || s.Space.conditional() {
		h.Format = format
	}
	return h
}

func (h *header) identify(s Study) error {
	id := identity{Objective: s.Objective, Recipe: s.Recipe, Seed: s.Seed, Lag: s.Lag, Prune: s.Prune}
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
	id.Measures.Shape = settings.Map
	for k, m := range s.Scoring.named() {
		tree, _ := settings.Encode(m.Measure, hash)
		tree.Key = m.name
		id.Measures.Items = append(id.Measures.Items, tree)
		s.Scoring.Separately = s.Scoring.Separately || k == 0 && isValidTime(m.Measure) // as format 1 spells it
	}
	id.Scoring, _ = settings.Encode(s.Scoring, hash)
	id.Sampler, _ = settings.Encode(s.Sampler, hash)
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &h.Identity)
}

func (h header) result() *Result {
	scoring, _ := h.Identity.Take("scoring")
	choose, _ := scoring.Take("choose_penalty")
	return &Result{Space: h.Space, Metric: h.Metric, HigherIsBetter: h.HigherIsBetter, Others: h.Others, Seeds: h.Seeds, ChoosePenalty: choose.Text == "true"}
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

// difference says how a study departs from the stored one, or nothing. It may have grown.
func (h header) difference(now header) string {
	if !now.Space.covers(h.Space) {
		return fmt.Sprintf("its space is %s, not %s, and a space can only gain choices or widen its ranges", h.Space, now.Space)
	}
	if text := difference("", h.Identity, now.Identity); text != "" {
		return text
	}
	if was, is := h.result(), now.result(); !slices.Equal(was.Goals(), is.Goals()) {
		return fmt.Sprintf("its scores are %q, not %q", was.ScoreNames(), is.ScoreNames())
	}
	return ""
}

// mayGrow lists the numbers of an identity that may be larger when a study resumes.
var mayGrow = []string{" scoring seeds", " sampler points"}

func difference(path string, was, is settings.Tree) string {
	if slices.Contains(mayGrow, path) {
		before, _ := strconv.Atoi(was.Text)
		if after, err := strconv.Atoi(is.Text); err == nil && after >= before {
			return ""
		}
	}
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
