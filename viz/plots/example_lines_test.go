package plots_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/tarn-rc/tarn/viz/plots"
)

func ExampleStyled() {
	x, squares, cubes := []float64{1, 2, 4, 8}, []float64{1, 4, 16, 64}, []float64{1, 8, 64, 512}
	figure := plots.Lines{XLabel: "x", YLabel: "y", LogY: true, Series: []plots.Series{
		{Name: "x²", X: x, Y: squares},
		{Name: "x³", X: x, Y: cubes, Dots: true},
	}}
	var svg strings.Builder
	err := plots.Write(&svg, plots.SVG, plots.Styled{Figure: figure, Width: 240, Height: 170, XMin: new(0.0)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(svg.String(), `width="240pt"`))
	// Output: true
}
