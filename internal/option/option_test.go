package option_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tarn-rc/tarn/internal/option"
)

var (
	order  = option.New("Options.DateOrder", "--date-order")
	ignore = option.New("Options.Ignore", "--ignore")
	mark   = option.New("Options.Decimal", "--decimal")
	line   = option.New("Options.HeaderLine", "--header-line")
	noTime = option.New("Options.NoTime", "--time none")
)

func TestAnOptionIsAFieldInGoAndAFlagInTheCommand(t *testing.T) {
	for _, c := range [][3]string{
		{order.String(), "Options.DateOrder", "--date-order"},
		{order.Is("dmy"), `Options{DateOrder: "dmy"}`, "--date-order dmy"},
		{ignore.Is([]string{`a "b"}`}), `Options{Ignore: []string{"a \"b\"}"}}`, `--ignore "a \"b\"}"`},
		{mark.Is(','), "Options{Decimal: ','}", "--decimal ,"},
		{line.Is(3), "Options{HeaderLine: 3}", "--header-line 3"},
		{noTime.Is(true), "Options{NoTime: true}", "--time none"},
	} {
		assert.Equal(t, c[1], c[0])
		assert.Equal(t, "give "+c[2]+" or "+c[2]+".", option.AsFlags("give "+c[0]+" or "+c[0]+"."))
	}
}

func TestUsersTextIsLeftAlone(t *testing.T) {
	message := fmt.Sprintf("Options.csv: the cell %q is not a number", order.Is("dmy"))
	assert.Equal(t, message, option.AsFlags(message))
}
