package graph

import "github.com/tarn-rc/tarn/internal/settings"

// Calibrated is an Op that may have been adapted since it was drawn, so that
// some of its node's settings no longer describe it.
type Calibrated interface {
	Op
	// Effective returns the present values of those settings as text, by key, or
	// nil if the Op is as drawn.
	Effective() map[string]string
}

// Effective returns the settings that describe the node as it now is, and
// whether it has been [Calibrated]. They are for people to read; the node is
// rebuilt from Settings.
func (b Built) Effective() (node Node, calibrated bool) {
	node = b.Settings
	op, _ := Innermost[Calibrated](b.Op)
	if op == nil {
		return node, false
	}
	values := op.Effective()
	for key, value := range values {
		if changed, err := settings.Set(node, key, value); err == nil { // a wrapper may lack the key
			node = changed
		}
	}
	return node, values != nil
}
