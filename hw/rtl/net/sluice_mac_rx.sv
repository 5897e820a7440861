// Brings frames from the MAC's receive clock to the core's. It takes every beat; should the
// crossing fill, it ends the frame there, marked as cut.
// About six cycles of latency, one beat a cycle.
module sluice_mac_rx
  import sluice_net_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic                mac_clk,
    input  logic                mac_valid,
    input  logic [DATA_W-1:0]   mac_data,
    input  logic [DATA_W/8-1:0] mac_keep,
    input  logic                mac_last,
    input  logic                mac_error,
    input  logic                clk,
    input  logic                rst,
    output rx_beat_t            m_beat,
    output logic [DATA_W-1:0]   m_data
);
  localparam int BYTES = DATA_W / 8;
  localparam int DEPTH = 32;

  typedef struct packed {
    logic last;
    logic [6:0] bytes;
    logic damaged;
    logic cut;
    logic [DATA_W-1:0] data;
  } entry_t;

  entry_t held, entry, out;
  logic held_valid, mac_rst, room, skipping, end_owed, out_valid;
  logic [$clog2(BYTES):0] kept;
  logic [$clog2(DEPTH):0] level;

  sluice_keep_count #(.BYTES(BYTES)) keep_count (.keep(mac_keep), .count(kept));

  assign room = !level[$clog2(DEPTH)];

  always_comb begin
    entry = held;
    entry.last = held.last || end_owed;
    entry.cut = end_owed;
  end

  always_ff @(posedge mac_clk) begin
    held_valid <= mac_valid;
    if (mac_valid) held <= '{last: mac_last, bytes: 7'(kept), damaged: mac_error, cut: 1'b0, data: mac_data};
    if (room) end_owed <= 1'b0;
    if (held_valid && (skipping || end_owed || !room)) begin
      skipping <= !held.last;
      if (!skipping) end_owed <= 1'b1;
    end
    if (mac_rst) {held_valid, skipping, end_owed} <= '0;
  end

  sluice_async_fifo #(.data_t(entry_t), .DEPTH(DEPTH)) crossing (
      .s_clk(mac_clk), .s_rst(mac_rst), .s_valid(room && (end_owed || (held_valid && !skipping))),
      .s_data(entry), .s_level(level),
      .m_clk(clk), .m_rst(rst), .m_valid(out_valid), .m_ready(1'b1), .m_data(out)
  );

  assign m_beat = '{valid: out_valid, last: out.last, bytes: out.bytes, damaged: out.damaged, cut: out.cut};
  assign m_data = out.data;
endmodule
