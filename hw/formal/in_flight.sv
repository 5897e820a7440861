// What a synchroniser may sample of `value`. A change is in flight until the next edge of either
// clock, and meanwhile each bit reads as old or as new, whatever the other bits do.
module in_flight #(
    parameter int WIDTH = 1
) (
    input logic             step,
    input logic [WIDTH-1:0] value,
    input logic [WIDTH-1:0] sampled  // a cut wire
);
  logic [WIDTH-1:0] old;
  logic started = 1'b0;

  always_ff @(posedge step) {started, old} <= {1'b1, value};
  always_comb if (started) old_or_new: assume (((sampled ^ value) & (sampled ^ old)) == 0);
endmodule
