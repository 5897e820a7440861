package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	messageBytes = 64 << 10
	// Sources and destinations move by odd steps, so they take every alignment.
	sourceStep, sourceSpan = 1021, 1 << 16
	slotBytes              = messageBytes + 13
)

// A lane keeps a QP's queue full of messages, of which no two are alike, and checks every byte.
type lane struct {
	transfer
	id, posted int
	deliveries timeline
}

// startLane posts the lane's first requests.
func (e *endpoint) startLane(c connection, r role) (l *lane, err error) {
	l = &lane{transfer: transfer{connection: c, role: r}, id: len(e.lanes)}
	onBoard, onHost := messageBytes+sourceSpan, queueDepth*slotBytes
	if r.toBoard() {
		onBoard, onHost = onHost, onBoard
	}
	l.onBoard = e.allocate(onBoard)
	if l.onHost, err = c.allocate(onHost); err != nil {
		return nil, err
	}
	source, _ := l.ends()
	_, _ = rand.NewChaCha8([32]byte{byte(l.id)}).Read(source)
	e.lanes = append(e.lanes, l)
	for range queueDepth {
		e.refill(l)
	}
	return l, nil
}

// startLanes connects the board's first n QPs to the host, and then starts a lane on each.
func (e *endpoint) startLanes(ctx context.Context, n int, r role) (lanes []*lane, err error) {
	connections := make([]connection, n)
	for qp := range connections {
		if connections[qp], err = e.connect(ctx, e.host, qp); err != nil {
			return nil, err
		}
	}
	for _, c := range connections {
		l, err := e.startLane(c, r)
		if err != nil {
			return nil, err
		}
		lanes = append(lanes, l)
	}
	return lanes, nil
}

func (l *lane) offsets(message int) (from, to int) {
	return message * sourceStep % sourceSpan, message % queueDepth * slotBytes
}

func (e *endpoint) refill(l *lane) {
	from, to := l.offsets(l.posted)
	l.posted++
	e.post(l.transfer, l.id, from, to, messageBytes)
}

func (e *endpoint) delivered(id int, at time.Duration) {
	l := e.lanes[id]
	source, destination := l.ends()
	from, to := l.offsets(len(l.deliveries))
	if !bytes.Equal(destination[to:][:messageBytes], source[from:][:messageBytes]) {
		e.fail(fmt.Errorf("message %d of QP %d is not what was sent", len(l.deliveries), l.boardQP))
	}
	l.deliveries = append(l.deliveries, at)
	e.refill(l)
}

// runPast lets time pass until each of the lanes has had a delivery after end.
func (e *endpoint) runPast(lanes []*lane, end time.Duration) error {
	const grace = 5 * time.Millisecond
	return e.run(end+grace-e.sim.Now(), e.delivered, func() bool {
		return e.sim.Now() > end && !slices.ContainsFunc(lanes, func(l *lane) bool {
			return len(l.deliveries) == 0 || l.deliveries[len(l.deliveries)-1] <= end
		})
	})
}

// measure returns each lane's goodput, over a window that starts once all of them deliver.
func (e *endpoint) measure(lanes []*lane, window time.Duration) (gbps []float64, err error) {
	if err := e.runPast(lanes, e.sim.Now()); err != nil {
		return nil, err
	}
	return e.measureFromNow(lanes, window)
}

func (e *endpoint) measureFromNow(lanes []*lane, window time.Duration) (gbps []float64, err error) {
	from := e.sim.Now()
	if err := e.runPast(lanes, from+window); err != nil {
		return nil, err
	}
	for _, l := range lanes {
		gbps = append(gbps, l.deliveries.gbps(messageBytes, from, from+window))
	}
	return gbps, nil
}
