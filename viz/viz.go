// Package viz draws a model's graph as SVG, PNG, PDF or DOT. Graphviz is built in,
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
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/goccy/go-graphviz"
	"github.com/goccy/go-graphviz/gvc"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/atomicfile"
	"github.com/tarn-rc/tarn/internal/graphvizcache"
	"github.com/tarn-rc/tarn/internal/settings"
)

func init() { graphvizcache.Restore() }

// SVG is [Options.SVG] with the defaults.
func SVG(w io.Writer, m *graph.Model) error { return Options{}.SVG(w, m) }

// PNG is [Options.PNG] with the defaults.
func PNG(w io.Writer, m *graph.Model) error { return Options{}.PNG(w, m) }

// PDF is [Options.PDF] with the defaults.
func PDF(w io.Writer, m *graph.Model) error { return Options{}.PDF(w, m) }

// DOT is [Options.DOT] with the defaults.
func DOT(w io.Writer, m *graph.Model) error { return Options{}.DOT(w, m) }

// Save is [Options.Save] with the defaults.
func Save(path string, m *graph.Model) error { return Options{}.Save(path, m) }

// DOT writes the diagram's source in Graphviz's language.
func (o Options) DOT(w io.Writer, m *graph.Model) error {
	dot, _, err := o.source(m)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, dot)
	return err
}

// SVG draws the model as a vector picture.
func (o Options) SVG(w io.Writer, m *graph.Model) error {
	svg, err := o.render(m, graphviz.SVG, nil)
	if err != nil {
		return err
	}
	_, err = w.Write(svg)
	return err
}

// PNG draws the model at 216 dots an inch, or fewer if it is very large.
func (o Options) PNG(w io.Writer, m *graph.Model) error {
	return o.paint(w, m, &painter{newSurface: newPNGSurface})
}

// PDF draws the model on a page of the diagram's own size, with its font embedded.
func (o Options) PDF(w io.Writer, m *graph.Model) error {
	return o.paint(w, m, &painter{newSurface: newPDFSurface})
}

func (o Options) paint(w io.Writer, m *graph.Model, p *painter) error {
	defer func() { *p = painter{} }() // go-graphviz keeps every painter for ever, so leave it no surface
	if _, err := o.render(m, graphviz.PNG, p); err != nil {
		return err
	}
	return p.surface.encode(w)
}

// Drawer returns the method that a file's name asks for: it ends in .svg, .png, .pdf
// or .dot. Call it before long work to refuse a bad name or bad options early.
func (o Options) Drawer(path string) (func(io.Writer, *graph.Model) error, error) {
	if _, err := settings.Resolve(o); err != nil {
		return nil, fmt.Errorf("viz: %w", err)
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		return o.SVG, nil
	case ".png":
		return o.PNG, nil
	case ".pdf":
		return o.PDF, nil
	case ".dot":
		return o.DOT, nil
	}
	return nil, fmt.Errorf("viz: cannot draw %q; its name must end in .svg, .png, .pdf or .dot", path)
}

// Save draws the model into a file, in the format of its name. If that fails, the
// file stays as it was.
func (o Options) Save(path string, m *graph.Model) error {
	draw, err := o.Drawer(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return draw(w, m) })
}

// engine guards go-graphviz, whose instances all share one WebAssembly module.
var engine sync.Mutex

// render lays the model out and draws it, with Graphviz's own renderer for the
// format or else with the one given.
func (o Options) render(m *graph.Model, format graphviz.Format, renderer gvc.RenderEngine) (picture []byte, err error) {
	dot, size, err := o.source(m)
	if err != nil {
		return nil, err
	}
	if size > maxElements {
		return nil, fmt.Errorf("viz: the graph has %d nodes, edges and bends, and a picture at most %d; write it as DOT", size, maxElements)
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

// maxElements bounds the time of a layout, which cannot be interrupted.
const maxElements = 2000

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
