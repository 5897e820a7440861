// sluice_round_robin picks a requester if there is one, and passes over a steady one fewer than N
// times when each pick becomes `previous`.
module round_robin_proof #(
    parameter  int N = 5,
    localparam int W = N > 1 ? $clog2(N) : 1
) (
    input logic [N-1:0] requests,
    input logic         advance,
    input logic [W-1:0] first
);
  logic clk, rst, running;
  logic [W-1:0] previous, pick;

  power_up power (.*);
  sluice_round_robin #(.N(N)) dut (.*);
  turns #(.N(N)) fairness (.waiting(requests), .served(N'(advance && requests != 0) << pick), .*);

  always_ff @(posedge clk) if (rst) previous <= first; else if (advance) previous <= pick;

  always_comb begin
    starts_in_range: assume (first < N);
    if (running && requests != 0) picks_a_requester: assert (pick < N && requests[pick]);
    if (running && requests == 0) stays_without_one: assert (pick == previous);
  end
endmodule
