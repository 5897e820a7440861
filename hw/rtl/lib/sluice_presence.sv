// Tells which keys are in a pipeline that keeps its order and holds up to DEPTH things.
// One in and one out a cycle. Both show in the next cycle.
module sluice_presence #(
    parameter  int KEYS  = 8,
    parameter  int DEPTH = 8,  // a power of two
    localparam int KW    = KEYS > 1 ? $clog2(KEYS) : 1
) (
    input  logic            clk,
    input  logic            rst,
    input  logic            enter,
    input  logic [KW-1:0]   key,
    input  logic            leave,
    output logic [KEYS-1:0] present,
    output logic            full,
    output logic            empty
);
  localparam int AW = $clog2(DEPTH);

  logic [DEPTH-1:0][KW-1:0] keys;
  logic [DEPTH-1:0] newest;  // of its key
  logic [AW-1:0] head, tail;
  logic [AW:0] level;

  assign {full, empty} = {level[AW], level == 0};

  always_ff @(posedge clk) begin
    present <= present & ~(KEYS'(leave && newest[head]) << keys[head]) | KEYS'(enter) << key;
    if (enter) begin
      for (int i = 0; i < DEPTH; i++) if (keys[i] == key) newest[i] <= 1'b0;
      {keys[tail], newest[tail], tail} <= {key, 1'b1, tail + 1'b1};
    end
    if (leave) head <= head + 1'b1;
    if (enter != leave) level <= level + {{AW{leave}}, 1'b1};
    if (rst) {present, head, tail, level} <= '0;
  end
endmodule
