package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/export"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
)

type exportVerb struct {
	*console
	table                 tableFlags
	modelPath, out, check string
	float32               bool
}

func exportCommand(c *console) *cobra.Command {
	v := &exportVerb{console: c}
	cmd := &cobra.Command{
		Use:     "export --model FILE --out NAME.c",
		Short:   "Write a model as C",
		Long:    "Write NAME.c and NAME.h: C99 that allocates nothing and needs only libm. Its names begin with NAME.",
		Example: "  tarn export --model pump.tarn --out pump.c\n  tarn export --model pump.tarn --out pump.c --float32 --check pump.csv",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return v.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&v.modelPath, "model", "", "a `file` from 'tarn fit'")
	flags.StringVarP(&v.out, "out", "o", "", "the .c `file` to write; its header goes beside it")
	flags.BoolVar(&v.float32, "float32", false, "use single precision, if --check shows that it does no harm")
	flags.StringVar(&v.check, "check", "", "build the code with cc or $CC, and compare it with the model on this `table`")
	_ = cmd.MarkFlagRequired("model")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func (v *exportVerb) run(ctx context.Context) error {
	stem, isC := strings.CutSuffix(v.out, ".c")
	switch {
	case !isC || filepath.Base(v.out) == ".c":
		return usagef("--out is %q; want a name that ends in .c", v.out)
	case v.float32 && v.check == "":
		return usagef("--float32 spoils many models, so it needs --check DATA")
	}
	if err := v.checkOutputs([]string{v.modelPath, v.check}, v.out, stem+".h"); err != nil {
		return err
	}
	// The user did not name the header, and may have written one of that name.
	if start := firstBytes(stem + ".h"); start != "" && !strings.Contains(start, "written by Tarn") {
		return usagef("%s.h is not a header that Tarn wrote, and will not be written over; give --out another name", stem)
	}
	m, err := pipeline.Load(v.modelPath)
	if err != nil {
		return err
	}
	source, err := export.C(m, export.Options{Stem: filepath.Base(stem), Float32: v.float32})
	if err == nil && v.check != "" {
		err = v.compare(ctx, m, source)
	}
	if errors.Is(err, export.ErrSpoilt) && v.float32 {
		return fmt.Errorf("%w; leave out --float32, or fit with a larger penalty", err)
	}
	if err != nil {
		return err
	}
	write := func(path, text string) error {
		return v.write(ctx, path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		})
	}
	if err = write(stem+".h", source.Header); err == nil {
		err = write(v.out, source.Code)
	}
	if err == nil {
		v.note("wrote %s and %s.h: about %.1f kB of weights, %.1f kB for a state, and %.1f kB of stack",
			v.out, stem, float64(source.WeightBytes)/1e3, float64(source.StateBytes)/1e3, float64(source.StackBytes)/1e3)
	}
	return err
}

func (v *exportVerb) compare(ctx context.Context, m *pipeline.Model, source *export.Source) error {
	table, err := v.table.read(ctx, v.console, v.check, m.Schema)
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	list, err := source.Check(ctx, table)
	for i := 0; err == nil && i < min(len(list), 8); i++ {
		v.note("%s: the C code differs from the model by %.2g (RMS) over %s", list[i].Name, list[i].Difference, phrase.Count(list[i].Rows, "estimate"))
	}
	return err
}
