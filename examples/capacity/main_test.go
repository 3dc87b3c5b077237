package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tarn-rc/tarn/examples/internal/studytest"
)

func TestMain(m *testing.M) { studytest.Main(m, main) }

func TestMemoryIsLongestNearARadiusOfOne(t *testing.T) {
	best := studytest.Check(t, study).Ranked()[0]
	assert.InDelta(t, 1, best.Params.Float("radius"), 0.45)
	assert.Greater(t, best.Score, 8.0)
}
