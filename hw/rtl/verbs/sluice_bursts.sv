// Covers a run of up to 4096 bytes with aligned AXI4 bursts, of at most 256 beats and within 4 KiB.
// The first is offered three cycles after the start, and there can be one every two.
module sluice_bursts
  import sluice_verbs_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        start,  // only while idle
    input  address_t    address,
    input  logic [12:0] bytes,  // from 1
    output logic        idle,
    output burst_t      m_burst,
    input  logic        m_ready
);
  localparam int LANE_W = $clog2(DATA_W / 8);
  localparam int BLOCK_W = burst_bits(DATA_W);

  logic adding, planning, more;
  logic [12:0] run_bytes;
  logic [13:0] last_byte;  // counted from the start of this burst's block
  logic [BLOCK_W-LANE_W-1:0] last_beat;

  assign idle = !adding && !planning && !m_burst.valid;
  assign more = last_byte[13:BLOCK_W] != 0;
  assign last_beat = more ? '1 : last_byte[BLOCK_W-1:LANE_W];

  always_ff @(posedge clk) begin
    adding <= start;
    if (start) {m_burst.address, run_bytes} <= {address, bytes};
    if (adding) begin
      {planning, m_burst.address[LANE_W-1:0]} <= {1'b1, LANE_W'(0)};
      last_byte <= 14'(m_burst.address[BLOCK_W-1:0]) + 14'(run_bytes) - 1'b1;
    end
    if (planning) {planning, m_burst.valid, m_burst.length} <= {2'b01, 8'(last_beat) - 8'(m_burst.address[BLOCK_W-1:LANE_W])};
    if (m_burst.valid && m_ready) begin
      {planning, m_burst.valid} <= {more, 1'b0};
      m_burst.address <= {m_burst.address[63:BLOCK_W] + 1'b1, BLOCK_W'(0)};
      last_byte[13:BLOCK_W] <= last_byte[13:BLOCK_W] - 1'b1;
    end
    if (rst) {adding, planning, m_burst.valid} <= '0;
  end

  logic unused;
  assign unused = ^last_byte[LANE_W-1:0];
endmodule
