package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/pipeline"
)

func TestDiagnose(t *testing.T) {
	f, u := newFolder(t), noise(1003)
	f.write("lab.csv", table("run,u,v1,v2,v3,v4,y", 2000, func(i int) []any {
		r := i%1000 + 3
		return []any{i / 1000, u[r], u[r-1], u[r-2], u[r-3], 5, u[r-1] - u[r-3]}
	}))
	diagnose := func(flags string) (d pipeline.Diagnosis, log string) {
		o := f.ok("diagnose --json " + flags)
		require.NoError(t, json.Unmarshal([]byte(o.out), &d))
		return d, o.log
	}
	d, log := diagnose("lab.csv --id run --input u --columns v* --set capacity.degree=2 --plot lab.svg")
	require.InDeltaSlice(t, []float64{3, 0}, d.Capacity.ByDegree, 1e-6)
	require.Equal(t, 3, d.Ranks.Kernel.Rank)
	require.InDelta(t, 1, *d.Consistency, 1e-9)
	require.Contains(t, log, `left out "v4" (constant)`)
	require.Contains(t, f.read("lab.svg"), "degree 1: 3.00")

	f.ok("fit lab.csv --id run --columns v* --targets y --factory readout_only --out readout.tarn")
	require.InDelta(t, u[1001]-u[999], f.ok("predict lab.csv --model readout.tarn").numbers("y")[999], 1e-3)
	f.fails(1, "diagnose readout.tarn", "no reservoir")

	f.ok("fit lab.csv --id run --columns u --targets y --factory classic_esn --set reservoir_size=10 --set spectral_radius=0.5 --out esn.tarn")
	d, _ = diagnose("lab.csv --model esn.tarn --set capacity.rows=2000 --plot esn.svg --figure eigenvalues")
	require.InDelta(t, 9.5, d.Capacity.Total, 0.5)
	require.InDelta(t, 0.5, *d.SpectralRadius, 1e-6)
	require.Negative(t, *d.ConditionalExponent)

	f.fails(2, "diagnose lab.csv", "--input")
	f.fails(2, "diagnose --model esn.tarn --node reservoi", "reservoir")
	f.fails(2, "diagnose lab.csv --input u --set capacity.degree=99", "degree")
}

func TestSequencesInRowsAreClassified(t *testing.T) {
	f, e := newFolder(t), noise(20)
	f.write("wide.csv", table("kind,t1,t2,t3,t4", 20, func(i int) []any {
		sign := float64(2*(i%2) - 1)
		return []any{[]string{"fall", "rise"}[i%2], -sign + 0.1*e[i], 0, sign, sign + 0.1*e[19-i]}
	}))
	f.write("new.ts", "@problemName new\n@classLabel false\n@data\n-1,0,1,1,1\n1,0,-1\n")
	f.ok("fit wide.csv --label kind --factory oscillator_classifier --out kind.tarn")
	require.Equal(t, []string{"rise", "fall"}, f.ok("predict new.ts --model kind.tarn").texts("label"))
	require.Equal(t, []string{"fall"}, f.pipe("t1,t2,t3,t4\n1,0,-1,-1\n", "predict - --model kind.tarn").texts("label"))
}
