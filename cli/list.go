package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/solvers/diffeq"
	"github.com/tarn-rc/tarn/sweep"
)

// entry is something that can be chosen by name.
type entry struct {
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	Settings []entrySetting `json:"settings"`
}

type entrySetting struct {
	Key      string `json:"key"`
	Default  string `json:"default,omitempty"`
	Required bool   `json:"required,omitempty"`
	Range    string `json:"range"`
	Help     string `json:"help"`
}

// catalogue lists what the registries hold.
func catalogue() []entry {
	return slices.Concat(
		entries[factories.Factory]("factories"), entries[graph.Node]("nodes"),
		entries[weights.Topology]("topologies"), entries[weights.Initializer]("initializers"),
		entries[solvers.Objective]("objectives"), entries[diffeq.Solver]("integrators"),
		entries[systems.System]("systems"), entries[metrics.Metric]("metrics"), entries[sweep.Diagnostic]("diagnostics"), entries[sweep.Sampler]("samplers"))
}

func entries[I any](kind string) (list []entry) {
	for _, name := range settings.Names[I]() {
		part, _ := settings.New[I](name)
		e := entry{Kind: kind, Name: name, Settings: []entrySetting{}}
		for _, s := range describeDefaults(part) {
			if s.Unset {
				s.Value, s.Default = "", ""
			}
			e.Settings = append(e.Settings, entrySetting{s.Key, cmp.Or(s.Value, s.Default), s.Required, s.Range, s.Help})
		}
		list = append(list, e)
	}
	return list
}

// describeDefaults lists a part's settings, those of its default parts included.
func describeDefaults[T any](part T) []settings.Setting {
	part, _ = settings.Resolve(part) // the required ones may be missing
	return settings.Describe(part)
}

func listCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list [KIND | NAME]",
		Short:   "Show the factories, nodes and other parts, with their settings",
		Long:    "Alone, list the names of each kind of part. With a kind or a name, show the settings and their defaults.",
		Example: "  tarn list\n  tarn list factories\n  tarn list ott_esn --json",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return words(catalogue()), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			list := catalogue()
			if len(args) == 1 {
				known := words(list)
				if list = slices.DeleteFunc(list, func(e entry) bool { return e.Kind != args[0] && e.Name != args[0] }); len(list) == 0 {
					return misuse(settings.Unknown("kind or name", args[0], known))
				}
			}
			return c.write(cmd.Context(), standard, func(w io.Writer) error {
				switch {
				case asJSON:
					return writeJSON(w, list)
				case len(args) == 0:
					return writeColumns(w, namesText(list))
				}
				return writeColumns(w, settingsText(list))
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// words lists the kinds, then the names.
func words(list []entry) []string {
	var kinds, names []string
	for _, e := range list {
		kinds, names = append(kinds, e.Kind), append(names, e.Name)
	}
	return append(slices.Compact(kinds), names...)
}

func namesText(list []entry) string {
	var text strings.Builder
	for i, e := range list {
		if i > 0 && list[i-1].Kind == e.Kind {
			text.WriteString(", " + e.Name)
		} else {
			text.WriteString("\n" + e.Kind + "\t" + e.Name)
		}
	}
	return text.String()[1:] + "\n\n'tarn list KIND' or 'tarn list NAME' shows the settings.\n"
}

func settingsText(list []entry) string {
	var text strings.Builder
	for _, e := range list {
		text.WriteString("\n" + e.Name + "\n")
		for _, s := range e.Settings {
			if s.Required {
				s.Default = "required"
			}
			fmt.Fprintf(&text, "  %s\t%s\t%s (%s)\n", s.Key, cmp.Or(s.Default, "-"), s.Help, s.Range)
		}
	}
	return text.String()[1:]
}

// writeColumns lines up text at its tabs.
func writeColumns(w io.Writer, text string) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, printable(text)); err != nil {
		return err
	}
	return columns.Flush()
}
