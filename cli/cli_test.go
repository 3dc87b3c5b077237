package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const smallModel = " --factory classic_esn --set reservoir_size=20"

// tarn runs a command line in this process, and requires its exit status.
func tarn(t *testing.T, status int, input, line string) (out, log string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	got := run(t.Context(), &console{in: strings.NewReader(input), out: &stdout, log: &stderr}, strings.Fields(line))
	require.Equal(t, status, got, "tarn %s\n%s", line, &stderr)
	return stdout.String(), stderr.String()
}

// inFolder moves to a new folder with y.csv, a wave of 100 rows, and a model of it in m.tarn.
func inFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("y.csv", []byte("y\n"+waveRows("", 100)), 0o600))
	tarn(t, 0, "", "fit y.csv --out m.tarn"+smallModel)
}

func waveRows(prefix string, rows int) (text string) {
	for i := range rows {
		text += fmt.Sprintln(prefix + fmt.Sprint(math.Sin(float64(i)/2)))
	}
	return text
}

func contents(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestWhatIsWrittenMatchesItsName(t *testing.T) {
	inFolder(t)
	tarn(t, 0, "", "fit y.csv --out model.bin"+smallModel)
	tarn(t, 0, "", "forecast y.csv --model m.tarn --horizon 1 --out next.txt")
	for _, line := range []string{
		"sweep missing.csv --param leak_rate=0.5,1 --out results.csv" + smallModel,
		"fit missing.csv --out next.txt",
		"update missing.csv --model m.tarn --out m.json",
		"forecast missing.csv --horizon 1 --out m.tarn",
		"forecast missing.csv --horizon 1 --out model.bin",
		"forecast missing.csv --horizon 1 --out f.json",
		"backtest missing.csv --horizon 1 --json --out f.csv",
	} {
		_, log := tarn(t, exitUsage, "", line)
		assert.Regexp(t, "would hold|holds something other", log)
	}
}

func TestAStreamKeepsItsAnswers(t *testing.T) {
	inFolder(t)
	tarn(t, exitFailed, "y\n"+waveRows("", 30)+"oops\n", "predict - --model m.tarn --out est.csv")
	assert.Equal(t, 31, strings.Count(contents(t, "est.csv"), "\n"))
	tarn(t, exitFailed, "other\n1\n", "predict - --model m.tarn --out est.csv")
	assert.Equal(t, 31, strings.Count(contents(t, "est.csv"), "\n"), "a stream with no answer leaves the file alone")
}

func TestTheSummaryAndJSONNameTheSeriesThatFellBack(t *testing.T) {
	out, log := tarn(t, 0, "id,y\n"+waveRows("old,", 100)+"new,7\n", "forecast - --id id --horizon 1 --level 80 --json"+smallModel)
	assert.Contains(t, log, `1 of 2 series fell back to the last value: "new"`)
	var got struct {
		Series []struct {
			Values    [][]float64
			Bands     []struct{ Low [][]*float64 }
			Fallbacks []struct{ To string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(out), &got))
	assert.Empty(t, got.Series[0].Fallbacks)
	assert.Equal(t, [][]float64{{7}}, got.Series[1].Values)
	assert.Nil(t, got.Series[1].Bands[0].Low[0][0])
	assert.Equal(t, "the last value", got.Series[1].Fallbacks[0].To)
}

func TestAModelIsKeptCurrent(t *testing.T) {
	inFolder(t)
	later := "y\n" + waveRows("", 120)
	out, _ := tarn(t, 0, later, "backtest - --model m.tarn --horizon 2 --origins 2 --level 80 --rows")
	assert.Regexp(t, `^step,origin,column,lead,truth,forecast,lo80,hi80\n101,101,y,1,`, out)
	tarn(t, 0, later, "update - --model m.tarn --out m.tarn")
	_, log := tarn(t, exitFailed, later, "backtest - --model m.tarn --horizon 2")
	assert.Contains(t, log, "fitted to the rows up to row 120")

	tarn(t, 0, "id,y\n"+waveRows("a,", 60)+waveRows("b,", 60), "fit - --id id --separate --out m.tarn"+smallModel)
	out, _ = tarn(t, 0, "", "inspect m.tarn")
	assert.Contains(t, out, "2 models")
	_, log = tarn(t, 0, "id,y\n"+waveRows("a,", 60)+waveRows("c,", 60), "predict - --model m.tarn")
	assert.Contains(t, log, `series "c": no estimates`)
}
