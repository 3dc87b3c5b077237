package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tarn-rc/tarn/internal/settings"
)

// experiment measures how well some models do. Its protocol is in
// docs/accuracy.md.
type experiment struct {
	name string
	run  func(ctx context.Context, data dataFolder) ([]figure, error)
}

// figure is one result of an experiment, with the limits that it should keep.
type figure struct {
	Name    string   `json:"figure"`
	Value   float64  `json:"value"`
	AtLeast *float64 `json:"at_least,omitempty"`
	AtMost  *float64 `json:"at_most,omitempty"`
}

func (f figure) met() bool {
	return (f.AtLeast == nil || f.Value >= *f.AtLeast) && (f.AtMost == nil || f.Value <= *f.AtMost)
}

var experiments []experiment

// dataFolder holds the real series, which are not part of the repository.
type dataFolder string

var errNoData = errors.New("it reads real data; give the folder with -data")

// path returns errNoData, which skips the experiment, if there is no folder.
func (d dataFolder) path(file string) (string, error) {
	if d == "" {
		return "", errNoData
	}
	return filepath.Join(string(d), file), nil
}

// accuracy runs experiments and prints a JSON line for each figure.
func accuracy(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("bench accuracy", flag.ExitOnError)
	data := flags.String("data", "", "the `folder` of real series; without it, only generated ones are used")
	if err := flags.Parse(args); err != nil {
		return err
	}
	var known []string
	for _, e := range experiments {
		known = append(known, e.name)
	}
	names := flags.Args()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return settings.Unknown("experiment", name, known)
		}
	}
	var failures []error
	for _, e := range experiments {
		if len(names) > 0 && !slices.Contains(names, e.name) {
			continue
		}
		if err := e.report(ctx, dataFolder(*data)); errors.Is(err, errNoData) && len(names) == 0 {
			fmt.Fprintf(os.Stderr, "bench: skipped %s: %v\n", e.name, err)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", e.name, err))
		}
	}
	return errors.Join(failures...)
}

// report fails if a figure is outside its limits.
func (e experiment) report(ctx context.Context, data dataFolder) error {
	start := time.Now()
	figures, err := e.run(ctx, data)
	for _, f := range figures {
		line := struct {
			Experiment string `json:"experiment"`
			figure
			Met     bool    `json:"met"`
			Seconds float64 `json:"seconds"` // of the whole experiment
		}{e.name, f, f.met(), time.Since(start).Round(10 * time.Millisecond).Seconds()}
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(line))
		if !f.met() {
			err = errors.Join(err, fmt.Errorf("%s is %.4g, outside its limits", f.Name, f.Value))
		}
	}
	return err
}
