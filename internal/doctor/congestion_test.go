package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/regs"
)

var (
	markingSwitch = cosim.SwitchConfig{Marking: cosim.Marking{MinBytes: 8 << 10, MaxBytes: 32 << 10, Chance: 0.2}}
	shallowSwitch = cosim.SwitchConfig{QueueBytes: 16 << 10}
)

func TestASlowerPortIsNamedByWhatItsSwitchDoes(t *testing.T) {
	for _, test := range []struct {
		name            string
		config          cosim.SwitchConfig
		rate            float64
		fault, evidence string
		inject          func(*clinic)
	}{
		{"it marks", markingSwitch, 5e9, "congestion", "out of 10 Gb/s", func(*clinic) {}},
		{"it marks a running stream", markingSwitch, 1.5e9, "congestion", "DCQCN left stream 0", func(c *clinic) { c.owner(host.Config{Slots: 200}) }},
		{"it drops", shallowSwitch, 5e9, "unmarked-loss", "no CNP has arrived", func(*clinic) {}},
		{"it would mark", cosim.SwitchConfig{QueueBytes: 16 << 10, Marking: markingSwitch.Marking}, 5e9, "dcqcn-off", "bypassed", func(c *clinic) { c.write(regs.DCQCN, 0) }},
		{"it pauses", cosim.SwitchConfig{PauseBytes: 12 << 10}, 5e9, "paused", "on priority 0", func(*clinic) {}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := newSwitchedClinic(t, test.config, test.rate)
			test.inject(c)
			c.requireOnly(stepLoad, test.fault, test.evidence)
		})
	}
}

func TestAPaceBetweenTheSensorAndThePortIsHealthy(t *testing.T) {
	t.Parallel()
	c := newSwitchedClinic(t, markingSwitch, 5e9)
	c.write(regs.StreamPace, 4000)
	r := c.examine()
	assert.True(t, r.OK)
	assert.Empty(t, steps(r, Unchecked))
}

func TestNeitherAnotherPrioritysPauseNorThePaceOfASensorThatWaitsIsAFault(t *testing.T) {
	t.Parallel()
	c := newClinic(t, "stream10")
	c.pins.SetPause(1 << 3)
	c.write(regs.StreamPace, 1000)
	c.Board().Sensor(0).SetStallable(true)
	c.owner(host.Config{Slots: 200})
	assert.True(t, c.examine().OK)
}
