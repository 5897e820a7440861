package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// The book is a count of visitors, and then the last one's name. Each end has a page like it.
const (
	port            = 7500
	countAt, nameAt = 0, 8
	nameSize        = 56
)

var le = binary.LittleEndian

type end struct {
	verbs.Domain
	page   []byte
	region verbs.Region
	cq     verbs.CQ
}

func open(ctx context.Context, provider verbs.Provider, server netip.Addr, access verbs.Access) (e end, err error) {
	if e.Domain, err = provider.Open(ctx, server); err != nil {
		return e, err
	}
	// Allocate, because a board reaches only memory of its own.
	if e.page, err = e.Allocate(nameAt + nameSize); err == nil {
		e.region, err = e.Register(e.page, access)
	}
	if err == nil {
		e.cq, err = e.NewCQ(1)
	}
	if err != nil {
		return e, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e end) newQP() (verbs.QP, error) {
	return e.NewQP(verbs.QPConfig{SendCQ: e.cq, ReceiveCQ: e.cq, SendDepth: 1, ReceiveDepth: 1})
}

func (e end) next(ctx context.Context) (verbs.Status, error) {
	var done [1]verbs.Completion
	if err := e.cq.Wait(ctx); err != nil {
		return 0, err
	}
	_, err := e.cq.Poll(done[:])
	return done[0].Status, err
}

// serve lets one visitor after another at the book. It takes no part in what they do.
func serve(ctx context.Context, provider verbs.Provider, addr netip.Addr, listening func()) (err error) {
	e, err := open(ctx, provider, addr, verbs.RemoteWrite|verbs.RemoteRead|verbs.RemoteAtomic)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	listener, err := e.Listen(port)
	if err == nil {
		listening()
	}
	for err == nil {
		err = e.host(ctx, listener)
	}
	return err
}

func (e end) host(ctx context.Context, listener verbs.Listener) error {
	request, err := listener.Next(ctx)
	if err != nil {
		return err
	}
	qp, err := e.newQP()
	if err != nil {
		return err
	}
	book := e.region.Remote(0)
	where := le.AppendUint32(le.AppendUint64(nil, book.Address), book.RKey)
	// The receive is flushed when the visitor leaves.
	if err = errors.Join(qp.PostReceive(verbs.ReceiveRequest{}), request.Accept(qp, verbs.ConnConfig{PrivateData: where})); err == nil {
		_, err = e.next(ctx)
	}
	return errors.Join(err, qp.Close())
}

// sign takes a number, reads the last visitor's name, and writes this one's.
func sign(ctx context.Context, provider verbs.Provider, server netip.Addr, name string) (visitor uint64, previous string, err error) {
	e, err := open(ctx, provider, server, verbs.LocalWrite)
	if err != nil {
		return 0, "", err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	qp, err := e.newQP()
	if err != nil {
		return 0, "", err
	}
	where, err := qp.Connect(ctx, netip.AddrPortFrom(server, port), verbs.ConnConfig{})
	if err != nil {
		return 0, "", err
	}
	do := func(op verbs.Op, offset, length int) error {
		err := qp.PostSend(verbs.SendRequest{
			Op: op, Operand: 1, Local: verbs.Span{Region: e.region, Offset: offset, Length: length},
			Remote: verbs.Remote{Address: le.Uint64(where) + uint64(offset), RKey: le.Uint32(where[8:])},
		})
		if err != nil {
			return err
		}
		if status, err := e.next(ctx); err != nil || status == verbs.StatusSuccess {
			return err
		}
		return qp.Err()
	}
	if err := errors.Join(do(verbs.OpFetchAdd, countAt, 8), do(verbs.OpRead, nameAt, nameSize)); err != nil {
		return 0, "", err
	}
	visitor, previous = le.Uint64(e.page[countAt:])+1, string(bytes.TrimRight(e.page[nameAt:], "\x00"))
	clear(e.page[nameAt:])
	copy(e.page[nameAt:], name)
	return visitor, previous, do(verbs.OpWrite, nameAt, nameSize)
}
