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
	blockCols = 10 * panel

	// parallelWork is the least number of multiplications worth sharing out.
	parallelWork = 1 << 18
)

// Product adds Alpha·AᵀB to C. It can be changed and used again without
// allocating, but not copied.
type Product struct {
	C     Matrix
	Alpha float64
	A, B  *Panels
	// Upper needs only the entries on and above the diagonal. Those just below
	// it receive garbage.
	Upper bool

	job *parallel.Job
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
	p.job.Start(p.tasks())
}

// Wait completes the product, if one was started.
func (p *Product) Wait() {
	if p.job != nil {
		p.job.Wait()
	}
}

func (p *Product) tasks() int { return ceilDiv(p.C.Rows, blockRows) * ceilDiv(p.C.Cols, blockCols) }

func (p *Product) block(task int) {
	strips := ceilDiv(p.C.Rows, blockRows)
	top, left := task%strips*blockRows, task/strips*blockCols
	for k := 0; k < p.A.Rows; k += Depth {
		for i := top; i < min(top+blockRows, p.C.Rows); i += simd.TileRows {
			a := p.A.Panel(i / panel).Data[k*panel+i%panel:]
			for j := left; j < min(left+blockCols, p.C.Cols); j += panel {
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
	for r := range rows {
		simd.Axpy(c.Data[(i+r)*c.Stride+j:][:cols], 1, whole[r*panel:])
	}
}
