package sweep_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/validation"
)

// lastRows is a user's splitter, which tests on that many rows at the end.
type lastRows int

func (n lastRows) Split(sequences []validation.Extent) ([]validation.Fold, error) {
	var f validation.Fold
	for i, s := range sequences {
		f.Train = append(f.Train, validation.NewWindow(i, 0, s.Rows-int(n)))
		f.Test = append(f.Test, validation.NewWindow(i, s.Rows-int(n), s.Rows))
	}
	return []validation.Fold{f}, nil
}

func TestAUsersSplitterMakesTheFolds(t *testing.T) {
	s := small(sweep.Values("readout_alpha", 1e-4, 1e-2))
	s.Scoring = sweep.Scoring{Folds: 1, Share: 0.2, Holdout: 50}
	want := run(t, s)
	s.Scoring, s.Dir = sweep.Scoring{Splitter: lastRows(50), Holdout: 50}, t.TempDir()
	for range 2 { // the second run resumes
		got := run(t, s)
		assert.Equal(t, want.Trials[1].Scores, got.Trials[1].Scores)
		assert.Equal(t, want.Holdout.Score, got.Holdout.Score)
	}

	s.Scoring.Splitter, s.Scoring.Horizon = lastRows(60), 50
	_, err := s.Run(t.Context())
	require.ErrorIs(t, err, sweep.ErrOtherStudy)

	s.Scoring.Splitter, s.Dir = lastRows(20), ""
	_, err = s.Run(t.Context())
	require.ErrorContains(t, err, "at least 50 rows")
}

func TestBlocksScoreFromTheFirstRowsOn(t *testing.T) {
	s := small(sweep.Values("readout_alpha", 1e-4))
	s.Scoring.Splitter, s.Scoring.OpenLoop = validation.Blocks{0, 0.3, 0.6, 1}, true
	scores := run(t, s).Trials[0].Scores[0]
	require.Len(t, scores, 3)
	assert.Less(t, scores[1], 0.01)
}
