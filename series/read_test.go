package series

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tarn-rc/tarn/series/internal/records"
	"github.com/tarn-rc/tarn/series/internal/store"
)

func read(t *testing.T, text string, options Options) *Table {
	t.Helper()
	table, err := Read(t.Context(), strings.NewReader(text), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, table.Close()) })
	return table
}

// show writes out all that was read: the columns, then each series' rows.
func show(t *testing.T, table *Table) string {
	t.Helper()
	text := strings.Join(table.Schema.Columns, ",")
	for _, s := range table.Series {
		rows, err := s.Values(0, s.Len)
		require.NoError(t, err)
		for r := range s.Len {
			text += strings.ReplaceAll(fmt.Sprint("|", s.ID, " ", s.Time(r), " ", rows.RawRowView(r)), "| ", "|")
		}
	}
	return text
}

func refusal(t *testing.T, text string, options Options) string {
	t.Helper()
	table, err := Read(t.Context(), strings.NewReader(text), options)
	if err == nil {
		return fmt.Sprintf("no error: %.300s", show(t, table))
	}
	return err.Error()
}

const (
	clean     = "date,größe,temp\n2024-01-12,1234.5,3.25\n2024-01-13,1300.25,-1.5\n2024-01-14,900,2\n"
	cleanRows = "größe,temp|2024-01-12 [1234.5 3.25]|2024-01-13 [1300.25 -1.5]|2024-01-14 [900 2]"
)

func TestEverydayFormsGiveTheSameTable(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	dates := func(format string) string {
		return with("2024-01-12", fmt.Sprintf(format, 12), "2024-01-13", fmt.Sprintf(format, 13), "2024-01-14", fmt.Sprintf(format, 14))
	}
	windows, _ := charmap.Windows1252.NewEncoder().String(clean)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t", "\n", "\r\n"))
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := io.WriteString(zipper, clean)
	require.NoError(t, errors.Join(err, zipper.Close()))
	for name, text := range map[string]string{
		"clean": clean, "windows-1252": windows, "utf-16": wide, "gzip": zipped.String(),
		"byte-order mark":     "\ufeff" + clean,
		"decomposed accent":   with("ö", "o\u0308"),
		"crlf":                with("\n", "\r\n"),
		"cr":                  with("\n", "\r"),
		"no final newline":    strings.TrimSpace(clean),
		"blank lines":         "\n" + with("\n", "\n\n  \n"),
		"semicolons":          with(",", ";"),
		"bars":                with(",", " | "),
		"aligned":             with(",", " \t  ", "\n", " \n  "),
		"padded":              with(",", " , "),
		"quoted":              `"` + strings.TrimSuffix(with(",", `","`, "\n", "\"\n\""), `"`),
		"trailing separator":  with("\n", ",\n") + ",,,\n,,,\n",
		"decimal comma":       with(",", ";", ".", ","),
		"quoted comma":        with("1234.5", `"1234,5"`, "3.25", `"3,25"`, "1300.25", `"1300,25"`, "-1.5", `"-1,5"`),
		"thousands commas":    with("1234.5", `"1,234.5"`, "1300.25", `"1,300.25"`),
		"thousands points":    with("1234.5", "1.234,5", "1300.25", "1.300,25", ",", ";", ".", ","),
		"thousands spaces":    with("1234.5", "1\u00a0234,5", ",", ";", ".", ","),
		"money":               with("1234.5", "$1234.50", "900", "900 €", "-1.5", "(1.5)"),
		"minus sign":          with("-1.5", "−1.5", "900", "９００", "3.25", "0.325D+01"),
		"title":               "Report 2024,,\n,,\n" + clean,
		"title with a quote":  "Rain on the 5\" gauge\n" + clean,
		"comments":            "# Exported: 2024-02-01\n# Rows: 3\n" + with("3.25\n", "3.25\n# a remark\n"),
		"commented header":    "# " + with(",", " "),
		"excel's separator":   "sep=;\n" + with(",", ";"),
		"units":               with("temp\n", "temp\n,kg,°C\n"),
		"units everywhere":    with("temp\n", "temp\n[UTC],[kg],[°C]\n"),
		"groups":              ",Values,\n" + clean,
		"footer":              clean + "\nSource: the office, 2024, page 3\nRows:,3\n",
		"footer, no gap":      clean + "End of report\n",
		"totals":              clean + "Total,3434.75,3.75\n",
		"fence":               "```csv\n" + clean + "```\n",
		"newest first":        "date,größe,temp\n2024-01-14,900,2\n2024-01-13,1300.25,-1.5\n2024-01-12,1234.5,3.25\n",
		"shuffled":            "date,größe,temp\n2024-01-14,900,2\n2024-01-12,1234.5,3.25\n2024-01-13,1300.25,-1.5\n",
		"index and text":      ",date,note,größe,temp\n0,2024-01-12,a,1234.5,3.25\n1,2024-01-13,\"b,\nc\",1300.25,-1.5\n5,2024-01-14,,900,2\n",
		"row names":           "date größe temp\n1 2024-01-12 1234.5 3.25\n2 2024-01-13 1300.25 -1.5\n3 2024-01-14 900 2\n",
		"parts of a date":     with("date", "Year,Month,Day", "2024-01-", "2024,1,"),
		"month names in part": with("date", "year,month,day", "2024-01-", "2024,Jan,"),
		"day first":           dates("%d/01/2024"), "month first": dates("1/%d/24"), "dots": dates("%d.01.2024"),
		"slashes": dates("2024/1/%d"), "digits": dates("202401%d"), "month name": dates("%d-JAN-24"),
		"in words": dates(`"January %dth, 2024"`), "chinese": dates("2024年1月%d日"),
		"serial": with("2024-01-12", "45303", "2024-01-13", "45304", "2024-01-14", "45305"),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, cleanRows, show(t, read(t, text, Options{}))) })
	}
}

func TestSmallTables(t *testing.T) {
	for _, c := range []struct {
		text, want string
		options    Options
	}{
		{text: "1,2,3", want: "x1,x2,x3|1 [1 2 3]"},
		{text: "1 234\n5 678\n", want: "x1,x2|1 [1 234]|2 [5 678]"},
		{text: "n\n1\n2\n3\n", want: "n|1 [1]|2 [2]|3 [3]"},
		{text: "x\nNA\n4\n\"\"\nnan\n7\n", want: "x|1 [NaN]|2 [4]|3 [NaN]|4 [NaN]|5 [7]"},
		{text: "x\n\n4\n  \n7\n\n", want: "x|1 [4]|2 [7]"},
		{text: "x\r\r\n4\r\r\n7\r\r\n2\r\r\n", want: "x|1 [4]|2 [7]|3 [2]"},
		{text: "```\nx\n4\n7\n```\n", want: "x|1 [4]|2 [7]"},
		{text: "x\n4\n\n\n7\n", want: "x|1 [4]|2 [7]", options: Options{EmptyLines: SkipEmpty}},
		{text: "x\n4\n\n\n7\n\n", want: "x|1 [4]|2 [NaN]|3 [NaN]|4 [7]", options: Options{EmptyLines: EmptyIsGap}},
		{text: "x\n4.5\n-999.00\n7\n", want: "x|1 [4.5]|2 [NaN]|3 [7]", options: Options{Gaps: []string{"-999"}}},
		{text: "year,x\n2001,5\n2003,3\n2002,9\n", want: "x|2001 [5]|2002 [9]|2003 [3]"},
		{text: "open_time,x\n1700000060,5\n1700000000,3\n", want: "x|1700000000 [3]|1700000060 [5]"},
		{text: "export_date,day,x\n2024-05-01,2024-01-02,5\n2024-05-01,2024-01-03,7\n", want: "x|2024-01-02 [5]|2024-01-03 [7]"},
		{text: "name,2019,2020,2021\nA,5,6,2\nB,3,9,1\n", want: "2019,2020,2021|1 [5 6 2]|2 [3 9 1]", options: Options{HeaderLine: 1}},
		{
			text: "k,x\nA,5\n,\nA,2\n \nA,6\n7,3\n7,9\n7,1\n7,4\n", want: "x|1 [5]|2 [NaN]|3 [2]|4 [6]|5 [3]|6 [9]|7 [1]|8 [4]",
			options: Options{Columns: []string{"x"}},
		},
		{text: "NaN\n4\n7\n", want: "x1|1 [NaN]|2 [4]|3 [7]"},
		{text: "a,b\n5,2\n,\n3,\n", want: "a,b|1 [5 2]|2 [NaN NaN]|3 [3 NaN]"},
		{text: "a,b\n,\n5,2\n3,7\n", want: "a,b|1 [NaN NaN]|2 [5 2]|3 [3 7]"},
		{text: "0,1,2\n.5,1.5,2\n4,2.5,1\n", want: "0,1,2|1 [0.5 1.5 2]|2 [4 2.5 1]"},
		{text: "Prices\n\nPrice 2024\n4.5\n2.5\n", want: "Price 2024|1 [4.5]|2 [2.5]"},
		{text: "date,2019,2020\n2024-01-01,5,6\n2024-01-02,7,3\n", want: "2019,2020|2024-01-01 [5 6]|2024-01-02 [7 3]"},
		{text: "x,y\n1.234,900\n2.345,7\n", want: "x,y|1 [1.234 900]|2 [2.345 7]"},
		{text: "x\n\"1,234\"\n900\n", want: "x|1 [1234]|2 [900]", options: Options{Decimal: '.'}},
		{text: "x\n1,25\n3\n", want: "x|1 [1.25]|2 [3]", options: Options{Decimal: ','}},
		{text: "x\n4\n-999\n?\n", want: "x|1 [4]|2 [NaN]|3 [NaN]", options: Options{Gaps: []string{"-999", "?"}}},
		{text: "a,b\nc,d\n4,5\n7,1\n", want: "c,d|1 [4 5]|2 [7 1]", options: Options{HeaderLine: 2}},
		{text: "a,b\n4,oops\n7,1\n9,2\n", want: "a|1 [4]|2 [7]|3 [9]", options: Options{Columns: []string{"A"}}},
		{text: "T,p\n20.5,7\n19,3\n21,4\n", want: "T,p|1 [20.5 7]|2 [19 3]|3 [21 4]"},
		{text: "t,x\n0,7\n0.1,3\n0.3,4\n", want: "x|0 [7]|0.1 [3]|0.2 [NaN]|0.3 [4]"},
		{text: "date,x\n2024-01-05,7\n2024-01-05,3\n", want: "x|1 [7]|2 [3]", options: Options{NoTime: true}},
		{text: "date,month,x\n24-01-31,1,7\n24-02-01,2,3\n", want: "x|2024-01-31 [7]|2024-02-01 [3]", options: Options{DateOrder: YearFirst}},
		{text: "k,step,x\n007,0,5\nNA,0,6\n007,1,3\nNA,1,9\n", want: "x|007 1 [5]|007 2 [3]|NA 1 [6]|NA 2 [9]", options: Options{ID: "k"}},
		{text: "k,x\nA,5\nA,6\nTotal,3\nTotal,9\n", want: "x|A 1 [5]|A 2 [6]|Total 1 [3]|Total 2 [9]", options: Options{ID: "k"}},
		{text: "k,x\nA,5\nA,6\nB,3\nB,9\n", want: "x|1 [5]|2 [6]|3 [3]|4 [9]", options: Options{Ignore: []string{"k"}}},
		{
			text: "y,sky,d\n5,sun,7\n6,None,2\n3,NA,4\n", want: "y|1 [5 0 1 7]|2 [6 1 0 2]|3 [3 NaN NaN 4]",
			options: Options{Drivers: []string{"sky", "d"}},
		},
		{text: "y,u\n5,7\n3,2\n", want: "u|1 [7 5]|2 [2 3]", options: Options{Targets: []string{"y"}}},
	} {
		t.Run(c.text, func(t *testing.T) { assert.Equal(t, c.want, show(t, read(t, c.text, c.options))) })
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		text, want string
		options    Options
	}{
		{text: "", want: "empty"},
		{text: "date,x\n", want: "no rows"},
		{text: strings.Replace(clean, "900", "?0.2", 1), want: `line 4, column "größe": "?0.2" is not a number`},
		{text: strings.Replace(clean, "1234.5", "about 7", 1), want: `line 2, column "größe": "about 7"`},
		{text: strings.Replace(clean, "900", "inf", 1), want: "not a finite number"},
		{text: "x\n?0.2\n4\n5\n", want: `line 2, column "x": "?0.2"`},
		{text: "x\n#DIV/0!\n4\n5\n", want: `line 2, column "x": "#DIV/0!"`},
		{text: "x\noops\n4\n5\n", want: `line 2: "oops" could be the column's name`},
		{text: "x\n4\n5\noops\n", want: `line 4, column "x": "oops"`},
		{text: "?0.2,5\n4,1\n5,7\n", want: `line 1, column "x1": "?0.2"`},
		{text: "k,x\nA,oops\nA,4\nA,5\n", want: `line 2, column "x": "oops"`},
		{text: "k,x\nA,oops\nB,4\nA,5\nB,7\n", want: `line 2, column "x": "oops"`, options: Options{ID: "k"}},
		{text: "created_at,x\n1700000000,\n1700000060,\n", want: "no numeric column"},
		{text: "k,x\nA,4\nA,5\nA,oops\n", want: `line 4, column "x": "oops"`},
		{text: "a,b\n" + strings.Repeat("1.5,-\n", 2000) + "2,7\n3,8\n4,1\n", want: `line 2, column "b": "-"`},
		{text: "a,b\n4,5\n7\n1,2\n", want: "line 3 has 1 cell"},
		{text: "a,b\n4,5\n1,2\n7,1,3\n", want: "line 4 has 3 cells"},
		{text: "a,b\n4,5\n1,2\n\nsecond table\na,b\n7,1\n", want: "line 5"},
		{text: "a,note\n4,\"open\n1,b\n2,c\n", want: "line 2"},
		{text: "a,note\n5,a\n7,b\n4,\"open\n1,b\n2,c\n", want: "line 4"},
		{text: "a,b\n5,1\n4,7\n9,3\n2,2\n20,13\n", want: "line 6 is the sum"},
		{text: "x\n12,5\n13,25\n", want: `line 2: "12,5" could be two columns`},
		{text: "a;b\n1,234;5\n2,345;7\n", want: `line 2, column "a": "1,234" could have a decimal mark or a thousands mark`},
		{text: "a;b\n1.234;5\n900;7\n", want: "Options{Decimal: "},
		{text: "date,x\n01/02/2024,5\n01/03/2024,7\n01/04/2024,2\n", want: `line 2, column "date": "01/02/2024" could have the day or the month first`},
		{text: strings.Replace(clean, "01-14", "01-13", 1), want: `line 4, column "date": "2024-01-13" repeats the time stamp of line 3`},
		{text: strings.Replace(clean, "01-13", "02-30", 1), want: `line 3, column "date": "2024-02-30" is not a date`},
		{text: strings.Replace(clean, "2024-01-13", "", 1), want: `line 3, column "date": "" is no time stamp`},
		{text: strings.Replace(clean, "2024-01-14", "2042-01-14", 1), want: `line 4, column "date": "2042-01-14" is 6576 steps (1 day)`},
		{text: "t,x\n0,5\n1,2\n2,7\n3,1\n4.5,3\n5.5,1\n", want: `line 6, column "t": "4.5" is not a whole number of steps`},
		{text: "date,x\n3 févr. 2024,5\n2 févr. 2024,7\n", want: "not a known spelling of a date"},
		{text: "Tag;x\n30. Okt 2024;5\n29. Okt 2024;7\n", want: "not a known spelling of a date"},
		{text: "date,x\n24-01-01,5\n24-01-02,7\n24-01-03,2\n", want: `give Options{DateOrder: "dmy"}, mdy or ymd`},
		{text: "k,x\nA,5\nA,6\nB,3\nB,9\n", want: `give Options{ID: "k"}`},
		{text: "date,k,x\n2024-01-01,A,5\n2024-01-01,B,6\n2024-01-02,A,3\n2024-01-02,B,9\n", want: `give Options{ID: "k"}`},
		{text: "shop,x\nA,5\n,6\n,2\nB,3\n,9\n,7\n", want: `give Options{ID: "shop"}`},
		{text: "run,x\n1,5\n1,6\n2,3\n2,9\n", want: `give Options{ID: "run"}`},
		{text: "id,x\nA,5\nB,60\nA,3\nB,90\n", want: `take turns`},
		{text: "step,k,x\n0,A,5\n0,B,60\n1,A,3\n1,B,90\n", want: `counts steps and repeats them`},
		{text: "step,x\n0,5\n1,6\n2,3\n0,9\n1,4\n", want: `counts steps and repeats them`},
		{text: "unit_id,x\n1,5\n2,60\n3,7\n1,3\n2,90\n3,2\n", want: `take turns`},
		{text: "t,k,x\n0,A,5\n0,B,60\n1,A,3\n1,B,90\n", want: `repeats the time stamp of line 2; if the table holds several series, give Options{ID: "k"}`},
		{text: "t,x\n0,5\n0.1,6\n0.2,3\n0,9\n0.1,4\n", want: `line 5, column "t": "0" repeats the time stamp of line 2; give Options.ID`},
		{text: "x\n4\n5\n\n7\n", want: "the empty line above line 5 could be a gap"},
		{text: "a;b\n1.234;5\n2.345;7\n", want: "Options{Decimal: "},
		{text: "name,2019,2020,2021\nA,5,6,2\nB,3,9,1\n", want: "line 1 has times across it"},
		{text: "name,2024-01,2024-02,2024-03\nA,5,6,2\nB,3,9,1\n", want: "line 1 has times across it"},
		{text: "date,x\nJan-30,5\nJan-31,6\nFeb-01,2\nFeb-02,7\n", want: "not a known spelling of a date"},
		{text: "when,x\n2024-01-02 09h30,5\n2024-01-01 09h30,6\n", want: "not a known spelling of a date"},
		{text: "y,sky\n5,sun\n7,Sun\n2,rain\n", want: `both "Sun" and "sun"`, options: Options{Drivers: []string{"sky"}}},
		{text: "x,x\n5,1\n2,7\n", want: `both named "x"`},
		{text: clean, want: `did you mean "temp"`, options: Options{Columns: []string{"tmep"}}},
		{text: clean, want: "cannot be both", options: Options{Columns: []string{"temp"}, Drivers: []string{"temp"}}},
		{text: "k,c,x\n1,a,5\n1,b,6\n", want: `line 3, column "c": "b" differs`, options: Options{ID: "k", Label: "c"}},
		{text: "\xd0\xcf\x11\xe0 and more", want: ".xls"},
		{text: "x\x00\n\x001\x00\n\x00", want: "UTF-16"},
		{text: strings.Repeat("1,", MaxColumns) + "1\n", want: "the limit is 100000"},
		{text: strings.Repeat("1 ", records.SampleBytes), want: "it has 1048576 columns"},
		{text: strings.Repeat("note\n", 1500) + clean, want: "in its first 1000 lines"},
	} {
		assert.Contains(t, refusal(t, c.text, c.options), c.want, "%.200q", c.text)
	}
}

func TestGapsAtTheEndDoNotShiftTheSteps(t *testing.T) {
	assert.Equal(t, 3, read(t, "x\n4\n7\nNA\n", Options{}).Series[0].Observed)
	dated := read(t, "date,x\n2024-01-01,4\n2024-01-02,7\n2024-01-03,\n", Options{})
	assert.Equal(t, 2, dated.Series[0].Observed)
	assert.Contains(t, fmt.Sprint(dated.Notices), "no values from 2024-01-03")
}

func TestRowsReadAheadKeepTheirOrderAndTheirErrors(t *testing.T) {
	const rows = 60_000 // several batches; the decimal comma first shows in the last
	var text strings.Builder
	text.WriteString("a;b\n")
	for r := range rows {
		fmt.Fprintf(&text, "%d;%d\n", r*r%1009, r%7)
	}
	got := read(t, text.String()+"0,5;1\n", Options{}).Series[0]
	values, err := got.Values(0, rows+1)
	require.NoError(t, err)
	for r := range rows {
		require.Equal(t, []float64{float64(r * r % 1009), float64(r % 7)}, values.RawRowView(r))
	}
	assert.Equal(t, []float64{0.5, 1}, values.RawRowView(rows))

	_, err = Read(t.Context(), strings.NewReader(text.String()+"1;2;3\n4;5\n\"6;7\n8;9\n"), Options{})
	assert.ErrorContains(t, err, "line 60002 has 3 cells")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("1", len(p))), nil }

func TestALineWithoutEndIsRefused(t *testing.T) {
	for _, start := range []string{"", strings.Repeat("5\n", 2000)} {
		_, err := Read(t.Context(), io.MultiReader(strings.NewReader(start), endless{}), Options{})
		assert.ErrorIs(t, err, records.ErrLongLine)
	}
}

func TestAnAccentFarDownKeepsItsEncoding(t *testing.T) {
	for _, name := range []string{"café", "caf\xe9"} {
		table := read(t, "k,x\n"+strings.Repeat("a,5\n", 2000)+name+",7\n", Options{ID: "k"})
		assert.Equal(t, "café", table.Series[1].ID)
	}
}

func TestTemporaryFilesHoldTheSameRows(t *testing.T) {
	var text strings.Builder
	text.WriteString("k,t,x\n")
	for i := 30_000; i > 0; i-- { // newest first, interleaved, with absent stamps
		if i%97 != 0 {
			fmt.Fprintf(&text, "%c,%d,%d\n", 'a'+i%3, i/3, i*i%1009)
		}
	}
	contents := func(table *Table) (values []float64, lines []int) {
		for _, s := range table.Series {
			for block, err := range s.Blocks(s.Len) {
				require.NoError(t, err)
				values = append(values, block.RawMatrix().Data...)
			}
		}
		for row, err := range table.Rows(t.Context()) {
			require.NoError(t, err)
			lines = append(lines, row.Line, row.Absent)
		}
		return values, lines
	}
	wantValues, wantLines := contents(read(t, text.String(), Options{ID: "k"}))
	defer func(n int) { store.StoreValues = n }(store.StoreValues)
	store.StoreValues = 1000
	table := read(t, text.String(), Options{ID: "k"})
	require.NotNil(t, table.rows.File)
	values, lines := contents(table)
	assert.Equal(t, fmt.Sprint(wantValues), fmt.Sprint(values))
	assert.Equal(t, wantLines, lines)
	plain, _ := contents(read(t, strings.Repeat("5,7\n3,NA\n", 1000), Options{}))
	assert.Equal(t, "[5 7 3 NaN]", fmt.Sprint(plain[3996:]))
	assert.ErrorContains(t, read(t, text.String()+"a,1,5\n", Options{ID: "k"}).Series[0].Err, "repeats the time stamp of line 29690")
}

func TestASchemaReadsOtherTablesAlike(t *testing.T) {
	const first = "date,a,b,sky\n2024-01-01,5,7,sun\n2024-01-02,3,2,rain\n"
	under := Options{Schema: &read(t, first, Options{Drivers: []string{"sky"}}).Schema}
	assert.Equal(t, "A,b|2024-03-01 [5 7 0 1]", show(t, read(t, "sky,b,extra,A,date\nsun,7,1,5,2024-03-01\n", under)))
	assert.Equal(t, "a,b|1 [5 7 1 0]", show(t, read(t, "5,7,rain\n", under)))
	assert.Contains(t, refusal(t, "date,a,sky\n2024-01-01,5,sun\n", under), `the column "b" is missing`)
	assert.Contains(t, refusal(t, strings.Replace(first, "rain", "snow", 1), under), `line 3, column "sky": "snow"`)
	assert.Contains(t, refusal(t, strings.Replace(first, "01-02", "01-08", 1), under), "step is 1 week, and the model's is 1 day")
	assert.Contains(t, refusal(t, first, Options{Schema: &Schema{Columns: []string{"a"}, Step: &Step{Unit: Days}}}), "not valid")
}

func TestWrittenTablesReadBack(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	require.NoError(t, errors.Join(
		w.Write([]string{"k", "=cmd()", "-5"}, nil),
		w.Write([]string{"@a"}, []float64{1.0 / 3, -1e-300}),
		w.Write([]string{"@a"}, []float64{math.NaN(), 123456789}), w.Flush()))
	assert.Equal(t, "k,'=cmd(),-5\n'@a,0.3333333333333333,-1e-300\n'@a,,123456789\n", out.String())
	assert.Equal(t, "=cmd(),-5|@a 1 [0.3333333333333333 -1e-300]|@a 2 [NaN 1.23456789e+08]", show(t, read(t, out.String(), Options{ID: "k"})))

	out.Reset()
	require.NoError(t, errors.Join(w.Write([]string{"a,b", `5"`, "c\nd", " e", ""}, nil), w.Flush()))
	assert.Equal(t, "\"a,b\",\"5\"\"\",\"c\nd\",\" e\",\n", out.String())
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		clean, "k;t;x\nA;0;1,5\nB;0;2\n", "year month x\n2020 Jan 4\n2020 Feb 5\n", "# a\n1 2\n\nend",
		"@problemName toy\n@classLabel true a b\n@data\n1,?,3:4,5,6:a\n7,8:9:b\n",
		"date,time,x\n1/2/24,10:00,5\n1/2/24,11:00,7\n", string(array("<f8", false, "(1, 2)", 1.0, 2.0)),
	} {
		f.Add(seed, "")
		f.Add(seed, "k")
	}
	f.Fuzz(func(t *testing.T, text, id string) {
		if table, err := Read(t.Context(), strings.NewReader(text), Options{ID: id}); err == nil {
			assert.NotContains(t, show(t, table)[len(strings.Join(table.Schema.Columns, ",")):], "Inf]")
			for _, err := range table.Rows(t.Context()) {
				require.NoError(t, err)
			}
			require.NoError(t, table.Close())
		}
		if stream, err := NewStream(strings.NewReader(text), Options{ID: id}); err == nil {
			for row, err := range stream.Rows() {
				assert.True(t, err != nil || len(row.Values) == stream.Schema.Width())
			}
			require.NoError(t, stream.Close())
		}
	})
}
