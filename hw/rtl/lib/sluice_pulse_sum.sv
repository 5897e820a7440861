// Joins two sets of pulses without losing any: of two that coincide, one comes out later.
// Each source must rest for a cycle after a pulse. Combinational otherwise.
module sluice_pulse_sum #(
    parameter int WIDTH = 1
) (
    input  logic             clk,
    input  logic             rst,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] sum
);
  logic [WIDTH-1:0] carried;

  assign sum = a | b | carried;

  always_ff @(posedge clk) carried <= rst ? '0 : a & b | carried & (a | b);
endmodule
