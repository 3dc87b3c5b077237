package formats

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

// NewParquetWriter returns a writer of a Parquet file, which is whole once it is closed.
// A gap is null. The time column is a time stamp or a number if its first cell is one;
// stamps with an offset become UTC.
func NewParquetWriter(w io.Writer) series.RowWriter { return &parquetWriter{out: w} }

type parquetWriter struct {
	out   io.Writer
	names []string
	time  int

	file     *parquet.GenericWriter[any]
	timeKind timeKind
	row      parquet.Row
}

// timeKind is a type for the time column.
type timeKind struct {
	node  parquet.Node
	parse func(string) (parquet.Value, error)
}

var timeKinds = []timeKind{
	{parquet.Leaf(parquet.DoubleType), func(text string) (parquet.Value, error) {
		v, err := strconv.ParseFloat(text, 64)
		return parquet.DoubleValue(v), err
	}},
	{parquet.TimestampAdjusted(parquet.Microsecond, false), stampParser("2006-01", time.DateOnly, "2006-01-02 15:04", time.DateTime)},
	{parquet.Timestamp(parquet.Microsecond), stampParser("2006-01-02 15:04Z07:00", "2006-01-02 15:04:05Z07:00")},
	{parquet.String(), func(text string) (parquet.Value, error) { return parquet.ValueOf(text), nil }},
}

func stampParser(layouts ...string) func(string) (parquet.Value, error) {
	return func(text string) (_ parquet.Value, err error) {
		var t time.Time
		for _, layout := range layouts {
			if t, err = time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
				break
			}
		}
		return parquet.Int64Value(t.UnixMicro()), err
	}
}

func (w *parquetWriter) Header(names []string, time int) error {
	w.names, w.time = names, time
	return nil
}

// begin settles the schema, given the texts of the first row.
func (w *parquetWriter) begin(texts []string) {
	group := orderedGroup{parquet.Group{}, w.names}
	for i, name := range w.names {
		node := parquet.Leaf(parquet.DoubleType)
		if i < len(texts) {
			node = parquet.String()
		}
		if i < len(texts) && i == w.time {
			w.timeKind = timeKinds[slices.IndexFunc(timeKinds, func(k timeKind) bool {
				_, err := k.parse(texts[i])
				return err == nil
			})]
			node = w.timeKind.node
		}
		group.Group[name] = parquet.Optional(node)
	}
	w.file = parquet.NewGenericWriter[any](w.out, parquet.NewSchema("tarn", group), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<17))
}

func (w *parquetWriter) Write(texts []string, values []float64) (err error) {
	if w.file == nil {
		w.begin(texts)
	}
	w.row = w.row[:0]
	add := func(v parquet.Value, present bool) {
		if present {
			w.row = append(w.row, v.Level(0, 1, len(w.row)))
		} else {
			w.row = append(w.row, parquet.NullValue().Level(0, 0, len(w.row)))
		}
	}
	for i, text := range texts {
		v := parquet.ValueOf(text)
		if i == w.time {
			if v, err = w.timeKind.parse(text); err != nil && text != "" {
				return fmt.Errorf("the time %s is of another kind than the first row's, which Parquet cannot hold", phrase.Quote(text))
			}
		}
		add(v, text != "")
	}
	for _, v := range values {
		add(parquet.DoubleValue(v), !math.IsNaN(v))
	}
	_, err = w.file.WriteRows([]parquet.Row{w.row})
	return err
}

// Flush does nothing, since a part of a Parquet file cannot be read.
func (w *parquetWriter) Flush() error { return nil }

func (w *parquetWriter) Close() error {
	if w.names == nil {
		return nil
	}
	if w.file == nil {
		w.begin(nil)
	}
	return w.file.Close()
}

// orderedGroup keeps the order of the columns, which a Group would sort by name.
type orderedGroup struct {
	parquet.Group
	names []string
}

func (g orderedGroup) Fields() []parquet.Field {
	byName := map[string]parquet.Field{}
	for _, field := range g.Group.Fields() {
		byName[field.Name()] = field
	}
	fields := make([]parquet.Field, len(g.names))
	for i, name := range g.names {
		fields[i] = byName[name]
	}
	return fields
}
