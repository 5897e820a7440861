package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEvenDeliveriesGiveTheSameGoodputInAnyWindow(t *testing.T) {
	deliveries := timeline{100, 200, 300, 400}
	for _, window := range [][2]time.Duration{{100, 400}, {100, 250}, {150, 300}, {199, 201}} {
		assert.InDelta(t, 80, deliveries.gbps(1000, window[0], window[1]), 1e-9, "%v", window)
	}
}
