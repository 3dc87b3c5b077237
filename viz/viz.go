// Package viz draws a model's graph as SVG, PNG or DOT. Graphviz is built in,
// so nothing has to be installed. The functions are safe for concurrent use.
//
// A node's look follows from what it does, and its text from its settings'
// tags, so your own nodes are drawn as the built-in ones are.
package viz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/goccy/go-graphviz"
	"github.com/goccy/go-graphviz/gvc"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/atomicfile"
	"github.com/tarn-rc/tarn/internal/graphvizcache"
)

func init() { graphvizcache.Restore() }

// DOT writes the diagram's source in Graphviz's language.
func DOT(w io.Writer, m *graph.Model) error {
	if m == nil {
		return errNoModel
	}
	dot, _ := source(m.Plan())
	_, err := io.WriteString(w, dot)
	return err
}

// SVG draws the model as a vector picture.
func SVG(w io.Writer, m *graph.Model) error {
	svg, err := render(m, graphviz.SVG, nil)
	if err != nil {
		return err
	}
	_, err = w.Write(svg)
	return err
}

// PNG draws the model at 216 dots an inch, or fewer if it is very large.
func PNG(w io.Writer, m *graph.Model) error {
	var p painter
	defer func() { p = painter{} }() // go-graphviz keeps every painter for ever, so leave it no canvas
	if _, err := render(m, graphviz.PNG, &p); err != nil {
		return err
	}
	return png.Encode(w, p.canvas.Image())
}

// Save draws the model into a file whose name ends in .svg, .png or .dot. If
// that fails, the file stays as it was.
func Save(path string, m *graph.Model) error {
	draw := map[string]func(io.Writer, *graph.Model) error{".svg": SVG, ".png": PNG, ".dot": DOT}[strings.ToLower(filepath.Ext(path))]
	if draw == nil {
		return fmt.Errorf("viz: cannot draw %q; its name must end in .svg, .png or .dot", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error { return draw(w, m) })
}

var errNoModel = errors.New("viz: the model is nil")

// engine guards go-graphviz, whose instances all share one WebAssembly module.
var engine sync.Mutex

// render lays the model out and draws it, with Graphviz's own renderer for the
// format or else with the one given.
func render(m *graph.Model, format graphviz.Format, renderer gvc.RenderEngine) (picture []byte, err error) {
	if m == nil {
		return nil, errNoModel
	}
	dot, size := source(m.Plan())
	if size > mostParts {
		return nil, fmt.Errorf("viz: the graph has %d nodes, edges and bends, and a picture at most %d; write it as DOT", size, mostParts)
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("viz: %w", err)
		}
	}()
	engine.Lock()
	defer engine.Unlock()
	ctx := context.Background()
	instance, err := newInstance(ctx, format, renderer)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, instance.Close()) }()
	parsed, err := graphviz.ParseBytes([]byte(dot))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, parsed.Close()) }()
	var out bytes.Buffer
	err = instance.Render(ctx, parsed, format, &out)
	return out.Bytes(), err
}

// mostParts bounds the time of a layout, which cannot be interrupted.
const mostParts = 2000

func newInstance(ctx context.Context, format graphviz.Format, renderer gvc.RenderEngine) (*graphviz.Graphviz, error) {
	if renderer == nil {
		return graphviz.New(ctx)
	}
	plugin, badRenderer := gvc.NewRenderPlugin(ctx, string(format), renderer)
	device, badDevice := gvc.NewDevicePlugin(ctx, string(format)+":"+string(format), gvc.WithDeviceDPI(72, 72))
	if err := errors.Join(badRenderer, badDevice); err != nil {
		return nil, err
	}
	return graphviz.NewWithPlugins(ctx, plugin, device)
}
