package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/examples/internal/studytest"
)

func TestMain(m *testing.M) { studytest.Main(m, main) }

func TestTheFrontTradesErrorForSize(t *testing.T) {
	front := studytest.Check(t, newStudy()).Front()
	require.Greater(t, len(front), 4)
	largest, smallest := front[0], front[len(front)-1]
	assert.Greater(t, largest.Params.Int("reservoir_size"), 5*smallest.Params.Int("reservoir_size"))
	assert.Less(t, largest.Score, smallest.Score/100)
}
