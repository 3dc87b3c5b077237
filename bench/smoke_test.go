package main

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/series"
)

func TestSmallWorkloadsAgreeWithThePlainKernels(t *testing.T) {
	for _, name := range []string{"fit-100", "forecast-100", "reload-500", "optical-5"} {
		at := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		require.GreaterOrEqual(t, at, 0, name)
		j, err := workloads[at].prepare(t.Context())
		require.NoError(t, err, name)
		require.NoError(t, j.run(), name)
		assert.NoError(t, verify(j), name)
	}
}

func TestAnExperimentKeepsItsLimits(t *testing.T) {
	assert.NoError(t, run(t.Context(), []string{"accuracy", "ngrc-lorenz"}))
	assert.ErrorIs(t, run(t.Context(), []string{"accuracy", "auto-sunspots"}), errNoData)
}

func TestBenchmarkJobsRunOnASmallTable(t *testing.T) {
	small := table{2, 300, 3}
	read, err := series.Read(t.Context(), bytes.NewReader(small.csv(t)), series.Options{ID: "id"})
	require.NoError(t, err)
	assert.Len(t, read.Series, small.series)
	require.NoError(t, read.Close())
	for _, job := range libraryJobs {
		assert.NoError(t, job.run(t.Context(), fitted(t, 37, small), small.values()), job.name)
	}
}
