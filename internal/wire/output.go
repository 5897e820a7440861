package wire

// OutputPorts is how far above the base port the first output listens.
const OutputPorts = 100

// OfferSize is the length of an Offer.
const OfferSize = 48

// Offer asks an output to READ a frame and play it.
type Offer struct {
	Size     uint32
	Address  uint64
	RKey     uint32
	Width    uint16
	Height   uint16
	Stride   uint32
	Format   uint32
	Metadata [16]byte
}

// Append appends the encoded offer to b.
func (o Offer) Append(b []byte) []byte {
	b = le.AppendUint64(le.AppendUint32(appendHeader(b, TypeOffer, OfferSize), o.Size), o.Address)
	b = le.AppendUint16(le.AppendUint16(le.AppendUint32(b, o.RKey), o.Width), o.Height)
	return append(appendWords(b, o.Stride, o.Format), o.Metadata[:]...)
}

// ParseOffer decodes a message that Split found to be of TypeOffer.
func ParseOffer(b []byte) (Offer, error) {
	if len(b) < OfferSize {
		return Offer{}, ErrLength
	}
	return Offer{
		Size: le.Uint32(b[4:]), Address: le.Uint64(b[8:]), RKey: le.Uint32(b[16:]),
		Width: le.Uint16(b[20:]), Height: le.Uint16(b[22:]), Stride: le.Uint32(b[24:]), Format: le.Uint32(b[28:]),
		Metadata: [16]byte(b[32:]),
	}, nil
}
