package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The verbs of c/harness.c.tmpl.
const (
	start = iota
	observe
	estimate
	setScale
	forecast
)

// Horizon is the rows of the harness's forecast.
func (*unit) Horizon() int { return 10 }

// script is a list of requests to the harness.
type script struct {
	inputs   int
	requests []float64
}

func (s *script) add(verb int, values ...float64) {
	request := make([]float64, 1+2*s.inputs)
	request[0] = float64(verb)
	copy(request[1:], values)
	s.requests = append(s.requests, request...)
}

// run compiles the source with $CC or cc, and returns its answers to a script.
func (s *Source) run(ctx context.Context, requests script) (_ []float64, err error) {
	dir, err := os.MkdirTemp("", "tarn-export-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var harness bytes.Buffer
	input, err := binary.Append(nil, binary.NativeEndian, requests.requests)
	err = errors.Join(err, templates.ExecuteTemplate(&harness, "harness.c.tmpl", s.unit))
	for name, data := range map[string][]byte{"code.c": []byte(s.Code), s.Stem + ".h": []byte(s.Header), "harness.c": harness.Bytes(), "in": input} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	program := filepath.Join(dir, "run.exe")
	for _, line := range [][]string{append(compiler, "-std=c99", "-O1", "-o", program, "code.c", "harness.c", "-lm"), {program, "in", "out"}} {
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, line[0], line[1:]...)
		cmd.Dir = dir
		if said, failed := cmd.CombinedOutput(); failed != nil {
			err = fmt.Errorf("a check builds and runs the code on this machine, with cc or the C compiler that CC names: %w\n%s", failed, said)
		}
	}
	if err != nil {
		return nil, err
	}
	output, err := os.ReadFile(filepath.Join(dir, "out"))
	answers := make([]float64, len(output)/8)
	_, undecoded := binary.Decode(output, binary.NativeEndian, answers)
	return answers, cmp.Or(err, undecoded)
}
