// What every arbiter promises: it serves one client at a time, only one that waits, and others at
// most N - 1 times while a client goes on waiting.
module turns #(
    parameter int N = 4
) (
    input logic         clk,
    input logic         rst,
    input logic         running,
    input logic [N-1:0] waiting,
    input logic [N-1:0] served
);
  logic [$clog2(N+1)-1:0] client;  // any one: it keeps its value from power-up
  logic [$clog2(N+1)-1:0] passed_over;

  always_ff @(posedge clk) begin
    client <= client;
    if (served != 0) passed_over <= passed_over + 1'b1;
    if (rst || client >= N || !waiting[client] || served[client]) passed_over <= '0;
  end

  always_comb if (running) begin
    one_at_a_time: assert ((served & (served - 1'b1)) == 0);
    only_those_that_wait: assert ((served & ~waiting) == 0);
    bounded_wait: assert (passed_over < N);
    longest_wait: cover (client < N && passed_over == N - 1 && served[client]);
  end
endmodule
