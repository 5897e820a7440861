// The highest that a level has been since `clear` was last high. One cycle of latency.
module sluice_high_water #(
    parameter int WIDTH = 8
) (
    input  logic             clk,
    input  logic             clear,
    input  logic [WIDTH-1:0] level,
    output logic [WIDTH-1:0] mark
);
  always_ff @(posedge clk) begin
    if (level > mark) mark <= level;
    if (clear) mark <= '0;
  end
endmodule
