package export

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// program collects the C of one step: its constants, its statements, and the primitives that they call.
type program struct {
	Float32             bool
	Constants, Body     strings.Builder
	Uses                map[string]bool
	StateValues         int
	Scratch             int  // values that a step needs on the stack
	WideIndex           bool // some index needs more than 16 bits
	names               map[string]string
	taken               []vector // of the scratch, in order
	weightBytes, tables int
}

func newProgram(single bool) *program {
	return &program{Float32: single, Uses: map[string]bool{}, names: map[string]string{}}
}

func (p *program) realBytes() int {
	if p.Float32 {
		return 4
	}
	return 8
}

// vector is some neighbouring values of a C array.
type vector struct {
	array     string
	first, n  int
	broadcast bool // array is one number that stands for them all
}

const scratchArray = "v"

func (x vector) part(first, n int) vector {
	return vector{array: x.array, first: x.first + first, n: n}
}

func (x vector) pointer() string {
	if x.first == 0 {
		return x.array
	}
	return fmt.Sprint(x.array, " + ", x.first)
}

func (x vector) element() string {
	switch {
	case x.broadcast:
		return x.array
	case x.first == 0:
		return x.array + "[i]"
	}
	return fmt.Sprintf("%s[%d + i]", x.array, x.first)
}

// take returns the first free run of n scratch values.
func (p *program) take(n int) vector {
	x, at := vector{array: scratchArray, n: n}, 0
	for ; at < len(p.taken) && x.first+n > p.taken[at].first; at++ {
		x.first = p.taken[at].first + p.taken[at].n
	}
	p.taken, p.Scratch = slices.Insert(p.taken, at, x), max(p.Scratch, x.first+n)
	return x
}

// keepOnly frees the scratch that none of these vectors lies in.
func (p *program) keepOnly(live []vector) {
	p.taken = slices.DeleteFunc(p.taken, func(run vector) bool {
		return !slices.ContainsFunc(live, func(x vector) bool {
			return x.array == scratchArray && x.first >= run.first && x.first < run.first+run.n
		})
	})
}

func (p *program) line(format string, args ...any) {
	fmt.Fprintf(&p.Body, "\t"+format+"\n", args...)
}

var placeholder = regexp.MustCompile(`\$\d`)

// set assigns an expression to each element of y. In it, $0, $1 and so on stand for the operands' elements.
func (p *program) set(y vector, expression string, operands ...vector) vector {
	expression = placeholder.ReplaceAllStringFunc(expression, func(name string) string { return operands[name[1]-'0'].element() })
	p.line("for (int i = 0; i < %d; i++) %s = %s;", y.n, y.element(), expression)
	return y
}

// each is set for a new vector.
func (p *program) each(expression string, operands ...vector) vector {
	return p.set(p.take(operands[0].n), expression, operands...)
}

// call calls a primitive. Vectors are passed as pointers.
func (p *program) call(primitive string, args ...any) {
	texts := make([]string, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case vector:
			texts[i] = arg.pointer()
		case float64:
			texts[i] = p.Number(arg)
		default:
			texts[i] = fmt.Sprint(arg)
		}
	}
	p.Uses[primitive] = true
	p.line("%s(%s);", primitive, strings.Join(texts, ", "))
}

// Number spells a constant of the program's precision. One beyond its range is infinite:
// as a limit it then never acts, and as a weight it makes each step fail.
func (p *program) Number(v float64) string {
	largest := math.MaxFloat64
	if p.Float32 {
		largest = math.MaxFloat32
	}
	switch {
	case v >= largest:
		return "INFINITY"
	case v <= -largest:
		return "-INFINITY"
	case p.Float32:
		return strconv.FormatFloat(float64(float32(v)), 'e', -1, 32) + "f"
	}
	return strconv.FormatFloat(v, 'e', -1, 64)
}

// declare returns the name of a constant array. Equal ones are kept once, as tied weights are.
func (p *program) declare(kind string, bytesEach int, items []string) vector {
	var text strings.Builder
	for row := range slices.Chunk(items, 8) {
		text.WriteString("\t" + strings.Join(row, ", ") + ",\n")
	}
	key := kind + text.String()
	if p.names[key] == "" {
		p.tables++
		p.names[key], p.weightBytes = fmt.Sprint("w", p.tables), p.weightBytes+bytesEach*len(items)
		fmt.Fprintf(&p.Constants, "static const %s %s[] = {\n%s};\n", kind, p.names[key], text.String())
	}
	return vector{array: p.names[key], n: len(items)}
}

func (p *program) table(values []float64) vector {
	items := make([]string, len(values))
	for i, v := range values {
		items[i] = p.Number(v)
	}
	return p.declare("real", p.realBytes(), items)
}

func (p *program) indices(values []int) vector {
	items := make([]string, len(values))
	for i, v := range values {
		items[i], p.WideIndex = strconv.Itoa(v), p.WideIndex || v > math.MaxUint16
	}
	return p.declare("place", 2, items)
}

// operand is a constant for set, which needs no array if its values are all the same.
func (p *program) operand(values ...float64) vector {
	if slices.Min(values) == slices.Max(values) {
		return vector{array: "(" + p.Number(values[0]) + ")", n: len(values), broadcast: true}
	}
	return p.table(values)
}

// entries returns a matrix's values, row after row.
func entries(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

// addProduct adds m·x to y. The matrix is kept sparse if that is smaller.
func (p *program) addProduct(y vector, m mat.Matrix, x vector) {
	rows, cols := m.Dims()
	columns, values := make([][]int, rows), make([][]float64, rows)
	count := 0
	add := func(r, c int, v float64) {
		if v != 0 {
			columns[r], values[r], count = append(columns[r], c), append(values[r], v), count+1
		}
	}
	if sparse, ok := m.(mat.NonZeroDoer); ok {
		sparse.DoNonZero(add)
	} else {
		for i, v := range entries(m) {
			add(i/cols, i%cols, v)
		}
	}
	if count*(p.realBytes()+2)+2*rows >= rows*cols*p.realBytes() {
		p.call("add_dense", y, p.table(entries(m)), x, rows, cols)
	} else if count > 0 {
		lengths := make([]int, rows)
		for r := range lengths {
			lengths[r] = len(columns[r])
		}
		p.call("add_sparse", y, p.table(slices.Concat(values...)), p.indices(slices.Concat(columns...)), p.indices(lengths), x, rows)
	}
}

// join puts vectors side by side.
func (p *program) join(parts []vector) vector {
	if len(parts) == 1 {
		return parts[0]
	}
	n := 0
	for _, x := range parts {
		n += x.n
	}
	y, first := p.take(n), 0
	for _, x := range parts {
		p.set(y.part(first, x.n), "$0", x)
		first += x.n
	}
	return y
}
