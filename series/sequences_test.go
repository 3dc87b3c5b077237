package series_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/series"
)

// sequencesOf writes each series as its id, label and values.
func sequencesOf(t *testing.T, text string, options series.Options) (string, *series.Schema, error) {
	table, err := series.Read(t.Context(), strings.NewReader(text), options)
	if err != nil {
		return "", nil, err
	}
	t.Cleanup(func() { require.NoError(t, table.Close()) })
	var parts []string
	for _, s := range table.Series {
		values, err := s.Values(0, s.Len)
		require.NoError(t, err)
		parts = append(parts, fmt.Sprint(s.ID, " ", s.Label, " ", values.RawMatrix().Data))
	}
	return strings.Join(parts, "; "), &table.Schema, nil
}

const tsHeader = "# a note\r\n@problemName toy\r\n@classLabel true 1 B\r\n@DATA\r\n"

func TestFilesOfSequences(t *testing.T) {
	for _, c := range []struct {
		text    string
		options series.Options
		want    string
	}{
		{tsHeader + "1,?,3:4,5,6:1\r\n\r\n7,8:9:B", series.Options{}, "1 1 [1 4 NaN 5 3 6]; 2 B [7 9 8 NaN]"},
		{"\ufeff@problemName toy\n@classLabel false\n@data\n1,2,3\n4,5e-1\n", series.Options{}, "1  [1 2 3]; 2  [4 0.5]"},
		{"1\t.5\t.6\t.7\n2\t.1\t.2\tNaN\n", series.Options{Label: "x1"}, "1 1 [0.5 0.6 0.7]; 2 2 [0.1 0.2]"},
		{"name,t0,t1,t2,class\nann,1,,3,a\nbo,4,5,6,b\n", series.Options{Label: "class"}, "1 a [1 NaN 3]; 2 b [4 5 6]"},
		{"name,t0,t1,t2,class\nann,1,2,3,a\nbo,4,5,6,b\n", series.Options{ID: "name", Label: "class"}, "ann a [1 2 3]; bo b [4 5 6]"},
		{",0,1,2,class\n0,1,2,3,a\n1,4,5,6,b\n", series.Options{Label: "class"}, "1 a [1 2 3]; 2 b [4 5 6]"},
		{"class,age,v1,v2,v3\na,7,1,2,3\nb,7,4,5,6\n", series.Options{Label: "class", Columns: []string{"V*"}}, "1 a [1 2 3]; 2 b [4 5 6]"},
		{"id,class,c1,c2,c3\np,a,1,2,3\np,a,4,5,6\nq,b,0,0,1\n", series.Options{ID: "id", Label: "class"}, "p a [1 2 3 4 5 6]; q b [0 0 1]"},
		{"u,v1,volts,v2\n1,2,3,4\n5,0,7,1\n", series.Options{Columns: []string{"v*"}, Targets: []string{"volts"}}, "  [2 4 3 0 1 7]"},
	} {
		got, schema, err := sequencesOf(t, c.text, c.options)
		require.NoError(t, err, c.text)
		require.Equal(t, c.want, got, c.text)
		got, _, err = sequencesOf(t, c.text, series.Options{Schema: schema})
		require.NoError(t, err, c.text)
		require.Equal(t, c.want, got, "under its own schema: %s", c.text)
	}
}

func TestLaterRowsMayBeLongerAndUnlabelled(t *testing.T) {
	_, schema, err := sequencesOf(t, "class,t1,t2,t3\na,1,2,3\nb,4,5,6\n", series.Options{Label: "class"})
	require.NoError(t, err)
	got, _, err := sequencesOf(t, "t1,t2,t3,t4\n1,2,3,4\n", series.Options{Schema: schema})
	require.NoError(t, err)
	require.Equal(t, "1  [1 2 3 4]", got)

	got, _, err = sequencesOf(t, tsHeader+"1,2:B", series.Options{Schema: schema})
	require.NoError(t, err)
	require.Equal(t, "1 B [1 2]", got)
}

func TestBadFilesOfSequences(t *testing.T) {
	for want, text := range map[string]string{
		"line 6: the sequence has 1 channel": tsHeader + "1:2:B\n1:B\n",
		`line 5: "x" is not a number`:        tsHeader + "1,x:B\n",
		"line 6: want a colon":               tsHeader + "1,2:B\n1,2",
		"not among those of @classLabel":     tsHeader + "1,2:C\n",
		"no sequence":                        tsHeader,
		"time stamps":                        "@timeStamps true\n@data\n(1,2)\n",
	} {
		_, _, err := sequencesOf(t, text, series.Options{})
		require.ErrorContains(t, err, want)
	}
	// Its sequences run down the table, and the id was forgotten.
	_, _, err := sequencesOf(t, "take,class,c1,c2,c3\n1,a,1,2,3\n1,a,4,5,6\n2,b,0,0,1\n2,b,3,1,1\n", series.Options{Label: "class"})
	require.ErrorContains(t, err, "Options.ID")
	_, _, err = sequencesOf(t, "a,b\n1,2\n", series.Options{Columns: []string{"v*"}})
	require.ErrorContains(t, err, "matches no column")
}
