// Offers the arguments of each message from Go on a valid/ready channel, back to back, and junk in
// between. Once one is taken, Go gets its first argument and the cycle in which it was first valid.
module sluice_post_model
  import sluice_bridge_pkg::*;
#(
    parameter int CHANNEL = 0,
    parameter int STALL   = 0
) (
    input  logic  clk,
    input  logic  rst,
    output bit    valid,
    input  logic  ready,
    output args_t args
);
  args_t taken;
  beat_t junk;
  longint presented;
  bit scrambled;

  always @(posedge clk) begin
    if (rst) begin
      forget(CHANNEL);
      valid <= 0;
    end else if (!valid || ready) begin
      automatic bit go = 0;
      if (valid) bridge_send(CHANNEL, taken[0], presented, 0, 0);
      if (bridge_pending(CHANNEL)) go = !bridge_stall(STALL);
      if (go) begin
        void'(bridge_take(CHANNEL, taken));
        presented = bridge_cycle() + 1;
        args <= taken;
      end else if (!scrambled) begin
        bridge_read(CHANNEL, 0, junk);
        args <= junk[511:0];
      end
      scrambled = !go;
      valid <= go;
    end
  end
endmodule
