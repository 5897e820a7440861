package rig

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

func writePacket(size int) roce.Packet {
	p := roce.Route{
		SrcMAC: [6]byte{2, 0, 0, 0, 0, 2}, DstMAC: [6]byte{2, 0, 0, 0, 0, 1},
		SrcIP: netip.MustParseAddr("198.18.0.2"), DstIP: netip.MustParseAddr("198.18.0.1"),
	}.Packet(roce.WriteOnly, 2, 3)
	for i := range size {
		p.Payload = append(p.Payload, byte(i%251+1))
	}
	p.RETH.Length = uint32(size)
	return p
}

func write(size int) []byte {
	p := writePacket(size)
	return p.Append(nil)
}

func TestHeaderRules(t *testing.T) {
	for rule, change := range map[string]func(*roce.Packet){
		"group address": func(p *roce.Packet) { p.SrcMAC[0] |= 1 },
		"needs DF":      func(p *roce.Packet) { p.MayFragment = true },
		"IP ID 0":       func(p *roce.Packet) { p.ID = 1 },
		"TTL":           func(p *roce.Packet) { p.TTL = 0 },
		"MigReq":        func(p *roce.Packet) { p.MigReq = false },
		"partition key": func(p *roce.Packet) { p.PKey = 1 },
	} {
		p := writePacket(5)
		p.VLAN = 7
		require.Empty(t, brokenRule(p.Append(nil)))
		change(&p)
		assert.Contains(t, brokenRule(p.Append(nil)), rule)
	}

	for rule, offset := range map[string]int{
		"EtherType": 12, "does not match the frame's": 17, "IP checksum": 24, "UDP length": 39,
		"UDP checksum": 40, "reserved bit": 50, "ICRC is wrong": 70, "pad bytes": 77,
	} {
		frame := write(5)
		frame[offset] ^= 1
		assert.Contains(t, brokenRule(frame), rule)
	}

	empty := writePacket(0)
	empty.Opcode = roce.SendOnly
	frame := append(empty.Append(nil)[:58], 0, 0)
	require.Empty(t, brokenRule(frame))
	frame[59] = 1
	assert.Contains(t, brokenRule(frame), "Ethernet padding")
}
