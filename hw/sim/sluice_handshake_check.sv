// Fails the run if a channel of the core withdraws or changes what it offers before that is taken.
module sluice_handshake_check
  import sluice_bridge_pkg::*;
#(
    parameter string NAME  = "",
    parameter int    WIDTH = 1
) (
    input logic             clk,
    input logic             rst,
    input logic             valid,
    input logic             ready,
    input logic [WIDTH-1:0] payload
);
  bit waiting;
  bit [WIDTH-1:0] held;

  always @(posedge clk) begin
    if (waiting && !rst) begin
      if (!valid) bridge_fail({NAME, "valid fell before ready"});
      else if (payload != held) bridge_fail({NAME, "valid was high, and the payload changed before ready"});
    end
    waiting = valid && !ready && !rst;
    if (waiting) held = payload;
  end
endmodule
