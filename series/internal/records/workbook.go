package records

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/series/internal/parse"
)

// A workbook is a zip file of XML. It is read here, and not with excelize, whose
// stream of rows hides each cell's number format and drops XML errors.

// workbook has the parts of an .xlsx file that bear on its cells.
type workbook struct {
	Properties struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		Link  string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
	Links []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	} `xml:"Relationship"`
	Formats []numberFormat `xml:"numFmts>numFmt"`
	Styles  []numberFormat `xml:"cellXfs>xf"`
	Texts   []struct {
		Plain string   `xml:"t"`
		Runs  []string `xml:"r>t"`
	} `xml:"si"`

	archive *zip.Reader
}

type numberFormat struct {
	ID   int    `xml:"numFmtId,attr"`
	Code string `xml:"formatCode,attr"`
}

// OpenWorkbook reads a sheet of an .xlsx file: numbers at full precision, and
// dates as ISO 8601.
func OpenWorkbook(in io.Reader, o *Options) (*Source, error) {
	book := &workbook{}
	if err := book.read(in); err != nil {
		return nil, fmt.Errorf("it is a zip file, but not a readable .xlsx workbook: %w", err)
	}
	var names, visible []string
	for _, s := range book.Sheets {
		names = append(names, s.Name)
		if s.State == "" || s.State == "visible" {
			visible = append(visible, s.Name)
		}
	}
	if len(visible) == 0 {
		return nil, errors.New("the workbook has no visible sheet")
	}
	at := slices.IndexFunc(names, func(name string) bool { return parse.SameName(name, cmp.Or(o.Sheet, visible[0])) })
	if at < 0 {
		return nil, settings.Unknown("sheet", o.Sheet, names)
	}
	part, err := book.open(book.target(book.Sheets[at].Link))
	if err != nil {
		return nil, err
	}
	w := &worksheet{book: book, decoder: xml.NewDecoder(part), formats: book.dateFormats(), dates: map[int]time.Time{}}
	src := &Source{Next: w.next, From1904: book.Properties.From1904}
	if o.Sheet == "" && len(visible) > 1 {
		src.Notices = []string{fmt.Sprintf("read the sheet %s; %s chooses among %s", phrase.Quote(visible[0]), OptSheet, phrase.QuoteAll(visible))}
	}
	return src, src.takeSample(sampleLines)
}

func (b *workbook) read(in io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(in, MaxWorkbookBytes))
	if err == nil {
		b.archive, err = zip.NewReader(bytes.NewReader(data), int64(len(data)))
	}
	if err != nil {
		return err
	}
	size := 0.0
	for _, file := range b.archive.File {
		size += float64(file.UncompressedSize64)
	}
	if size > MaxWorkbookBytes {
		return fmt.Errorf("unzipped, it is larger than the limit of %d GiB", MaxWorkbookBytes>>30)
	}
	// Go evaluates these in order, and the last two need the links.
	return cmp.Or(b.decode("workbook.xml"), b.decode("_rels/workbook.xml.rels"), b.decode(b.target("styles")), b.decode(b.target("sharedStrings")))
}

// target returns the path of the part that has an id or a type, or "".
func (b *workbook) target(key string) string {
	for _, link := range b.Links {
		if link.ID == key || path.Base(link.Type) == key {
			return link.Target
		}
	}
	return ""
}

// open finds a part, whose name may be in any case. Its reader needs no closing.
func (b *workbook) open(name string) (io.Reader, error) {
	if !path.IsAbs(name) {
		name = path.Join("/xl", name)
	}
	for _, file := range b.archive.File {
		if strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), name[1:]) {
			return file.Open()
		}
	}
	return nil, fmt.Errorf("its part %s is missing", phrase.Quote(name))
}

func (b *workbook) decode(name string) error {
	if name == "" {
		return nil
	}
	part, err := b.open(name)
	if err != nil {
		return err
	}
	return xml.NewDecoder(part).Decode(b)
}

var (
	// literal matches the parts of a number format that stand for no value: text,
	// padding, colours and locales.
	literal  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*[^hms\]][^\]]*\]|general|standard`)
	datePart = regexp.MustCompile(`[ymdhs]`)
)

// dateFormats returns the number format of each style if it shows a date or a time, and else "".
func (b *workbook) dateFormats() []string {
	codes := map[int]string{46: "[h]", 47: "s.0"}
	for _, builtIn := range [][2]int{{14, 22}, {27, 36}, {45, 45}, {50, 58}, {71, 81}} { // ECMA-376, 18.8.30
		for id := builtIn[0]; id <= builtIn[1]; id++ {
			codes[id] = "d"
		}
	}
	for _, format := range b.Formats {
		codes[format.ID] = literal.ReplaceAllString(strings.ToLower(format.Code), "")
	}
	formats := make([]string, len(b.Styles))
	for i, style := range b.Styles {
		if datePart.MatchString(codes[style.ID]) {
			formats[i] = codes[style.ID]
		}
	}
	return formats
}
