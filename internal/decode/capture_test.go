package decode

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

const pcapHeaderSize = 24

func TestAgreesWithTshark(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("tshark is not installed: run sh scripts/tools.sh tshark")
	}
	compare := func(t *testing.T, dir string) {
		names, _ := filepath.Glob(filepath.Join(dir, "*.pcap"))
		require.NotEmpty(t, names)
		// As one file, because tshark is slow to start.
		merged, err := exec.CommandContext(t.Context(), "mergecap", append([]string{"-a", "-w", "-"}, names...)...).Output()
		require.NoError(t, err)
		tshark := exec.CommandContext(t.Context(), "tshark", "-r", "-", "-Y", "infiniband.bth", "-T", "fields", "-e", "frame.number",
			"-e", "infiniband.bth.opcode", "-e", "infiniband.bth.destqp", "-e", "infiniband.bth.psn")
		tshark.Stdin = bytes.NewReader(merged)
		want, err := tshark.Output()
		require.NoError(t, err)
		require.NotEmpty(t, want)

		var got strings.Builder
		for _, p := range packets(t, merged) {
			fmt.Fprintf(&got, "%d\t%d\t%#06x\t%d\n", p.Number, p.Opcode, p.QP, p.PSN)
			assert.Equal(t, new(true), p.ICRCOK, p.Text)
		}
		assert.Equal(t, string(want), got.String())
		t.Logf("%d packets in %d files", bytes.Count(want, []byte("\n")), len(names))
	}
	t.Run("Linux", func(t *testing.T) { compare(t, "../../host/roce/testdata") })
	t.Run("NICs", func(t *testing.T) {
		if os.Getenv("SLUICE_CAPTURES") == "" {
			t.Skip("captures of real NICs are not in the repository: set SLUICE_CAPTURES to a folder that holds public/")
		}
		compare(t, filepath.Join(os.Getenv("SLUICE_CAPTURES"), "public"))
	})
}

func zipped(t *testing.T, file []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(file)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.Bytes()
}

func TestFormsOfOnePacket(t *testing.T) {
	frame := packet(roce.WriteOnly, 5, []byte("pixels"))
	ip, want := frame[ethernetSize:], packets(t, ethernet(t, frame))[0]
	for name, file := range map[string][]byte{
		"pcapng":    pcapng(t, frame),
		"pcap.gz":   zipped(t, ethernet(t, frame)),
		"pcapng.gz": zipped(t, pcapng(t, frame)),
		"with FCS":  ethernet(t, slices.Concat(frame, []byte("FCS!"))),
		"two tags":  ethernet(t, slices.Concat(frame[:12], []byte("\x88\xa8\x00\x01\x81\x00\x00\x00"), frame[12:])),
		"cooked":    pcap(t, layers.LinkTypeLinuxSLL, 999, slices.Concat(make([]byte, 14), []byte{8, 0}, ip)),
		"cooked v2": pcap(t, layers.LinkTypeLinuxSLL2, 999, slices.Concat([]byte{8, 0}, make([]byte, 18), ip)),
		"raw":       pcap(t, layers.LinkTypeRaw, 999, ip),
	} {
		got := packets(t, file)
		require.Len(t, got, 1, name)
		got[0].Length = want.Length
		assert.Equal(t, want, got[0], name)
	}
}

func TestEveryCutIsDecodedUpToIt(t *testing.T) {
	frame := packet(roce.SendOnly, 1, nil)
	for _, write := range []func(testing.TB, ...[]byte) []byte{ethernet, pcapng} {
		file, start := write(t, frame, frame, frame), len(write(t))
		each := (len(file) - start) / 3
		for cut := start; cut <= len(file); cut++ {
			summary, err := Run(bytes.NewReader(file[:cut]), io.Discard, false)
			require.Equal(t, (cut-start)/each, summary.RoCE, cut)
			if (cut-start)%each == 0 {
				require.NoError(t, err, cut)
			} else {
				require.ErrorIs(t, err, ErrCut, cut)
			}
		}
		file = zipped(t, file)
		summary, err := Run(bytes.NewReader(file[:len(file)-4]), io.Discard, false)
		require.ErrorIs(t, err, ErrCut)
		require.Equal(t, 3, summary.RoCE)
	}
}

func TestDamagedFiles(t *testing.T) {
	frame := packet(roce.SendOnly, 1, nil)
	huge := func(file []byte, lengths ...int) []byte {
		for _, at := range lengths {
			le.PutUint32(file[at:], 0xfffffff0)
		}
		return append(file, make([]byte, 2*maxRecord)...)
	}
	second, secondNg := len(ethernet(t, frame)), len(pcapng(t, frame))
	for says, file := range map[string][]byte{
		"it is empty":            nil,
		`it opens with "\x1b[2J`: []byte("\x1b[2J and so on"),
		"cannot unzip it":        []byte("\x1f\x8b but no more than that"),
		"the capture is damaged (capture length exceeds snap length":    huge(ethernet(t, frame, frame), 16, second+8, second+12),
		"is damaged (a record has an impossible length) after packet 1": huge(pcapng(t, frame, frame), secondNg+4, secondNg+20, secondNg+24),
	} {
		_, err := Run(bytes.NewReader(file), io.Discard, false)
		assert.ErrorContains(t, err, says)
	}

	random := rand.New(rand.NewPCG(1, 1))
	for _, whole := range [][]byte{ethernet(t, frame, frame), pcapng(t, frame, frame)} {
		for range 1000 {
			file := slices.Clone(whole)
			file[random.IntN(len(file))] = byte(random.Uint32())
			require.NotPanics(t, func() { _, _ = Run(bytes.NewReader(file), io.Discard, true) })
		}
	}
}

// crowd is a capture in which each packet is of a new connection. It notes the heap as it ends.
type crowd struct {
	record []byte
	left   uint32
	heap   uint64
}

func (c *crowd) Read(b []byte) (n int, err error) {
	const qpAt = 16 + ethernetSize + ipv4Size + udpSize + 4
	for ; c.left > 0 && len(b)-n >= len(c.record); c.left-- {
		be.PutUint32(c.record[qpAt:], c.left)
		n += copy(b[n:], c.record)
	}
	if n > 0 {
		return n, nil
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	c.heap = stats.HeapAlloc
	return 0, io.EOF
}

func TestMemoryDoesNotGrowWithConnections(t *testing.T) {
	const connections = 12 * maxFlows
	file := ethernet(t, packet(roce.WriteOnly, 1, nil))
	c := &crowd{record: file[pcapHeaderSize:], left: connections}
	summary, err := Run(io.MultiReader(bytes.NewReader(file[:pcapHeaderSize]), c), io.Discard, true)
	require.NoError(t, err)
	assert.Equal(t, connections, summary.RoCE)
	assert.Less(t, c.heap, uint64(8<<20))
}

func BenchmarkDecode(b *testing.B) {
	file := ethernet(b, slices.Repeat([][]byte{packet(roce.WriteOnly, 1, make([]byte, 4096))}, 1000)...)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		_, err := Run(bytes.NewReader(file), io.Discard, true)
		require.NoError(b, err)
	}
}
