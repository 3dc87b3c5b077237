package viz_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/viz"
)

func ExampleSVG() {
	model, err := factories.OttESN{Base: factories.Base{FeedbackSize: 3, OutputSize: 3}}.Build(1)
	if err != nil {
		log.Fatal(err)
	}
	var svg strings.Builder
	if err := viz.SVG(&svg, model); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Count(svg.String(), `class="edge"`), "edges")
	// Output: 8 edges
}

func ExampleOptions() {
	model, err := factories.CoupledEnsemble{Base: factories.Base{FeedbackSize: 3, OutputSize: 3}}.Build(1)
	if err != nil {
		log.Fatal(err)
	}
	var dot strings.Builder
	err = viz.Options{Direction: viz.LeftToRight, Detail: viz.Names}.DOT(&dot, model)
	fmt.Println(strings.Count(dot.String(), "x 5"), "folded nodes;", err)
	// Output: 4 folded nodes; <nil>
}
