// Picks the first request after `previous`, wrapping round, as sluice_round_robin does. Up to 16
// requests it is combinational. Beyond that it answers for the inputs of the cycle before.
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

    function automatic lowest_t lowest(logic [7:0] group);
      lowest = '0;
      for (int i = 7; i >= 0; i--) if (group[i]) lowest = {1'b1, 3'(i)};
    endfunction

    logic [GROUPS-1:0][7:0] groups;
    lowest_t [GROUPS-1:0] firsts;
    lowest_t neighbour;  // in the group of `previous`, and after it
    logic [GROUPS-1:0] busy;
    logic [W-4:0] group, next_group;

    assign groups = (8 * GROUPS)'(requests);
    always_comb for (int g = 0; g < GROUPS; g++) busy[g] = firsts[g].any;

    sluice_round_robin #(.N(GROUPS)) turn (.requests(busy), .previous(group), .pick(next_group));

    assign found = busy != 0;
    assign pick = !found ? previous : neighbour.any ? {group, neighbour.index} : {next_group, firsts[next_group].index};

    always_ff @(posedge clk) begin
      for (int g = 0; g < GROUPS; g++) firsts[g] <= lowest(groups[g]);
      neighbour <= lowest(groups[previous[W-1:3]] & 8'hfe << previous[2:0]);
      group <= previous[W-1:3];
    end
  end
endmodule
