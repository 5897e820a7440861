// The clock and the reset of a proof with one clock. The reset lasts the 16 cycles that the core
// asks for. It starts from any state at all, so it stands for a reset in mid-flight too.
module power_up (
    output logic clk,
    output logic rst,
    output logic running
);
  logic [4:0] cycles = '0;

  assign clk = 1'b1;  // an edge in every step: see yosys/clocks.v
  assign running = cycles[4];
  assign rst = !running;

  always_ff @(posedge clk) if (rst) cycles <= cycles + 1'b1;
  always_comb reset_ends: cover (running);  // the runner's induction starts here
endmodule
