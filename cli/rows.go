package cli

import (
	"context"
	"fmt"
	"iter"

	"github.com/tarn-rc/tarn/series"
)

// rowSource is a table or a stream.
type rowSource struct {
	path     string
	schema   *series.Schema
	timeName string
	rows     iter.Seq2[*series.Row, error]
}

// answerRows opens a table, or standard input as a live stream, for a verb that
// answers each row. A stream's answers so far go out before every read.
func (c *console) answerRows(ctx context.Context, path, out string, options series.Options, answer func(rowSource, series.RowWriter) error) error {
	if path != standard || options.Schema != nil && options.Schema.Across != nil { // such rows are read whole
		return c.writeTable(ctx, out, func(w series.RowWriter) error {
			table, err := readTable(ctx, c, path, options)
			if err != nil {
				return err
			}
			defer table.Close() //nolint:errcheck // Its files are temporary.
			c.note("%s", describeTable(table))
			return answer(rowSource{path, &table.Schema, table.TimeName(), table.Rows(ctx)}, w)
		})
	}
	return c.streamTable(out, func(w series.RowWriter) error {
		in := c.stdin(ctx)
		defer in.Close() //nolint:errcheck // It was only read.
		stream, err := series.NewStream(&watchedReader{Reader: in, before: func(int) error { return w.Flush() }}, options)
		if err != nil {
			return fmt.Errorf("%s: %w", inputName(path), err)
		}
		defer stream.Close() //nolint:errcheck // Its files are temporary.
		told := len(stream.Notices())
		c.notices(path, stream.Notices())
		err = answer(rowSource{path, &stream.Schema, stream.TimeName(), stream.Rows()}, w)
		c.notices(path, stream.Notices()[told:])
		return err
	})
}

// each hands visit every row. Its errors name the input.
func (in rowSource) each(visit func(*series.Row) error) error {
	empty := true
	for row, err := range in.rows {
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", inputName(in.path), err)
		}
		empty = false
	}
	if empty {
		return fmt.Errorf("%s: there is no row with a value", inputName(in.path))
	}
	return nil
}

// withoutEmptyID drops the first text, which is an id, if the table has no such column.
func (in rowSource) withoutEmptyID(texts []string) []string {
	if in.schema.ID == "" {
		return texts[1:]
	}
	return texts
}

// answerWriter writes one answer for each row, after its id and time. The header
// waits for the first answer, and so does a stream's file.
func (in rowSource) answerWriter(w series.RowWriter, header []string) func(*series.Row, []float64) error {
	texts := make([]string, 2)
	return func(row *series.Row, values []float64) error {
		if header != nil {
			if err := w.Header(header, len(in.withoutEmptyID(texts))-1); err != nil {
				return err
			}
			header = nil
		}
		texts[0], texts[1] = row.ID, row.Time
		return w.Write(in.withoutEmptyID(texts), values)
	}
}
