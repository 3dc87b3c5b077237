package graph

import (
	"slices"
	"sync"
	"weak"
)

// shelf keeps a model's finished streams for its next calls, since setting one
// up costs more than a short table does. It holds them weakly, so a model at
// rest costs only its weights.
type shelf struct {
	mu   sync.Mutex
	idle []weak.Pointer[stream]
}

// shelfSize bounds the search through a shelf.
const shelfSize = 64

// take returns the latest stream that suits a call, or nil.
func (h *shelf) take(suits func(*stream) bool) *stream {
	h.mu.Lock()
	defer h.mu.Unlock()
	for k, pointer := range slices.Backward(h.idle) {
		if s := pointer.Value(); s != nil && suits(s) {
			h.idle = slices.Delete(h.idle, k, k+1)
			return s
		}
	}
	return nil
}

func (h *shelf) put(s *stream) {
	if s.self == (weak.Pointer[stream]{}) {
		s.self = weak.Make(s)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.idle) == shelfSize {
		h.idle = slices.Delete(h.idle, 0, 1)
	}
	h.idle = append(h.idle, s.self)
}
