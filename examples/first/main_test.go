package main

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestForecastsAndDraws(t *testing.T) {
	t.Chdir(t.TempDir())
	r, w, err := os.Pipe()
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = w
	main()
	os.Stdout = stdout
	require.NoError(t, w.Close())
	printed, err := io.ReadAll(r)
	require.NoError(t, err)

	var miss float64
	_, err = fmt.Sscanf(string(printed), "NRMSE over 100 steps: %f", &miss)
	require.NoError(t, err)
	require.Less(t, miss, 0.3)
	require.FileExists(t, "first.svg")
}
