package wire

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// These bytes are version 1 of the output protocol.
const (
	goldenOutputRequest = "534c434f 0100 1800 00000000 44332211 00040000 10000000"
	goldenOutputReply   = "534c434f 0100 3000 00000000 44332211 00100000 40000000 00000000 00000000 0807060504030201 0100 0200 00000000"
	goldenOutputRefusal = "534c434f 0100 1000 03000000 40000000"
	goldenOffer         = "0400 3000 00a41f00 8877665544332211 ddccbbaa 8007 3804 00080000 01000801 30313233343536373839616263646566"
)

func TestGoldenBytesOfAnOutput(t *testing.T) {
	checkCodec(t, goldenOutputRequest, Request{Epoch: 0x11223344, PayloadCap: 1024, Slots: 16}, Output.AppendRequest, Output.ParseRequest)
	checkCodec(t, goldenOutputReply, Reply{
		Epoch: 0x11223344, PayloadSize: 4096, MaxLoans: 64, Serial: 0x0102030405060708, Stream: 1, Streams: 2,
	}, Output.AppendReply, Output.ParseReply)
	checkCodec(t, goldenOutputRefusal, Refusal{Cause: CauseSlots, Limit: 64}, Output.AppendRefusal, Output.ParseRefusal)
	checkGolden(t, goldenOffer, Offer{
		Size: 2073600, Address: 0x1122334455667788, RKey: 0xaabbccdd,
		Width: 1920, Height: 1080, Stride: 2048, Format: 0x01080001, Metadata: [16]byte([]byte("0123456789abcdef")),
	}, ParseOffer)
}

func TestTheProtocolsDoNotPassForEachOther(t *testing.T) {
	_, err := ParseRequest(unhex(t, goldenOutputRequest))
	require.Equal(t, ErrMagic, err)
	_, err = Output.ParseReply(unhex(t, goldenReply))
	require.Equal(t, ErrMagic, err)
}

func TestGoldenTag(t *testing.T) {
	tag := Tag(0x04abcdef)
	require.Equal(t, []uint32{FlagSensorError, 0xabcdef}, []uint32{uint32(tag.Faults()), tag.Sequence()})
}

func FuzzOutputParsers(f *testing.F) {
	for _, seed := range []string{goldenOutputRequest, goldenOutputReply, goldenOutputRefusal, goldenOffer} {
		f.Add(unhex(f, seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		recode(t, b, Output.AppendRequest, Output.ParseRequest)
		recode(t, b, Output.AppendReply, Output.ParseReply)
		recode(t, b, Output.AppendRefusal, Output.ParseRefusal)
		reparse(t, b, ParseOffer)
	})
}
