// A MAC's receive side: plays Go's frames from their arrival times on, no faster than the line rate.
// Argument 0 marks a frame bad. Each frame goes back to Go as it ends, for the capture.
module sluice_mac_rx_model
  import sluice_bridge_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic              clk,
    output bit                tvalid,
    output bit [  DATA_W-1:0] tdata,
    output bit [DATA_W/8-1:0] tkeep,
    output bit                tlast,
    output bit                tuser
);
  localparam int BYTES = DATA_W / 8;

  args_t args;
  beat_t beat;
  int left;
  longint debt;  // bytes that the line has yet to carry
  bit scrambled;

  always @(posedge clk) begin
    automatic bit go = 0;
    automatic longint rate = 0;
    if (left == 0) begin
      if (bridge_pending(CH_MAC_RX)) left = bridge_take(CH_MAC_RX, args);
    end
    if (left != 0 || debt != 0) begin
      rate = bridge_setting(SET_RX_RATE);
      if (left != 0 && debt < rate) go = !bridge_stall(SET_RX_STALL);
    end

    if (go) begin
      automatic int bytes = smaller(left, BYTES);
      bridge_read(CH_MAC_RX, bytes, beat);
      bridge_write(CH_MAC_RX, bytes, beat);
      left -= bytes;
      debt += ONE * longint'(bytes);
      if (left == 0) begin
        debt += ONE * longint'(FRAME_OVERHEAD_BYTES);
        bridge_send(CH_MAC_RX, 0, 0, 0, 0);
      end
      tdata <= beat[DATA_W-1:0];
      tkeep <= ~({BYTES{1'b1}} << bytes);
      tlast <= left == 0;
      tuser <= left == 0 ? args[0][0] : beat[1023];
    end else if (!scrambled) begin
      bridge_read(CH_MAC_RX, 0, beat);
      tdata <= beat[DATA_W-1:0];
      {tuser, tlast, tkeep} <= beat[512+:BYTES+2];
    end
    scrambled = !go;
    tvalid <= go;
    debt = debt > rate ? debt - rate : 0;
  end
endmodule
