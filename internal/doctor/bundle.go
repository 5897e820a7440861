package doctor

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
)

// attachment is a file of the bundle.
type attachment struct {
	name string
	data []byte
}

func asJSON(name string, value any) attachment {
	data, _ := json.MarshalIndent(value, "", "  ") // these values always can be
	return attachment{name, append(data, '\n')}
}

// capture adds the board's last headers to the bundle, if it has them.
func (e *exam) capture(ctx context.Context, name string) {
	if e.Bundle == nil || e.silence != nil || e.lost != nil {
		return
	}
	ring, err := e.board.Capture(ctx, nil)
	if err != nil {
		e.captures = append(e.captures, attachment{name + ".error", []byte(err.Error() + "\n")})
		return
	}
	var pcap bytes.Buffer // whose writes cannot fail
	w, reset := pcapgo.NewWriterNanos(&pcap), time.Now().Add(-ring.Time)
	_ = w.WriteFileHeader(driver.SnapLength, layers.LinkTypeEthernet)
	for _, f := range ring.Frames {
		_ = w.WritePacket(gopacket.CaptureInfo{Timestamp: reset.Add(f.Time), CaptureLength: len(f.Data), Length: f.Length}, f.Data)
	}
	e.captures = append(e.captures, attachment{name, pcap.Bytes()})
}

func (e *exam) firstError() string {
	r := e.last
	switch {
	case r == nil:
		return "the board's first error is unknown"
	case r["first_error_status"] == 0:
		return "the board has had no transport error"
	}
	return fmt.Sprintf("the board's first transport error came %v after reset, on QP %d at PSN %d: %v",
		(time.Duration(r["first_error_uptime"]) * uptimeUnit).Round(time.Millisecond), r["first_error_qp"], r["first_error_psn"],
		verbs.Status(r["first_error_status"]))
}

// handOver completes the report, and writes the bundle.
func (e *exam) handOver(ctx context.Context) error {
	e.capture(ctx, "after.pcap")
	files := e.captures
	if e.last != nil {
		files = append(files, asJSON("registers-before.json", e.first), asJSON("registers-after.json", e.last))
	}
	if e.Host != nil {
		files = append(files, asJSON("host.json", map[string]any{
			"kernel": e.line("proc/sys/kernel/osrelease"), "route": e.Port, "ports": e.Host.Ports(), "memlock": e.Host.Memlock(),
			"rdma_device": e.device, "firmware": e.line(rdmaClass, e.device, "fw_ver"), "counters": e.readNIC(),
		}))
	}
	names := []string{"the report"}
	for _, f := range files {
		names = append(names, f.name)
	}
	e.set(stepBundle, passed("the bundle holds %s; %s", strings.Join(names, ", "), e.firstError()))
	if e.Bundle == nil {
		e.set(stepBundle, needless("no --bundle was given; %s", e.firstError()))
	}
	e.report.Elapsed = e.Clock.Now() - e.began
	e.report.conclude()
	if e.Bundle == nil {
		return nil
	}

	archive := zip.NewWriter(e.Bundle)
	for _, f := range append(files, attachment{"report.txt", []byte(e.report.String())}, asJSON("report.json", e.report)) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: time.Now()})
		if err == nil {
			_, err = w.Write(f.data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
