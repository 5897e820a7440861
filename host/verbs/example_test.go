package verbs_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// This draws a ticket from a counter in a peer's memory. The peer says where that is when it accepts.
func Example() {
	ctx, peer := context.Background(), netip.MustParseAddrPort("198.18.0.2:7471")
	domain := must(must(nic.New(nic.Config{})).Open(ctx, peer.Addr()))
	defer func() { _ = domain.Close() }()
	memory := must(domain.Allocate(8))
	region := must(domain.Register(memory, verbs.LocalWrite))
	cq := must(domain.NewCQ(1))
	qp := must(domain.NewQP(verbs.QPConfig{SendCQ: cq, ReceiveCQ: cq, SendDepth: 1}))

	reply := must(qp.Connect(ctx, peer, verbs.ConnConfig{}))
	counter := verbs.Remote{Address: binary.BigEndian.Uint64(reply), RKey: binary.BigEndian.Uint32(reply[8:])}
	err := qp.PostSend(verbs.SendRequest{Op: verbs.OpFetchAdd, Local: verbs.Span{Region: region, Length: 8}, Remote: counter, Operand: 1})
	if err == nil {
		err = cq.Wait(ctx)
	}
	var done [1]verbs.Completion
	if err != nil || must(cq.Poll(done[:])) != 1 || done[0].Status != verbs.StatusSuccess {
		fmt.Println("no ticket:", qp.Err())
		return
	}
	fmt.Println("ticket", binary.LittleEndian.Uint64(memory))
}
