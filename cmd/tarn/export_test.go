package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheExportPagesCommandsRun(t *testing.T) {
	f, _ := follow(t, "docs/export.md")
	assert.Contains(t, f.read("model.h"), "int model_forecast(const model_state *state, int horizon, const double *drivers, double *out);")
	f.fails(2, "export --model model.tarn --out model.c --float32", "--check")
	f.fails(2, "export --model model.tarn --out model.csv", "ends in .c")

	f.ok("export --model model.tarn --out model.c")
	f.write("pump.h", "void pump_start(void);\n")
	f.fails(2, "export --model model.tarn --out pump.c", "pump.h is not a header that Tarn wrote")
	assert.Equal(t, "void pump_start(void);\n", f.read("pump.h"))
}
