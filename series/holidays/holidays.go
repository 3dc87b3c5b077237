// Package holidays lists the public holidays of about fifty countries, by the rules in
// github.com/rickar/cal. A model keeps its list, so a program that only runs models
// does not need this package.
package holidays

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/series"
)

// The years that a list covers.
const firstYear, lastYear = 1950, 2099

// Countries returns the codes that [Of] knows, in order.
func Countries() []string { return slices.Sorted(maps.Keys(countries)) }

// Of returns the holidays of a country such as US, or of a region such as DE-BY. Where a
// holiday falls on a weekend and is made up on another day, the list has both days.
func Of(code string) (*series.Holidays, error) {
	list := &series.Holidays{Name: strings.ToUpper(code), FirstYear: firstYear, LastYear: lastYear}
	rules, known := countries[list.Name]
	if !known {
		return nil, fmt.Errorf("no holidays are known for %q; want one of %s", code, strings.Join(choicesFor(list.Name), ", "))
	}
	const noon = 12 * time.Hour                         // the rules give midnight in this machine's zone, which a change of the clocks may skip
	for year := firstYear; year <= lastYear+1; year++ { // New Year's Day may be made up the day before
		for _, rule := range rules {
			if actual, observed := rule.Calc(year); !actual.IsZero() {
				list.Add(actual.Add(noon))
				list.Add(observed.Add(noon))
			}
		}
	}
	return list, nil
}

// choicesFor returns the codes within the country of an unknown code, or else every country.
func choicesFor(code string) []string {
	country, _, _ := strings.Cut(code, "-")
	var within, all []string
	for _, known := range Countries() {
		own, _, _ := strings.Cut(known, "-")
		if own == country {
			within = append(within, known)
		}
		all = append(all, own)
	}
	if within != nil {
		return within
	}
	return slices.Compact(all)
}
