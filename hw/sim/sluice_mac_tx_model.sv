// A MAC's transmit side: a small FIFO that drains at the line rate, or without limit if that is 0.
// Sends each frame to Go with the cycle of its first beat, and fails the run on a broken rule.
module sluice_mac_tx_model
  import sluice_bridge_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic                clk,
    input  logic                rst,
    input  logic                tvalid,
    output bit                  tready,
    input  logic [  DATA_W-1:0] tdata,
    input  logic [DATA_W/8-1:0] tkeep,
    input  logic                tlast
);
  localparam int BYTES = DATA_W / 8;
  localparam int MIN_BYTES = 60;
  localparam int MAX_BYTES = 9600;
  localparam longint FIFO_DEPTH = ONE * longint'(2 * BYTES + FRAME_OVERHEAD_BYTES);

  longint level, first_cycle;
  int length;
  bit stalled, held_last;
  bit [DATA_W-1:0] held_data;
  bit [ BYTES-1:0] held_keep;

  function automatic void check_handshake();
    if (!tvalid) begin
      if (length != 0) bridge_fail("mac_tx_tvalid fell inside a frame");
      else if (stalled) bridge_fail("mac_tx_tvalid fell before its beat was taken");
    end else if (stalled) begin
      if (tdata != held_data || tkeep != held_keep || tlast != held_last)
        bridge_fail("a mac_tx beat changed while it waited for tready");
    end
    stalled = tvalid && !tready;
    if (stalled) begin
      held_data = tdata;
      held_keep = tkeep;
      held_last = tlast;
    end
  endfunction

  function automatic void take_beat();
    int bytes = BYTES;
    if (tkeep != '1) begin
      bytes = $countones(tkeep);
      if (!tlast) bridge_fail("mac_tx_tkeep is partial without tlast");
      if (!tkeep[0] || (tkeep & (tkeep + 1'b1)) != '0) bridge_fail("mac_tx_tkeep does not fill from bit 0");
    end
    if (length == 0) first_cycle = bridge_cycle();
    bridge_write(CH_MAC_TX, bytes, beat_t'(tdata));
    length += bytes;
    level += ONE * longint'(bytes);
    if (length > MAX_BYTES) bridge_fail("a mac_tx frame is longer than 9600 bytes");
    if (tlast) begin
      if (length < MIN_BYTES) bridge_fail("a mac_tx frame is shorter than 60 bytes");
      bridge_send(CH_MAC_TX, first_cycle, 0, 0, 0);
      length = 0;
      level += ONE * longint'(FRAME_OVERHEAD_BYTES);
    end
  endfunction

  always @(posedge clk) begin
    if (rst) begin
      bridge_discard(CH_MAC_TX);
      length  = 0;
      stalled = 0;
    end else if (tvalid || stalled || length != 0) begin
      check_handshake();
      if (tvalid && tready) take_beat();
    end
    if (level != 0) begin
      automatic longint rate = bridge_setting(SET_TX_RATE);
      level = rate == 0 || rate > level ? 0 : level - rate;
    end
    if (bridge_stall(SET_TX_STALL)) tready <= 0;
    else tready <= level < FIFO_DEPTH;
  end
endmodule
