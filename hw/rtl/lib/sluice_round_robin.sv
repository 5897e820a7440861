// Picks the first request after `previous`, wrapping round. With none, it picks `previous`.
// Combinational.
module sluice_round_robin #(
    parameter  int N = 4,
    localparam int W = N > 1 ? $clog2(N) : 1
) (
    input  logic [N-1:0] requests,
    input  logic [W-1:0] previous,
    output logic [W-1:0] pick
);
  always_comb begin
    pick = previous;
    for (int i = N - 1; i >= 0; i--) if (requests[i]) pick = W'(i);
    for (int i = N - 1; i > 0; i--) if (requests[i] && W'(i) > previous) pick = W'(i);
  end
endmodule
