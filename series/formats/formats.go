// Package formats reads Parquet and JSON Lines, and writes those and NumPy arrays.
// It is apart from package series so that only programs that want it link it.
package formats

import (
	"sync"

	"github.com/tarn-rc/tarn/series"
)

// Register lets [series.Read] and [series.NewStream] read Parquet and JSON Lines, under
// the same rules as CSV. Call it before anything is read.
func Register() { register() }

var register = sync.OnceFunc(func() {
	series.RegisterFormat(series.Format{Match: isParquet, Rows: parquetRows})
	series.RegisterFormat(series.Format{Match: isJSONLines, Rows: jsonRows})
})
