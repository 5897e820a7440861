// Carries a reset to another clock, which may be stopped at any time, even from power-up.
// far_rst lasts more than 8 cycles, and has begun by the time that `pending` falls.
module sluice_reset_crossing (
    input  logic clk,
    input  logic rst,
    output logic pending,
    input  logic far_clk,
    output logic far_rst
);
  logic wanted, asked, answered;
  logic [7:0] stretch;

  // The answer is the very register that resets the far side, so whatever it holds at power-up is true.
  sluice_sync ask (.clk(far_clk), .d(wanted), .q(asked));
  sluice_sync answer (.clk, .d(asked), .q(answered));

  always_ff @(posedge clk) {wanted, pending} <= {rst || (wanted && !answered), rst || wanted || answered};
  always_ff @(posedge far_clk) stretch <= asked ? '1 : stretch >> 1;
  assign far_rst = asked || stretch[0];
endmodule
