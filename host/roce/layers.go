package roce

import (
	"encoding/binary"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// The gopacket layer types of Transport and MAD.
var (
	LayerTypeTransport = register(1791, "RoCEv2", decodeLayer[Transport])
	LayerTypeMAD       = register(1792, "MAD", decodeLayer[MAD])
)

func init() { layers.RegisterUDPPortLayerType(UDPPort, LayerTypeTransport) }

func register(id int, name string, decode gopacket.DecodeFunc) gopacket.LayerType {
	return gopacket.RegisterLayerType(id, gopacket.LayerTypeMetadata{Name: name, Decoder: decode})
}

func decodeLayer[T any, L interface {
	*T
	gopacket.Layer
	gopacket.DecodingLayer
}](data []byte, builder gopacket.PacketBuilder) error {
	layer := L(new(T))
	if err := layer.DecodeFromBytes(data, builder); err != nil {
		return err
	}
	builder.AddLayer(layer)
	return builder.NextDecoder(layer.NextLayerType())
}

func reportTruncation(err error, feedback gopacket.DecodeFeedback) error {
	if err != nil {
		feedback.SetTruncated()
	}
	return err
}

// LayerType returns LayerTypeTransport.
func (t *Transport) LayerType() gopacket.LayerType { return LayerTypeTransport }

// CanDecode returns LayerTypeTransport.
func (t *Transport) CanDecode() gopacket.LayerClass { return LayerTypeTransport }

// LayerContents returns the headers as they were decoded.
func (t *Transport) LayerContents() []byte { return t.contents }

// LayerPayload returns Payload.
func (t *Transport) LayerPayload() []byte { return t.Payload }

// NextLayerType returns LayerTypeMAD for a datagram to QP 1, and otherwise plain payload.
func (t *Transport) NextLayerType() gopacket.LayerType {
	if t.carriesMAD() {
		return LayerTypeMAD
	}
	return gopacket.LayerTypePayload
}

// DecodeFromBytes decodes a UDP payload. It cannot check the ICRC, which covers the IP header:
// see CheckICRC.
func (t *Transport) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	return reportTruncation(t.decode(data), feedback)
}

// SerializeTo wraps the buffer's bytes, not Payload, in the headers, the pad and the ICRC field as
// it stands. Call SetICRC on the finished frame, and leave its UDP checksum 0.
func (t *Transport) SerializeTo(b gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	pad := padFor(len(b.Bytes()))
	headers, err := b.PrependBytes(t.Opcode.traits().headerSize())
	if err != nil {
		return err
	}
	t.appendHeaders(headers[:0], pad)
	trailer, err := b.AppendBytes(pad + icrcSize)
	if err != nil {
		return err
	}
	clear(trailer)
	binary.LittleEndian.PutUint32(trailer[pad:], t.ICRC)
	return nil
}

// LayerType returns LayerTypeMAD.
func (m *MAD) LayerType() gopacket.LayerType { return LayerTypeMAD }

// CanDecode returns LayerTypeMAD.
func (m *MAD) CanDecode() gopacket.LayerClass { return LayerTypeMAD }

// LayerContents returns the MAD as it was decoded.
func (m *MAD) LayerContents() []byte { return m.contents }

// LayerPayload returns nil: a MAD is the last layer.
func (m *MAD) LayerPayload() []byte { return nil }

// NextLayerType returns gopacket.LayerTypeZero.
func (m *MAD) NextLayerType() gopacket.LayerType { return gopacket.LayerTypeZero }

// DecodeFromBytes decodes a MAD of any class.
func (m *MAD) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	return reportTruncation(m.decode(data), feedback)
}

// SerializeTo prepends the MAD to the buffer.
func (m *MAD) SerializeTo(b gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	room, err := b.PrependBytes(madSize)
	if err == nil {
		m.Append(room[:0])
	}
	return err
}
