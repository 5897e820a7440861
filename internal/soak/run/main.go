// Command run is make soak: the randomised test of package soak, at length and in shards. It keeps
// each shard's result, so it carries on where it was interrupted. With -seed it makes one run, and logs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/sluice-rdma/sluice/internal/soak"
)

func main() {
	var (
		p    plan
		seed = flag.Uint64("seed", 0, "make only the run with this seed, and log it")
		pcap = flag.String("pcap", "", "with -seed, write the board's traffic to this `file`")
	)
	flag.IntVar(&p.packets, "packets", 250_000, "packets in each run")
	flag.IntVar(&p.shards, "shards", 40, "runs in the soak")
	flag.Uint64Var(&p.first, "first", 1, "the first run's `seed`")
	flag.IntVar(&p.reconnections, "reconnections", 1000, "how many the soak must make, half of them after a killed host")
	flag.StringVar(&p.state, "state", "build/soak", "the `folder` for the results of shards")
	flag.Parse()
	if flag.NArg() > 0 || p.packets < 1000 || p.shards < 1 || p.first == 0 || *pcap != "" && *seed == 0 {
		fmt.Fprintln(os.Stderr, "soak takes no arguments, at least 1000 packets, 1 shard and seed 1, and -pcap only with -seed")
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *seed != 0 {
		err = replay(ctx, soak.Config{Seed: *seed, Packets: p.packets, Log: os.Stderr}, *pcap)
	} else {
		err = p.run(ctx, os.Stdout)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func replay(ctx context.Context, config soak.Config, pcap string) (err error) {
	if pcap != "" {
		file, err := os.Create(pcap)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // the simulation has reported any write that failed
		config.Pcap = file
	}
	s, err := runShard(ctx, config)
	if err == nil {
		fmt.Println(s)
		summarise(os.Stdout, []shard{s})
	}
	return err
}
