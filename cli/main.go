// Package cli is the tarn command: its flags, files and printing. The work is
// done by packages pipeline and sweep, and docs/cli.md is the manual.
//
// A program that registers its own nodes, factories or metrics and then calls
// [Main] has every verb for them; see examples/owncommand.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
	_ "time/tzdata" // --timezone must work where the system has no zone files

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarn-rc/tarn/internal/atomicfile"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/series/formats"
)

// The exit statuses besides 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// grace is how long an interrupted run has to remove what it has half written.
// Every write stops within it; some arithmetic does not.
const grace = 500 * time.Millisecond

// Main runs the command line in os.Args, and exits.
func Main() {
	if limit := memory.Limit(); limit < math.MaxInt64 {
		debug.SetMemoryLimit(int64(limit)) // collect garbage before a cap is reached
	}
	signal.Ignore(syscall.SIGPIPE) // it would end the run with its files half written
	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as nohup leaves it
		stops = append(stops, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stops...)
	cancelExit := context.AfterFunc(ctx, func() {
		time.Sleep(grace)
		atomicfile.Abandon()
		os.Exit(exitInterrupted)
	})
	status := run(ctx, &console{in: os.Stdin, out: os.Stdout, log: os.Stderr}, os.Args[1:])
	cancelExit() // or else stop would start it, and a slow exit would count as an interrupt
	stop()
	os.Exit(status)
}

// run executes one command line and returns its exit status.
func run(ctx context.Context, c *console, args []string) int {
	formats.Register()
	root := &cobra.Command{
		Use:           "tarn",
		Short:         "Forecast and classify time series with reservoir computers",
		Example:       "  tarn generate lorenz --steps 5000 --out lorenz.csv\n  tarn forecast lorenz.csv --factory ott_esn --horizon 200 --plot lorenz.svg",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVarP(&c.quiet, "quiet", "q", false, "print only errors on standard error")
	help := bufio.NewWriter(c.out) // it keeps the error of a write, which cobra drops
	root.SetOut(help)
	root.SetErr(c.log)
	root.SetArgs(args)
	started := false // whether the flags and arguments were accepted
	for _, verb := range verbs {
		cmd := verb(c)
		work := cmd.RunE
		cmd.PreRunE = checkRequired
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			return work(cmd, args)
		}
		root.AddCommand(cmd)
	}
	cmd, err := root.ExecuteContextC(ctx)
	err = cmp.Or(err, help.Flush())
	_, misused := errors.AsType[usageError](err)
	_, badOption := errors.AsType[pipeline.OptionError](err)
	_, inFile := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		c.fail("interrupted")
		return exitInterrupted
	case inFile && errors.Is(err, syscall.EPIPE): // its reader has had enough
		return exitClosedPipe
	case misused || badOption || errors.Is(err, series.ErrNoEffect) || !started && !inFile:
		c.fail(fmt.Sprintf("%v\nSee '%s --help'.", err, cmd.CommandPath()))
		return exitUsage
	}
	c.fail(err.Error())
	return exitFailed
}

var verbs = []func(*console) *cobra.Command{
	forecastCommand, fitCommand, updateCommand, predictCommand, detectCommand, backtestCommand, sweepCommand, workerCommand,
	exportCommand, graphCommand, inspectCommand, diagnoseCommand, generateCommand, listCommand,
}

// usageError is a mistake on the command line, rather than in a file.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// misuse marks an error, if there is one, as a usageError.
func misuse(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// checkRequired says what each missing flag is for, which cobra would not.
func checkRequired(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if _, usage := pflag.UnquoteUsage(f); f.Annotations[cobra.BashCompOneRequiredFlag] != nil && !f.Changed {
			err = errors.Join(err, fmt.Errorf("--%s is required: %s", f.Name, usage))
		}
	})
	return err
}

// oneArgument accepts exactly one argument, and says what it is.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s, and got %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}

func version() string {
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		release = info.Main.Version
	}
	return fmt.Sprintf("%s, %s kernels", release, simd.Name())
}
