// Picks the first request after `previous`, wrapping round, as sluice_round_robin does. Up to 16
// requests it is combinational. Beyond that it answers for the requests of three cycles before, and
// the `previous` of two.
module sluice_picker #(
    parameter  int N = 4,
    localparam int W = N > 1 ? $clog2(N) : 1
) (
    input  logic         clk,
    input  logic [N-1:0] requests,
    input  logic [W-1:0] previous,
    output logic         found,
    output logic [W-1:0] pick  // `previous` unless found
);
  if (N <= 16) begin : g_few
    logic unused;
    assign {found, unused} = {requests != 0, clk};
    sluice_round_robin #(.N(N)) turn (.*);
  end else begin : g_many
    localparam int GROUPS = (N + 7) / 8;

    typedef struct packed {
      logic any;
      logic [2:0] index;
    } lowest_t;

    logic [GROUPS-1:0][7:0] groups;
    logic [GROUPS-1:0][2:0] indices;
    logic [GROUPS-1:0] busy, later;
    lowest_t neighbour;  // in the group of `previous`, and after it
    logic [W-4:0] group;
    logic [W-1:0] picked;

    function automatic lowest_t lowest(logic [7:0] bits);
      lowest = '0;
      for (int i = 7; i >= 0; i--) if (bits[i]) lowest = {1'b1, 3'(i)};
    endfunction

    // An OR of terms, where a chain of choices would be deep.
    function automatic logic [W-1:0] first_of(logic [GROUPS-1:0] among);
      first_of = '0;
      for (int g = 0; g < GROUPS; g++) first_of |= {W{among[g] && (among & ~({GROUPS{1'b1}} << g)) == 0}} & {(W - 3)'(g), indices[g]};
    endfunction

    assign pick = found ? picked : previous;

    always_ff @(posedge clk) begin
      groups <= (8 * GROUPS)'(requests);

      for (int g = 0; g < GROUPS; g++) {busy[g], indices[g], later[g]} <= {lowest(groups[g]), groups[g] != 0 && 32'(previous[W-1:3]) < g};
      {group, neighbour} <= {previous[W-1:3], lowest(groups[previous[W-1:3]] & 8'hfe << previous[2:0])};

      found <= busy != 0;
      picked <= neighbour.any ? {group, neighbour.index} : later != 0 ? first_of(later) : first_of(busy);
    end
  end
endmodule
