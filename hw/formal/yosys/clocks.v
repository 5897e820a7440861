// Turns each clock into an enable: a clock input that is high in a step has a rising edge there.
// So the solver chooses how the clocks interleave, and may stop any of them.
(* techmap_celltype = "$dff" *)
module edge_as_enable #(
    parameter WIDTH        = 1,
    parameter CLK_POLARITY = 1
) (
    input              CLK,
    input  [WIDTH-1:0] D,
    output [WIDTH-1:0] Q
);
  wire _TECHMAP_FAIL_ = !CLK_POLARITY;
  \$ff #(.WIDTH(WIDTH)) _TECHMAP_REPLACE_ (.D(CLK ? D : Q), .Q(Q));
endmodule
