package linalg

import (
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

const (
	panel = simd.PanelWidth

	// Depth is the number of rows at which a product runs best. A strip of A
	// then stays in the first-level cache, and a block of B in the second.
	Depth     = 256
	blockRows = 2 * panel

	// parallelWork is the least number of multiplications worth sharing out.
	parallelWork = 1 << 18
)

// blockCols is the width of a block of B. Processors with AVX-512 have 1 MB or more
// of second-level cache for each core, and others may have only 256 KB.
func blockCols() int {
	if simd.Lanes() == 8 {
		return 10 * panel
	}
	return 4 * panel
}

// Product adds Alpha·AᵀB to C. It can be changed and used again without
// allocating, but not copied.
type Product struct {
	C     Matrix
	Alpha float64
	A, B  *Panels
	// Upper needs only the entries on and above the diagonal. Those just below
	// it receive garbage. If A is B, the product may then go by [simd.Winograd].
	Upper bool

	job  *parallel.Job
	gram *winogradGram // set once a product has gone by Winograd's identity
}

// Run computes the product.
func (p *Product) Run() {
	if p.C.Rows*p.C.Cols*p.A.Rows < parallelWork {
		for i := range p.tasks() {
			p.block(i)
		}
		return
	}
	p.Start()
	p.Wait()
}

// Start begins the product on idle cores. Its matrices must be left alone
// until Wait returns.
func (p *Product) Start() {
	if p.job == nil {
		p.job = parallel.NewJob(p.block)
	}
	if p.Upper && p.A == p.B && winogradPays(p.C.Rows, p.A.Rows) {
		if p.gram == nil {
			p.gram = newWinogradGram(p)
		}
		p.gram.start()
		return
	}
	p.job.Start(p.tasks())
}

// Wait completes the product, if one was started.
func (p *Product) Wait() {
	if p.job != nil {
		p.job.Wait()
	}
	if p.gram != nil {
		p.gram.job.Wait()
	}
}

func (p *Product) tasks() int { return ceilDiv(p.C.Rows, blockRows) * ceilDiv(p.C.Cols, blockCols()) }

func (p *Product) block(task int) {
	strips := ceilDiv(p.C.Rows, blockRows)
	top, left := task%strips*blockRows, task/strips*blockCols()
	for k := 0; k < p.A.Rows; k += Depth {
		for i := top; i < min(top+blockRows, p.C.Rows); i += simd.TileRows {
			a := p.A.Panel(i / panel).Data[k*panel+i%panel:]
			for j := left; j < min(left+blockCols(), p.C.Cols); j += panel {
				if !p.Upper || j+panel > i {
					addTile(p.C, i, j, p.Alpha, a, p.B.Panel(j / panel).Data[k*panel:], min(Depth, p.A.Rows-k))
				}
			}
		}
	}
}

// addTile is simd.Tile at (i, j) of c, which may end before the tile does.
func addTile(c Matrix, i, j int, alpha float64, a, b []float64, depth int) {
	rows, cols := min(simd.TileRows, c.Rows-i), min(panel, c.Cols-j)
	if rows == simd.TileRows && cols == panel {
		simd.Tile(c.Data[i*c.Stride+j:], c.Stride, alpha, a, b, depth)
		return
	}
	var whole [simd.TileRows * panel]float64
	simd.Tile(whole[:], panel, alpha, a, b, depth)
	addPart(View(c, i, j, rows, cols), &whole)
}

// addPart adds to c as much of a tile as it has room for.
func addPart(c Matrix, tile *[simd.TileRows * panel]float64) {
	for r := range c.Rows {
		simd.Axpy(Row(c, r), 1, tile[r*panel:])
	}
}
