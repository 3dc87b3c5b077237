package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func isParquet(start []byte) bool { return bytes.HasPrefix(start, []byte("PAR1\x15")) }

// parquetRows yields the names and then the rows, spelled as pandas spells them in CSV.
// The file's index is at its end, so it is held in memory, still compressed.
func parquetRows(in io.Reader) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		data, err := io.ReadAll(in)
		if err != nil {
			yield(nil, err)
		} else if err := eachParquetRow(data, func(cells []string) bool { return yield(cells, nil) }); err != nil {
			yield(nil, fmt.Errorf("it is not a readable Parquet file: %w", err))
		}
	}
}

func eachParquetRow(data []byte, visit func([]string) bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library trusts the sizes in a damaged file
			err = fmt.Errorf("%v", cause)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	names, columns, err := parquetColumns(file)
	if err != nil || !visit(names) {
		return err
	}
	reader := parquet.NewReader(file)
	defer reader.Close() //nolint:errcheck // It was only read.
	rows, cells := make([]parquet.Row, 64), make([]string, len(names))
	for err == nil {
		var n int
		n, err = reader.ReadRows(rows)
		for _, row := range rows[:n] {
			clear(cells)
			for _, value := range row {
				if c := columns[value.Column()]; c.spell != nil && !value.IsNull() {
					cells[c.place] = c.spell(value)
				}
			}
			if !visit(cells) {
				return nil
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// parquetColumn says where a leaf's values go in a row, and how they are spelled.
type parquetColumn struct {
	place int
	spell func(parquet.Value) string
}

// parquetColumns returns the names and, by leaf, the columns. Lists and groups stay empty.
// An unnamed index of pandas comes first and has no name, as in its CSV.
func parquetColumns(file *parquet.File) (names []string, columns []parquetColumn, _ error) {
	zones, err := arrowZones(file)
	if err != nil {
		return nil, nil, err
	}
	columns = make([]parquetColumn, len(file.Schema().Columns()))
	for _, index := range []bool{true, false} {
		for _, c := range file.Root().Columns() {
			if strings.HasPrefix(c.Name(), "__index_level_") != index {
				continue
			}
			if c.Leaf() && !c.Repeated() {
				columns[c.Index()] = parquetColumn{len(names), speller(c.Type(), zones[c.Name()])}
			}
			if names = append(names, c.Name()); index {
				names[len(names)-1] = ""
			}
		}
	}
	return names, columns, nil
}

// speller returns the function that writes a type's values as cells.
func speller(t parquet.Type, zone *time.Location) func(parquet.Value) string {
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch l := logical.(type) {
	case *format.DateType:
		return func(v parquet.Value) string { return spellTime(time.Unix(86400*v.Int64(), 0), nil) }
	case *format.TimeType:
		return func(v parquet.Value) string { return sinceEpoch(v.Int64(), l.Unit).UTC().Format("15:04:05.999999") }
	case *format.TimestampType:
		if l.IsAdjustedToUTC && zone == nil {
			zone = time.UTC
		}
		return func(v parquet.Value) string { return spellTime(sinceEpoch(v.Int64(), l.Unit), zone) }
	case *format.DecimalType:
		return func(v parquet.Value) string { return fmt.Sprint(unscaled(v), "e", -l.Scale) }
	case *format.UUIDType:
		return func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() }
	case *format.IntType:
		if !l.IsSigned && l.BitWidth == 64 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		} else if !l.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		}
	}
	switch t.Kind() {
	case parquet.Float:
		return func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'g', -1, 32) }
	case parquet.Double:
		return func(v parquet.Value) string { return spellNumber(v.Double()) }
	case parquet.Int96: // the older time stamp: nanoseconds of the day, and a Julian day
		return func(v parquet.Value) string {
			const epochDay = 2_440_588
			return spellTime(time.Unix(86400*(int64(v.Int96()[2])-epochDay), v.Int96().Int64()), zone)
		}
	case parquet.FixedLenByteArray:
		return func(v parquet.Value) string { return fmt.Sprintf("bytes %x", v.ByteArray()) }
	}
	return parquet.Value.String
}

// spellNumber keeps all the digits of a whole number, which may be an id or a Unix time.
func spellNumber(v float64) string {
	if v > -1e19 && v < -1 || v > 1 && v < 1e19 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

func sinceEpoch(ticks int64, unit format.TimeUnit) time.Time {
	tick := unit.Value.Duration()
	perSecond := int64(time.Second / tick)
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(tick))
}

// spellTime writes an instant in its zone or, without one, a wall time. Midnight is then a date.
func spellTime(t time.Time, zone *time.Location) string {
	const layout = "2006-01-02 15:04:05.999999"
	if zone != nil {
		return t.In(zone).Format(layout + "-07:00")
	}
	return strings.TrimSuffix(t.UTC().Format(layout), " 00:00:00")
}

// unscaled returns a decimal's digits: an integer, or bytes in two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(v.Int64())
	}
	digits := new(big.Int).SetBytes(v.ByteArray())
	if bits := 8 * len(v.ByteArray()); bits > 0 && digits.Bit(bits-1) == 1 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
	}
	return digits
}
