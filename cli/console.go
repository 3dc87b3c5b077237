package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/pipeline"
)

// console is the command's standard streams.
type console struct {
	in       io.Reader
	out, log io.Writer
	quiet    bool
}

// note prints a notice or a line of the summary.
func (c *console) note(format string, args ...any) {
	if !c.quiet {
		_, _ = fmt.Fprintln(c.log, printable(option.AsFlags(fmt.Sprintf(format, args...))))
	}
}

func (c *console) noteEach(lines []string) {
	for _, line := range lines {
		c.note("%s", line)
	}
}

func (c *console) fail(message string) {
	_, _ = fmt.Fprintln(c.log, "tarn:", printable(option.AsFlags(message)))
}

// printable keeps a file's text from sending codes to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// progress is a bar on standard error. A nil one shows nothing.
type progress struct {
	bars  *mpb.Progress
	bar   *mpb.Bar
	label atomic.Pointer[string]
	delay *time.Timer
}

// progress starts a bar, if standard error is a terminal. Quick work ends
// before it shows.
func (c *console) progress(label string) *progress {
	file, ok := c.log.(*os.File)
	if c.quiet || !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	show := make(chan any)
	p := &progress{delay: time.AfterFunc(300*time.Millisecond, func() { close(show) })}
	p.rename(label)
	p.bars = mpb.New(mpb.WithOutput(file), mpb.WithWidth(40), mpb.WithRenderDelay(show))
	p.bar = p.bars.AddBar(0,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return *p.label.Load() })),
		mpb.AppendDecorators(decor.Percentage()))
	return p
}

func (p *progress) rename(label string) {
	if p != nil {
		p.label.Store(&label)
	}
}

func (p *progress) set(done, total int) {
	if p != nil {
		p.bar.SetTotal(int64(total), false)
		p.bar.SetCurrent(int64(done))
	}
}

// follow returns the function that shows a pipeline's progress, or nil.
func (p *progress) follow() func(pipeline.Progress) {
	if p == nil {
		return nil
	}
	return func(step pipeline.Progress) {
		p.rename(step.Stage)
		p.set(step.Done, step.Total)
	}
}

// stop removes the bar.
func (p *progress) stop() {
	if p != nil {
		p.delay.Stop()
		p.bar.Abort(true)
		p.bars.Wait()
	}
}
