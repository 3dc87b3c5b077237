package series

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
)

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

// expandWildcards gives the options the names that their patterns match. A column
// goes to the first role that matches it, and to none if it is named for another.
func (r *roles) expandWildcards() (err error) {
	o := r.options
	lists := []*[]string{&o.Ignore, &o.Targets, &o.Drivers, &o.Columns}
	if o.Schema != nil {
		lists = lists[:1]
	}
	for _, names := range lists {
		if *names, err = r.expanded(*names, slices.Concat(o.Ignore, o.Targets, o.Drivers, o.Columns, o.Time, []string{o.id(), o.Label})); err != nil {
			return err
		}
	}
	return nil
}

// expanded replaces each name that has a * or a ?, and that no column has, with the
// names of the columns that it matches, in their order. It passes over the named ones.
func (r *roles) expanded(names, named []string) ([]string, error) {
	var list []string
	listed := map[string]bool{}
	for _, name := range names {
		if !strings.ContainsAny(name, "*?") || !r.lacks(name) {
			list = append(list, name)
			continue
		}
		pattern, err := regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(name)) + "$")
		if err != nil {
			return nil, err
		}
		matched := false
		for _, c := range r.Columns {
			if !pattern.MatchString(c.Name) || hasName(named, c.Name) {
				continue
			}
			if !listed[c.Name] {
				list = append(list, c.Name)
			}
			matched, listed[c.Name] = true, true
		}
		if !matched {
			return nil, fmt.Errorf("%s matches no column that is free; the table has %s", phrase.Quote(name), phrase.QuoteAll(r.schema.Header))
		}
	}
	return list, nil
}
