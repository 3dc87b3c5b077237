// Package option lets an error or a notice name the option that settles it.
//
// A message spells the option as Go does: Options{DateOrder: "dmy"}. The command
// passes all that it prints through [AsFlags], which makes that --date-order dmy.
// The option travels as text, so it survives wrapping, lists of notices and the
// trip from a worker.
package option

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Option is a field of an options struct that the command offers as a flag.
type Option struct{ owner, field string }

// flags gives the flag of each field. It is written only while packages initialise.
var flags = map[Option]string{}

// New declares that a field, such as "Options.DateOrder", is a flag, such as
// "--date-order". Call it only to initialise a package-level variable.
func New(field, flag string) Option {
	var o Option
	o.owner, o.field, _ = strings.Cut(field, ".")
	flags[o] = flag
	return o
}

// String names the option without a value: Options.DateOrder.
func (o Option) String() string { return o.owner + "." + o.field }

// Is names the option with a value: Options{DateOrder: "dmy"}. The value is a
// string, a rune, a number, true, or a []string of one element.
func (o Option) Is(value any) string {
	verb := "%#v"
	if _, ok := value.(rune); ok {
		verb = "%q"
	}
	return fmt.Sprintf("%s{%s: "+verb+"}", o.owner, o.field, value)
}

const quoted = `"(?:[^"\\\n]|\\.)*"`

var (
	// mention matches quoted text, so as to pass over it, or else a field with or
	// without a value. Its groups are the struct, the field in either form, and the value.
	mention   = regexp.MustCompile(quoted + `|\b(\w+)(?:\.(\w+)|\{(\w+): (?:\[\]string\{)?(` + quoted + `|'[^']+'|[^"'{}]+)\}\}?)`)
	plainWord = regexp.MustCompile(`^[\w.,:/+-]+$`)
)

// AsFlags respells the options in a message as flags. It leaves quoted text
// alone, since that is the user's.
func AsFlags(message string) string {
	return mention.ReplaceAllStringFunc(message, func(match string) string {
		groups := mention.FindStringSubmatch(match)
		flag, declared := flags[Option{groups[1], groups[2] + groups[3]}]
		value := groups[4]
		switch {
		case !declared:
			return match
		case value == "" || value == "true":
			return flag
		}
		if text, err := strconv.Unquote(value); err == nil && plainWord.MatchString(text) {
			value = text
		}
		return flag + " " + value
	})
}
