package series

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
)

// The .ts format of sktime and aeon has lines of the form "@key value" up to "@data",
// and then a sequence on each line. Colons part its channels and its label, and
// commas part a channel's values.
func init() {
	RegisterFormat(Format{Match: tsStart.Match, Rows: tsRows, ID: "sequence", Label: "label"})
}

var tsStart = regexp.MustCompile(`(?i)\A\x{feff}?(\s*[#%].*\n)*\s*@(problemname|timestamps|missing|univariate|dimensions?|equallength|serieslength|classlabel|targetlabel)[ \t]`)

// tsRows yields the columns sequence, then label or target if the file has one, then x1, x2 and so on.
func tsRows(in io.Reader) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		lines, file := bufio.NewScanner(in), &tsFile{}
		lines.Buffer(nil, MaxLineBytes)
		for line := 1; lines.Scan(); line++ {
			text := string(bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))))
			var err error
			switch {
			case text == "" || text[0] == '#' || text[0] == '%':
			case !file.begun:
				err = file.describe(text)
			default:
				err = file.sequence(text, yield)
			}
			if err != nil {
				if !errors.Is(err, errStopped) {
					yield(nil, fmt.Errorf("line %d: %w", line, err))
				}
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(nil, fmt.Errorf("a line is longer than the limit of %d bytes", MaxLineBytes))
		case err != nil:
			yield(nil, err)
		case file.sequences == 0:
			yield(nil, errors.New("it starts as a .ts file, and has no sequence after a line @data"))
		}
	}
}

var errStopped = errors.New("no more rows are wanted")

// tsFile is what is known of a .ts file from its lines so far.
type tsFile struct {
	begun               bool     // @data has come
	last                []string // the name of the column after the channels, if there is one
	classes             map[string]bool
	channels, sequences int
}

// describe reads a line of the header.
func (f *tsFile) describe(text string) error {
	words := strings.Fields(strings.ToLower(text))
	switch key, set := words[0], len(words) > 1 && words[1] == "true"; {
	case key[0] != '@':
		return errors.New("want a line @data before the sequences")
	case key == "@data":
		f.begun = true
	case key == "@timestamps" && set:
		return errors.New("a .ts file with time stamps is not read; save it without them, or as a table with an id and a time")
	case key == "@classlabel" && set:
		f.last, f.classes = []string{"label"}, map[string]bool{}
		for _, class := range words[2:] {
			f.classes[class] = true
		}
	case key == "@targetlabel" && set:
		f.last = []string{"target"}
	}
	return nil
}

// sequence yields the rows of one line, after the names of the columns if it is the
// first. A channel that is shorter than the others ends in gaps.
func (f *tsFile) sequence(text string, yield func([]string, error) bool) error {
	channels := strings.Split(text, ":")
	f.sequences++
	row := []string{strconv.Itoa(f.sequences)}
	if f.last != nil {
		row, channels = append(row, strings.TrimSpace(channels[len(channels)-1])), channels[:len(channels)-1]
		if len(channels) == 0 {
			return fmt.Errorf("want a colon and a %s after the values", f.last[0])
		}
		if row[1] == "?" {
			row[1] = ""
		} else if len(f.classes) > 0 && !f.classes[strings.ToLower(row[1])] {
			return fmt.Errorf("the label %s is not among those of @classLabel", phrase.Quote(row[1]))
		}
	}
	if f.sequences == 1 {
		names := append([]string{"sequence"}, f.last...)
		for f.channels < len(channels) {
			f.channels++
			names = append(names, fmt.Sprint("x", f.channels))
		}
		if !yield(names, nil) {
			return errStopped
		}
	}
	if len(channels) != f.channels {
		return fmt.Errorf("the sequence has %s, and the first has %d", phrase.Count(len(channels), "channel"), f.channels)
	}
	for lead, more := len(row), true; more; {
		row, more = row[:lead], false
		for c := range channels {
			value, rest, found := strings.Cut(channels[c], ",")
			if value = strings.TrimSpace(value); value == "?" {
				value = ""
			} else if _, err := strconv.ParseFloat(value, 64); err != nil && value != "" {
				return fmt.Errorf("%s is not a number", phrase.Quote(value))
			}
			row, channels[c], more = append(row, value), rest, more || found
		}
		if !yield(row, nil) {
			return errStopped
		}
	}
	return nil
}
