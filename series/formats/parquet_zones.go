package formats

import (
	"encoding/base64"
	"fmt"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"

	"github.com/tarn-rc/tarn/internal/phrase"
)

// The places of fields in Arrow's Message.fbs and Schema.fbs, as offsets in a vtable.
const (
	messageHeader     = 8
	schemaFields      = 6
	fieldName         = 4
	fieldTypeKind     = 8
	fieldType         = 10
	timestampTimezone = 6

	timestampKind = 10 // in the union Type
)

// arrowZones returns the time zone of each column that has one. Parquet itself keeps
// only UTC; pandas, pyarrow and Polars add an Arrow schema that names the zone.
func arrowZones(file *parquet.File) (map[string]*time.Location, error) {
	zones := map[string]*time.Location{}
	text, found := file.Lookup("ARROW:schema")
	if !found {
		return zones, nil
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	start := flatbuffers.UOffsetT(4) // a length, which may follow a marker of all ones
	if flatbuffers.GetInt32(data) == -1 {
		start = 8
	}
	at := func(position flatbuffers.UOffsetT) *flatbuffers.Table {
		return &flatbuffers.Table{Bytes: data, Pos: position + flatbuffers.GetUOffsetT(data[position:])}
	}
	offset := func(t *flatbuffers.Table, field flatbuffers.VOffsetT) flatbuffers.UOffsetT {
		return flatbuffers.UOffsetT(t.Offset(field))
	}
	message := at(start)
	schema := at(message.Pos + offset(message, messageHeader))
	for i := range flatbuffers.UOffsetT(schema.VectorLen(offset(schema, schemaFields))) {
		field := at(schema.Vector(offset(schema, schemaFields)) + 4*i)
		if field.GetByteSlot(fieldTypeKind, 0) != timestampKind {
			continue
		}
		if stamp := at(field.Pos + offset(field, fieldType)); offset(stamp, timestampTimezone) != 0 {
			name, zone := field.String(field.Pos+offset(field, fieldName)), stamp.String(stamp.Pos+offset(stamp, timestampTimezone))
			if zones[name], err = loadZone(zone); err != nil {
				return nil, fmt.Errorf("the column %s: %w", phrase.Quote(name), err)
			}
		}
	}
	return zones, nil
}

// loadZone takes a zone's name, or an offset such as +01:00.
func loadZone(name string) (*time.Location, error) {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}
