package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asCommand makes the test's own program run main, which saves linking another.
const asCommand = "TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestEveryVerbKnowsTheNode(t *testing.T) {
	program, err := os.Executable()
	require.NoError(t, err)
	spec, err := filepath.Abs("ripples.yaml")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	t.Setenv(asCommand, "1")
	run := func(line string, more ...string) string {
		out, err := exec.Command(program, append(strings.Fields(line), more...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	assert.Contains(t, run("list ripple"), "radians for each unit")
	run("generate mackey_glass --steps 500 --out series.csv")
	assert.Contains(t, run("sweep series.csv --param ripple.frequency=0.5,2,8 --horizon 5 --out best.tarn --spec", spec), "ran 3 trials")
	assert.Regexp(t, `ripple: ripple, width 50, reads reservoir\s+frequency=(0.5|2|8)`, run("inspect best.tarn"))
	run("graph --model best.tarn --out best.svg")
	drawing, err := os.ReadFile("best.svg")
	require.NoError(t, err)
	assert.Contains(t, string(drawing), "frequency")
}
