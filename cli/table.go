package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/series"
)

// tableFlags say how to read DATA.
type tableFlags struct {
	options                             series.Options
	separator, decimal, order, timezone string
}

const dataArgument = "a table or - for standard input"

func (f *tableFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringSliceVar(&o.Columns, "columns", nil, "the `names` of the columns to read, in which * is any text (default: every numeric one)")
	flags.StringSliceVar(&o.Drivers, "drivers", nil, "`names` of inputs whose future is known")
	flags.StringSliceVar(&o.Time, "time", nil, "`names` of the time columns, or none to take the rows as evenly spaced")
	flags.StringVar(&o.ID, "id", "", "the `column` that tells many series apart")
	flags.StringSliceVar(&o.Ignore, "ignore", nil, "`names` of columns to leave out")
	flags.StringArrayVar(&o.Gaps, "na", nil, "another `text` that marks a gap, such as -999; may be repeated; none says that far-off values are data")
	flags.StringVar((*string)(&o.Absent), "absent", "", "read a time stamp that the table lacks as `zero` or as a gap")
	flags.StringVar((*string)(&o.EmptyLines), "empty-lines", "", "in a table of one column, read an empty line as a `gap`, or skip it")
	flags.IntVar(&o.HeaderLine, "header-line", 0, "the `line` with the column names (default: detected)")
	flags.StringVar(&o.Sheet, "sheet", "", "the `name` of a workbook's sheet (default: the first)")
	flags.StringVar(&f.separator, "separator", "", "the `character` between cells, tab or space (default: detected)")
	flags.StringVar(&f.decimal, "decimal", "", "the decimal `mark`, . or , (default: detected)")
	flags.StringVar(&f.order, "date-order", "", "the `order` of 01/02/24: dmy, mdy or ymd (default: detected)")
	flags.StringVar(&f.timezone, "timezone", "", "the `zone` of the time stamps, such as Europe/Berlin")
	complete(cmd, "absent", string(series.AbsentIsZero), string(series.AbsentIsGap))
	complete(cmd, "date-order", string(series.DayFirst), string(series.MonthFirst), string(series.YearFirst))
}

// registerTargets adds the flags that ask for a regression or a classifier.
func (f *tableFlags) registerTargets(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.options.Targets, "targets", nil, "`names` of columns to estimate from the others")
	cmd.Flags().StringVar(&f.options.Label, "label", "", "the `column` with the class of each sequence: of each --id, or else of each row")
	cmd.MarkFlagsMutuallyExclusive("targets", "label")
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// resolve returns the options for a table, under a model's schema if it has one.
func (f *tableFlags) resolve(schema *series.Schema) (o series.Options, err error) {
	o = f.options
	if o.Schema = schema; schema != nil && (o.Columns != nil || o.Drivers != nil) {
		return o, usagef("--columns and --drivers do not go with --model, which remembers its own")
	}
	if slices.Equal(o.Time, []string{"none"}) {
		o.Time, o.NoTime = nil, true
	}
	if slices.Contains(o.Gaps, "none") {
		o.Gaps, o.NoCodes = slices.DeleteFunc(slices.Clone(o.Gaps), func(gap string) bool { return gap == "none" }), true
	}
	if !slices.Contains([]series.Absent{"", series.AbsentIsZero, series.AbsentIsGap}, o.Absent) {
		return o, usagef("--absent is %q; want zero or gap", o.Absent)
	}
	separator := strings.NewReplacer("tab", "\t", `\t`, "\t", "space", " ").Replace(f.separator)
	if utf8.RuneCountInString(separator) > 1 || strings.ContainsAny(separator, "\"\r\n\x00\uFFFD") {
		return o, usagef("--separator is %q; want one character, tab or space", f.separator)
	}
	if separator != "" {
		o.Separator, _ = utf8.DecodeRuneInString(separator)
	}
	if o.Decimal = map[string]rune{".": '.', ",": ','}[f.decimal]; o.Decimal == 0 && f.decimal != "" {
		return o, usagef("--decimal is %q; want . or ,", f.decimal)
	}
	if o.DateOrder = series.DateOrder(f.order); !slices.Contains([]series.DateOrder{"", series.DayFirst, series.MonthFirst, series.YearFirst}, o.DateOrder) {
		return o, usagef("--date-order is %q; want dmy, mdy or ymd", f.order)
	}
	if !slices.Contains([]series.EmptyLines{"", series.EmptyIsGap, series.SkipEmpty}, o.EmptyLines) {
		return o, usagef("--empty-lines is %q; want gap or skip", o.EmptyLines)
	}
	if f.timezone != "" {
		o.Zone, err = time.LoadLocation(f.timezone)
	}
	return o, misuse(err)
}

// read reads a whole table and says what is in it. The caller closes it.
func (f *tableFlags) read(ctx context.Context, c *console, path string, schema *series.Schema) (*series.Table, error) {
	options, err := f.resolve(schema)
	if err != nil {
		return nil, err
	}
	table, err := readTable(ctx, c, path, options)
	if err == nil {
		c.note("%s", describeTable(table))
	}
	return table, err
}

func readTable(ctx context.Context, c *console, path string, options series.Options) (*series.Table, error) {
	var in io.ReadCloser
	size := 0
	if path == standard {
		in = c.stdin(ctx)
	} else if file, err := os.Open(path); err != nil {
		return nil, err
	} else if info, err := file.Stat(); err == nil {
		in, size = file, int(info.Size())
	} else {
		in = file
	}
	defer in.Close() //nolint:errcheck // It was only read.
	bar := c.progress("reading")
	table, err := series.Read(ctx, &watchedReader{Reader: in, before: func(done int) error {
		bar.set(done, size)
		return ctx.Err()
	}}, options)
	if bar.stop(); err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(path), err)
	}
	c.notices(path, table.Notices)
	return table, nil
}

func (c *console) notices(path string, notices []string) {
	var lines []string
	for _, notice := range notices {
		lines = append(lines, inputName(path)+": "+notice)
	}
	c.noteFirst(lines)
}

func inputName(path string) string {
	if path == standard {
		return "standard input"
	}
	return path
}
