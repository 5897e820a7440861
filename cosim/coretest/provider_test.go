package coretest

import (
	"context"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/conformance"
	"github.com/sluice-rdma/sluice/internal/regbus"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// These tests cover what the driver's provider has of its own. The conformance suite covers the rest.

const providerPort = 7471

// A program is a domain with a page of memory and a CQ.
type program struct {
	conformance.Host
	verbs.Domain
	t      *testing.T
	page   []byte
	region verbs.Region
	cq     verbs.CQ
}

func orFail[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func errorOf[T any](_ T, err error) error { return err }

func newProgram(t *testing.T, h conformance.Host) *program {
	t.Helper()
	p := &program{Host: h, t: t, Domain: orFail(h.Provider.Open(t.Context(), h.Addr))(t)}
	t.Cleanup(func() { _ = p.Close() })
	p.page = orFail(p.Allocate(4096))(t)
	p.region, p.cq = orFail(p.Register(p.page, verbs.RemoteWrite))(t), orFail(p.NewCQ(256))(t)
	return p
}

func (p *program) config() verbs.QPConfig {
	return verbs.QPConfig{SendCQ: p.cq, ReceiveCQ: p.cq, SendDepth: 100, ReceiveDepth: 100}
}

func (p *program) qp() verbs.QP {
	p.t.Helper()
	return orFail(p.NewQP(p.config()))(p.t)
}

func (p *program) span(offset, length int) verbs.Span {
	return verbs.Span{Region: p.region, Offset: offset, Length: length}
}

func (p *program) next() verbs.Completion {
	p.t.Helper()
	var done [1]verbs.Completion
	require.NoError(p.t, p.cq.Wait(p.t.Context()))
	orFail(p.cq.Poll(done[:]))(p.t)
	return done[0]
}

func (p *program) pairWith(peer *program) (own, theirs verbs.QP) {
	p.t.Helper()
	own, theirs = p.qp(), peer.qp()
	require.NoError(p.t, own.Pair(p.t.Context(), verbs.Path{Peer: peer.Addr, PeerQP: theirs.Number()}, verbs.ConnConfig{}))
	require.NoError(p.t, theirs.Pair(p.t.Context(), verbs.Path{Peer: p.Addr, PeerQP: own.Number()}, verbs.ConnConfig{}))
	return own, theirs
}

func (p *program) connectTo(server *program, listener verbs.Listener) (own, theirs verbs.QP) {
	p.t.Helper()
	own, connected := p.qp(), make(chan error, 1)
	go func() {
		connected <- errorOf(own.Connect(p.t.Context(), netip.AddrPortFrom(server.Addr, providerPort), verbs.ConnConfig{}))
	}()
	request := orFail(listener.Next(p.t.Context()))(p.t)
	theirs = server.qp()
	require.NoError(p.t, request.Accept(theirs, verbs.ConnConfig{}))
	require.NoError(p.t, <-connected)
	return own, theirs
}

// write returns the outcome of a WRITE of 8 bytes.
func (p *program) write(q verbs.QP, to verbs.Remote) verbs.Status {
	p.t.Helper()
	require.NoError(p.t, q.PostSend(verbs.SendRequest{Op: verbs.OpWrite, Local: p.span(0, 8), Remote: to}))
	return p.next().Status
}

func TestTheProviderKeepsDeepQueuesOnAnyBus(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*bench) *driver.Board{
		"AXI4-Lite": func(b *bench) *driver.Board { return orFail(driver.Open(b.t.Context(), b.Board()))(b.t) },
		"lossy UDP": func(b *bench) *driver.Board {
			b.loseBothWays(0.02)
			return b.openBoard(b.controlHost(2))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const count = 40
			b := start(t, fullNarrow)
			board, host := newProgram(t, b.fpgaOn(open(b), driver.VerbsConfig{})), newProgram(t, b.software(1024))
			own, theirs := board.pairWith(host)
			copy(board.page, b.bytes(8*count))
			for i := range count {
				require.NoError(t, own.PostReceive(verbs.ReceiveRequest{ID: uint64(i), Local: board.span(2048+8*i, 8)}))
				require.NoError(t, theirs.PostReceive(verbs.ReceiveRequest{ID: uint64(i), Local: host.span(8*i, 8)}))
			}
			// A timer may post, and the board carries on while only the host waits.
			board.Provider.Clock().NewTimer(func() {
				for i := range count {
					assert.NoError(t, own.PostSend(verbs.SendRequest{ID: uint64(i), Op: verbs.OpSend, Local: board.span(8*i, 8)}))
				}
			}).Reset(time.Microsecond)
			for range 2 * count {
				done := host.next()
				require.Equal(t, verbs.StatusSuccess, done.Status)
				if done.Op == verbs.OpReceive {
					require.NoError(t, theirs.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: host.span(8*int(done.ID), 8)}))
				}
			}
			expected := map[verbs.Op]uint64{}
			for range 2 * count {
				done := board.next()
				require.Equal(t, []any{verbs.StatusSuccess, expected[done.Op]}, []any{done.Status, done.ID})
				expected[done.Op]++
			}
			assert.Equal(t, board.page[:8*count], board.page[2048:][:8*count])
			require.NoError(t, board.Close())
			assert.Zero(t, b.register("claimed"))
		})
	}
}

// mortal is a bus whose program can die, also in the middle of a post.
type mortal struct {
	driver.Bus
	regbus.Handle
	dead atomic.Bool
}

func (b *bench) newMortal() *mortal {
	m := &mortal{Bus: b.Board()}
	polled, _ := regbus.Of(b.Board())
	m.Handle = regbus.Bus{Clock: polled.Clock, Exchange: func(writes []regbus.Write, reads []uint16, done func([]uint32, error)) {
		if m.dead.Load() {
			writes, done = writes[:len(writes)/2], func([]uint32, error) {}
		}
		polled.Exchange(writes, reads, done)
	}}.Handle()
	return m
}

func TestANewProgramRecoversFromOneThatDied(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		bus, host := b.newMortal(), newProgram(t, b.software(1024))
		h := b.fpgaOn(orFail(driver.Open(t.Context(), bus))(t), driver.VerbsConfig{})
		old := &program{Host: h, t: t, Domain: orFail(h.Provider.Open(t.Context(), h.Addr))(t)}
		old.page, old.cq = orFail(old.Allocate(4096))(t), orFail(old.NewCQ(256))(t)
		orFail(old.Register(old.page, verbs.RemoteWrite))(t) // so that the next one's entry is not simply replaced
		old.region = orFail(old.Register(old.page, verbs.RemoteWrite))(t)
		hosts, olds := host.connectTo(old, orFail(old.Listen(providerPort))(t))
		require.NoError(t, hosts.PostReceive(verbs.ReceiveRequest{}))
		for range 20 {
			require.NoError(t, olds.PostReceive(verbs.ReceiveRequest{Local: old.span(0, 8)}))
		}
		b.run(20 * time.Microsecond)
		bus.dead.Store(true)
		require.NoError(t, olds.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: old.span(0, 8)}))
		b.run(10 * time.Microsecond)

		heir := newProgram(t, b.fpga(driver.VerbsConfig{QPs: 0b0110}))
		assert.EqualValues(t, 0b0110, b.register("claimed"))
		assert.Equal(t, verbs.StatusFlushed, host.next().Status)
		assert.ErrorIs(t, hosts.Err(), verbs.ErrDisconnected)
		_, err := host.qp().Connect(t.Context(), netip.AddrPortFrom(h.Addr, providerPort), verbs.ConnConfig{})
		assert.ErrorIs(t, err, verbs.ReasonInvalidService)

		own, theirs := heir.pairWith(host)
		assert.Equal(t, verbs.StatusSuccess, heir.write(own, host.region.Remote(0)))
		assert.Equal(t, verbs.StatusSuccess, host.write(theirs, heir.region.Remote(0)))
		assert.Equal(t, verbs.StatusRemoteAccess, host.write(theirs, old.region.Remote(0)))
	})
}

func TestAProgramLearnsThatItHasLostTheBoard(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		h, host := b.fpga(driver.VerbsConfig{}), newProgram(t, b.software(1024))
		for _, lose := range []func(){
			func() { require.NoError(t, newProgram(t, b.fpga(driver.VerbsConfig{})).Close()) },
			func() { require.NoError(t, b.Board().Reset()) },
		} {
			p := newProgram(t, h)
			own, _ := p.pairWith(host)
			require.NoError(t, own.PostReceive(verbs.ReceiveRequest{ID: 7}))
			b.run(10 * time.Microsecond)
			lose()
			assert.Equal(t, verbs.Completion{ID: 7, QP: own.Number(), Status: verbs.StatusFlushed, Op: verbs.OpReceive}, p.next())
			for _, err := range []error{own.Err(), p.cq.Wait(t.Context()), errorOf(p.NewCQ(1))} {
				assert.ErrorIs(t, err, verbs.ErrDeviceRemoved)
			}
			require.ErrorIs(t, p.Close(), verbs.ErrDeviceRemoved)
		}
		p := newProgram(t, h)
		own, _ := p.pairWith(host)
		assert.Equal(t, verbs.StatusSuccess, p.write(own, host.region.Remote(0)))
	})
}

func TestTheProviderKeepsToItsShareOfTheBoard(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		memory, address := b.Board().Memory()
		h := b.fpga(driver.VerbsConfig{Memory: memory[:5*4096], Address: address, QPs: 0b1010, FirstRegion: 62})
		p, other, host := newProgram(t, h), newProgram(t, h), newProgram(t, b.software(1024))

		assert.ErrorContains(t, errorOf(p.Register(p.page, verbs.RemoteRead)), "2 regions")
		assert.NoError(t, errorOf(p.Register(p.page[5:], verbs.LocalWrite)), "it needs no entry")
		for _, foreign := range [][]byte{make([]byte, 8), other.page, memory[4000:4097], memory[4*4096:][:8]} {
			assert.ErrorContains(t, errorOf(p.Register(foreign, 0)), "Allocate")
		}
		assert.ErrorIs(t, errorOf(p.RegisterDMABuf(0, 0, 1, 0)), verbs.ErrNoDMABuf)
		assert.ErrorContains(t, errorOf(p.Allocate(3*4096+1)), "no room")
		other.page[0] = 1
		key := other.region.Remote(0).RKey
		require.NoError(t, other.Close())
		again := orFail(p.Allocate(4 * 4096))(t)
		assert.Equal(t, make([]byte, 4*4096), again)
		newKey := orFail(p.Register(again, verbs.RemoteWrite))(t).Remote(0).RKey
		assert.True(t, newKey != key && newKey%64 == 63, "%#x after %#x", newKey, key)

		// Both QPs can be accepted on, though each needs one for its number while there is one.
		listener := orFail(p.Listen(providerPort))(t)
		for range 2 {
			theirs, _ := host.connectTo(p, listener)
			assert.Equal(t, verbs.StatusSuccess, host.write(theirs, p.region.Remote(0)))
		}
		require.NoError(t, listener.Close())
		assert.ErrorContains(t, errorOf(p.NewQP(p.config())), "are in use")
		assert.Empty(t, b.pins.Native.Events(), "the logic saw software's")

		b.pins.Native.Create(2, rig.RC)
		b.run(10 * time.Microsecond)
		require.NoError(t, p.Close())
		assert.Len(t, b.pins.Native.Events(), 1, "the logic's own QP was created, and stays so")
	})
}

func TestClosingARegionTakesItFromTheRequestsThatUseIt(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		p, host := newProgram(t, b.fpga(driver.VerbsConfig{})), newProgram(t, b.software(1024))
		own, theirs := p.pairWith(host)
		require.NoError(t, own.PostReceive(verbs.ReceiveRequest{Local: p.span(0, 8)}))
		require.NoError(t, p.region.Close())
		copy(host.page, "too late")
		require.NoError(t, theirs.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: host.span(0, 8)}))
		b.run(20 * time.Microsecond)
		assert.Equal(t, verbs.StatusLocalProtection, p.next().Status)
		assert.Equal(t, make([]byte, 8), p.page[:8])
	})
}

func TestTheProviderGivesUpOnAnAddressThatNobodyHas(t *testing.T) {
	t.Parallel()
	b := start(t, fullNarrow)
	b.SetSpeedUp(20_000)
	p, nobody := newProgram(t, b.fpga(driver.VerbsConfig{})), netip.MustParseAddr("198.18.9.9")
	assert.ErrorIs(t, errorOf(p.NewDestination(t.Context(), nobody, 2, 0)), verbs.ErrUnreachable)
	assert.ErrorIs(t, p.qp().Pair(t.Context(), verbs.Path{Peer: nobody, PeerQP: 2}, verbs.ConnConfig{}), verbs.ErrUnreachable)
	_, err := p.qp().Connect(t.Context(), netip.AddrPortFrom(nobody, 1), verbs.ConnConfig{Timeout: time.Second})
	assert.ErrorIs(t, err, verbs.ErrUnreachable)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, errorOf(p.NewDestination(ctx, nobody, 2, 0)), context.Canceled)
	assert.NoError(t, p.Close())
}

func TestVerbsChecksItsConfig(t *testing.T) {
	t.Parallel()
	b := start(t, fullNarrow)
	board := orFail(driver.Open(t.Context(), b.Board()))(t)
	memory, _ := b.Board().Memory()
	for i, config := range []driver.VerbsConfig{
		{}, {Memory: memory[1:]}, {Memory: memory, Address: 8}, {Memory: memory, Address: 1<<64 - 4096}, {Memory: memory, QPs: 16},
		{Memory: memory, FirstRegion: 64}, {Memory: memory, PathMTU: 1500},
	} {
		assert.ErrorIs(t, errorOf(board.Verbs(config)), driver.ErrInvalid, i)
	}
	board = orFail(driver.Open(t.Context(), start(t, stream10).Board()))(t)
	assert.ErrorIs(t, errorOf(board.Verbs(driver.VerbsConfig{Memory: memory})), driver.ErrNoFeature)
}

func TestTheProviderKeepsThePromisesOfVerbs(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"client", "server"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			b := start(t, fullNarrow)
			client, server := b.fpga(driver.VerbsConfig{}), b.software(1024)
			if role == "server" {
				client, server = server, client
			}
			conformance.Run(t, client, server)
		})
	}
}
