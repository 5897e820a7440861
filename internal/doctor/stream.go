package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const (
	loadFrame   = 128 << 10
	gentleFrame = 2 * wire.MaxPayload
	// headerBytes is the most that IP, UDP and RoCE add to a payload.
	headerBytes = 64
	jumboAdvice = 4200
)

// connectedSteps are those that need a connection.
var connectedSteps = []int{stepConnect, stepMTU, stepPattern, stepGPU, stepLoad}

var errCorrupt = errors.New("a frame is wrong")

// config asks for as little of the test pattern as shows that it arrives.
func (e *exam) config() host.Config {
	return host.Config{
		Provider: e.provider, Stream: e.Stream, BasePort: int(e.first["base_port"]),
		Pattern: true, PatternSize: gentleFrame, Slots: 1,
		Timeout: e.unslowed(connectLimit), ProbeTimeout: e.unslowed(probeLimit), BusyTimeout: -1,
		Logger: slog.New(slog.DiscardHandler),
	}
}

func (e *exam) examineStream(ctx context.Context) {
	skip := func(format string, args ...any) {
		for _, n := range connectedSteps {
			e.set(n, unchecked(format, args...))
		}
	}
	if err := e.refresh(ctx); err != nil {
		skip("the board stopped answering: %v", err)
		return
	}
	switch before, pause := e.last, e.judgePause(e.first); {
	case pause.Fault == faultConstantPause:
		skip("no data can leave the board, as step %d shows", stepLoad)
		e.set(stepLoad, pause)
		e.excuseSensor()
	case e.owned():
		skip("%v owns the stream, so doctor did not connect", e.last.address(e.own("owner")))
		e.set(stepLoad, e.watchLoad(ctx))
	default:
		if works := e.checkPath(ctx); !e.blamePause(before) && works {
			e.set(stepGPU, e.checkGPU(ctx))
			e.set(stepLoad, e.checkLoad(ctx))
		}
	}
}

func (e *exam) dial(ctx context.Context, config host.Config) (stream *host.Stream, err error) {
	for range attempts {
		stream, err = host.Dial(ctx, e.Address.String(), config)
		if !errors.Is(err, host.ErrUnreachable) && !errors.Is(err, host.ErrTimeout) {
			break
		}
		config.BusyTimeout = config.Timeout // the board may still hold the attempt that failed
	}
	return stream, err
}

// checkPath connects, measures the MTU and receives one frame. It reports whether to go on.
func (e *exam) checkPath(ctx context.Context) bool {
	stream, err := e.dial(ctx, e.config())
	if err == nil && stream.Info().StalledPayloadSize != 0 {
		// A probe can also be lost by chance, so the size must fail twice.
		config := e.config()
		config.MaxPayload, config.BusyTimeout = stream.Info().StalledPayloadSize, config.Timeout
		_ = stream.Close()
		stream, err = e.dial(ctx, config)
	}
	if err != nil {
		_ = e.refresh(ctx) // the registers as last read will do
		e.explainRefusal(err)
		return false
	}
	defer func() { _ = stream.Close() }() // the verdicts stand, whether or not the board confirms
	before := e.last
	err = e.receive(ctx, stream, nil)
	_ = e.refresh(ctx)
	e.set(stepConnect, passed("connected with provider %s; %s", stream.Info().Provider, e.last.lastCM()))
	e.set(stepMTU, e.checkMTU(stream.Info()))
	if err != nil && ctx.Err() != nil {
		e.set(stepPattern, unchecked("the time ran out"))
	} else {
		e.set(stepPattern, e.judgePattern(err, before))
	}
	if e.sensorMayWait && e.step(stepPattern).Verdict == Passed && e.lost == nil {
		e.set(stepSensor, e.recheckSensor())
	}
	e.payload = stream.Info().PayloadSize
	return !e.broken(stepPattern)
}

func (e *exam) explainRefusal(err error) {
	switch {
	case errors.Is(err, verbs.ErrMemlock):
		e.set(stepMemlock, memlockTooLow(failed("", "%v", err)))
	case errors.Is(err, host.ErrPathMTU):
		e.set(stepConnect, passed("%s", e.last.lastCM()))
		e.set(stepMTU, failed(faultPathMTU, "%v", err).fix("raise the MTU of each switch and NIC on the way to %d or more", jumboAdvice))
	case errors.Is(err, verbs.ReasonInvalidGID):
		e.set(stepConnect, failed("not-allowed", "the board refused with REJ 12, because %v is not on its allow-list", e.Port.Address.Addr()).
			fix("from a host that is on the list, run: fpgactl set %v --allow PRESENT_ENTRIES,%v", e.Address, e.Port.Address.Addr()))
	case errors.Is(err, host.ErrBusy):
		e.set(stepConnect, unchecked("another host took the stream meanwhile"))
	case errors.Is(err, context.Canceled):
		e.set(stepConnect, unchecked("the time ran out; %s", e.last.lastCM()))
	case errors.Is(err, host.ErrUnreachable), errors.Is(err, host.ErrTimeout):
		e.set(stepConnect, failed(faultNoConnection, "%v; %s", err, e.last.lastCM()).
			fix("look for loss or a filter on UDP 4791 with fpgactl stats %v and fpgactl capture %[1]v", e.Address))
	case errors.Is(err, host.ErrVersion):
		e.set(stepConnect, failed("refused", "%v; %s", err, e.last.lastCM()).fix("use the fpgactl of the same release as the board's core"))
	default:
		e.set(stepConnect, failed("refused", "%v; %s", err, e.last.lastCM()).
			fix("look for a changed setting with fpgactl reg read %v, and at the exchange with fpgactl capture %[1]v", e.Address))
	}
}

func (e *exam) checkMTU(info host.Info) Step {
	if dropped := info.StalledPayloadSize; dropped != 0 {
		return failed(faultPathMTU, "both ends agreed on larger packets, but the path from the board drops those with %d bytes of payload and carries those with %d",
			dropped, info.PayloadSize).
			fix("raise the MTU of each switch on the way to %d or more; until then: ip link set %s mtu %d", jumboAdvice, e.interfaceName(), max(info.PayloadSize+2*headerBytes, min(1500, dropped)))
	}
	s := passed("the board can send %d bytes of payload, and the path from it carries %d, in IP packets of up to %d",
		wire.MaxPayload, info.PayloadSize, info.PayloadSize+headerBytes)
	if e.Host != nil {
		s.Evidence += fmt.Sprintf("; %s has MTU %d", e.Port.Interface, e.Port.MTU)
		if info.PayloadSize < wire.MaxPayload {
			s.Evidence += fmt.Sprintf("; for the best rate, raise that and each switch's to %d or more", jumboAdvice)
		}
	}
	return s
}

// receive verifies the next frame. read fetches one that is not in host memory.
func (e *exam) receive(ctx context.Context, stream *host.Stream, read func(host.Frame, []byte) (int, error)) error {
	limited, cancel := e.within(ctx, frameLimit)
	defer cancel()
	f, err := stream.Next(limited)
	if err != nil {
		return err
	}
	defer f.Release()
	data := f.Bytes()
	if read != nil {
		data = make([]byte, f.Len())
		if _, err := read(f, data); err != nil {
			return err
		}
	}
	if !f.Good() || f.Len() != stream.Info().FrameSize {
		return fmt.Errorf("%w: it has %d of %d bytes, and the flags %v", errCorrupt, f.Len(), stream.Info().FrameSize, f.Flags)
	}
	if err := pattern.Verify(data, pattern.FromMetadata(f.Metadata)); err != nil {
		return fmt.Errorf("%w: %w", errCorrupt, err)
	}
	return nil
}

func (e *exam) judgePattern(err error, before registers) Step {
	acks := e.last["rx_acks"] - before["rx_acks"]
	traffic := fmt.Sprintf("the board sent %d packets and got %d ACKs", e.last["tx_packets"]-before["tx_packets"], acks)
	switch {
	case err == nil && e.device != "" && !e.isSoftRoCE():
		return passed("%s; %d bytes were verified; it is normal that tcpdump shows none of this", traffic, gentleFrame)
	case err == nil:
		return passed("%s; %d bytes were verified", traffic, gentleFrame)
	case errors.Is(err, errCorrupt):
		return e.corrupt(err)
	case errors.Is(err, context.Canceled):
		err = errors.New("no frame arrived in time")
	case errors.Is(err, host.ErrDisconnected):
		err = errors.New("no frame arrived before the board disconnected")
	}
	return failed(faultNoData, "%s, but %v", traffic, err).
		fix("look for a switch that drops RDMA WRITEs, and for IOMMU faults in dmesg; fpgactl stats %v shows both ends", e.Address)
}

func (e *exam) corrupt(err error) Step {
	return failed("corrupt-data", "%v", err).fix("check that the FPGA design meets timing, and test this host's memory")
}
