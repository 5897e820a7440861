package rig

import (
	"math"

	"github.com/sluice-rdma/sluice/internal/bridge"
)

// The numbers in this file are those of hw/sim/sluice_bridge_pkg.sv.

const (
	chShape bridge.Channel = iota + 4
	chMACTx
	chMACRx
	chAXIL
	chConn
	chHeard
	chRequest
	chPayload
	chSpace
	chReceive
	chCompletion
	chPauseRequest
	chSensor       bridge.Channel = 16
	chSensorStatus bridge.Channel = 24
)

type setting int

const (
	setRunning setting = iota
	setMACAddress
	setIPAddress
	setNetmask
	setGateway
	setVLAN
	setSerial
	setTimeValid
	setTickRate
	setLinkUp
	setPause
	setTxRate
	setRxRate
	setListen
	setRecvPosted
	setTxStall
	setRxStall
	setAXILStall
	setCommandStall
	setRequestStall
	setPayloadStall
	setSensorRunning setting = 24
	setSensorMode    setting = 32
	setSensorRate    setting = 40
	setSensorStall   setting = 48
)

const (
	clockCore = iota
	clockRx
	clockSensor
)

// fixed turns a rate or a chance into the models' fixed point.
func fixed(x float64) uint64 { return uint64(math.Round(max(x, 0) * (1 << 32))) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
