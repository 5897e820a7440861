package rig

// SetCoreClock stops clk, or lets it run again. The MAC's transmit side and the user's logic stop with it.
func (b *Board) SetCoreClock(running bool) {
	b.setClock(clockCore, Clock{Hz: int(bit(running)) * b.ClockHz})
}
