package main

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStreamAndATableAgreeAcrossAChangeOfClocks(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	f, noise := newFolder(t), noise(400)
	for _, month := range []time.Month{time.March, time.October} {
		data := table("t,y", 400, func(i int) []any {
			when := time.Date(2024, month, 18, 0, 0, 0, 0, berlin).Add(time.Duration(i) * time.Hour)
			return []any{when.Format(time.DateTime), 10 + 5*math.Sin(math.Pi*float64(when.Hour())/12) + 0.2*noise[i]}
		})
		f.write("y.csv", data)
		f.ok("fit y.csv --timezone Europe/Berlin --horizon 24 --effort quick --out m.tarn")
		assert.Equal(t, f.ok("predict y.csv --model m.tarn").out, f.pipe(data, "predict - --model m.tarn").out, month)
	}
}
