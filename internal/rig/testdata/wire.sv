// In place of the core and its top: sensor 0 wired straight to the MAC, so that a test can break the
// MAC's rules. Unless the serial number is 0, it replaces the tkeep of each beat.
module sluice_sim
  import sluice_bridge_pkg::*;
(
    input logic       clk,
    input logic       mac_rx_clk,
    input logic [7:0] sensor_clocks
);
  logic rst, tvalid, tready, tlast;
  logic [63:0] tdata;
  logic [7:0] tkeep;
  bit [7:0] forced_keep;
  bit first_edge = 1;  // before it, the sensor's pins are random

  initial begin
    bridge_write(CH_SHAPE, 4, 64);
    bridge_send(CH_SHAPE, 156250000, 64, 0, 0);
  end

  always @(posedge clk) forced_keep <= 8'(bridge_setting(SET_SERIAL));
  always @(posedge clk) first_edge <= 0;

  sluice_sensor_model #(.WIDTH(64), .LANE_W(64)) sensor (
      .clk, .rst, .tvalid, .tready, .tdata, .tkeep, .tlast, .connected(1'b0), .dropping(1'b0)
  );
  sluice_mac_tx_model #(.DATA_W(64)) mac (
      .clk, .rst(rst || first_edge), .tvalid, .tready, .tdata, .tlast,
      .tkeep(forced_keep != 0 ? forced_keep : tlast ? tkeep : '1)
  );
endmodule
