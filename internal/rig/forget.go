package rig

// Forget empties the logs, so that a long run's memory stays flat, and numbers requests from 0 again.
// Every request posted must have completed, or have been lost in a reset.
func (n *Native) Forget() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events, n.receives, n.completions, n.timings = nil, nil, nil, n.timings[:0]
}
