package soft

import "github.com/sluice-rdma/sluice/host/verbs"

// Link is an Ethernet port, and the clock that its traffic runs on. Frames have no FCS.
type Link interface {
	verbs.Clock
	// Attach starts delivery, and is called once. The link calls receive for one frame at a time,
	// which is valid only during the call, and calls fail once if it breaks for good.
	// Neither may call Wait.
	Attach(receive func(frame []byte), fail func(error))
	// Send queues a copy of frame. It neither calls back nor waits for the peer.
	Send(frame []byte) error
}
