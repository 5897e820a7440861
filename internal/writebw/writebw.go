// Package writebw compares RDMA WRITEs through provider nic with those of perftest's ib_write_bw.
// Both run on the guest's own device, in turns, with the same size and depth, and both busy poll.
package writebw

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/guest"
)

// The size and the depth are ib_write_bw's defaults.
const (
	size   = 64 << 10
	depth  = 128
	writes = 512
	port   = 7472
)

// Result holds the medians of the rounds, in MiB a second.
type Result struct {
	NIC       float64 `json:"nic_mib_s"`
	IBWriteBW float64 `json:"ib_write_bw_mib_s"`
}

// Measure must run inside a guest.
func Measure(ctx context.Context, rounds int) (Result, error) {
	if !guest.Inside() {
		return Result{}, errors.New("the WRITE benchmark runs only in a guest")
	}
	var ours, theirs []float64
	for range rounds {
		a, errA := throughNIC(ctx)
		b, errB := throughPerftest(ctx)
		if err := errors.Join(errA, errB); err != nil {
			return Result{}, err
		}
		ours, theirs = append(ours, a), append(theirs, b)
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	return Result{ours[rounds/2], theirs[rounds/2]}, nil
}

// The columns are bytes, iterations, peak and average.
var perftestRow = regexp.MustCompile(fmt.Sprintf(`(?m)^ *%d +%d +\S+ +([0-9.]+)`, size, writes))

func throughPerftest(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	args := strings.Fields(fmt.Sprintf("-d %s -F --noPeak -s %d -t %d -n %d", guest.Device, size, depth, writes))
	server := exec.CommandContext(ctx, "ib_write_bw", args...)
	if err := server.Start(); err != nil {
		return 0, err
	}
	defer func() {
		cancel()
		_ = server.Wait() // the client reports any failure
	}()
	for {
		out, err := exec.CommandContext(ctx, "ib_write_bw", append(args, guest.Address)...).CombinedOutput()
		if row := perftestRow.FindSubmatch(out); err == nil && row != nil {
			return strconv.ParseFloat(string(row[1]), 64)
		}
		if serverNotReady := strings.Contains(string(out), "Couldn't connect"); !serverNotReady {
			return 0, errors.Join(err, fmt.Errorf("ib_write_bw gave no figure:\n%s", out))
		}
	}
}

func throughNIC(ctx context.Context) (rate float64, err error) {
	provider, err := nic.New(nic.Config{BusyPoll: true})
	if err != nil {
		return 0, err
	}
	domain, err := provider.Open(ctx, netip.MustParseAddr(guest.Address))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, domain.Close()) }()
	region, errRegion := domain.Register(make([]byte, 2*size), verbs.RemoteWrite)
	cq, errCQ := domain.NewCQ(depth)
	if err := errors.Join(errRegion, errCQ); err != nil {
		return 0, err
	}
	qp, err := connect(ctx, domain, verbs.QPConfig{SendCQ: cq, ReceiveCQ: cq, SendDepth: depth})
	if err != nil {
		return 0, err
	}

	write := verbs.SendRequest{Op: verbs.OpWrite, Local: verbs.Span{Region: region, Length: size}, Remote: region.Remote(size)}
	batch, start := make([]verbs.Completion, 16), time.Now()
	for posted, done := 0, 0; done < writes; {
		for ; posted < min(writes, done+depth); posted++ {
			if err := qp.PostSend(write); err != nil {
				return 0, err
			}
		}
		if err := cq.Wait(ctx); err != nil {
			return 0, err
		}
		n, err := cq.Poll(batch)
		if err := errors.Join(err, qp.Err()); err != nil {
			return 0, err
		}
		done += n
	}
	return writes * size / float64(1<<20) / time.Since(start).Seconds(), nil
}

// connect returns a QP whose peer is in the same domain.
func connect(ctx context.Context, domain verbs.Domain, config verbs.QPConfig) (verbs.QP, error) {
	active, errActive := domain.NewQP(config)
	passive, errPassive := domain.NewQP(config)
	listener, errListen := domain.Listen(port)
	if err := errors.Join(errActive, errPassive, errListen); err != nil {
		return nil, err
	}
	accepted := make(chan error, 1)
	go func() {
		request, err := listener.Next(ctx)
		if err == nil {
			err = request.Accept(passive, verbs.ConnConfig{})
		}
		accepted <- err
	}()
	_, err := active.Connect(ctx, netip.AddrPortFrom(netip.MustParseAddr(guest.Address), port), verbs.ConnConfig{})
	return active, errors.Join(err, listener.Close(), <-accepted)
}
