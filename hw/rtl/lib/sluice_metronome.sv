// Pulses HZ times a second. The period is exact on average, and off by less than a cycle each time.
module sluice_metronome #(
    parameter int CLK_HZ = 322_265_625,
    parameter int HZ     = 1_000_000
) (
    input  logic clk,
    input  logic rst,
    output logic beat
);
  localparam logic [19:0] STEP = 20'(((longint'(HZ) << 20) + longint'(CLK_HZ) / 2) / longint'(CLK_HZ));

  logic [19:0] phase;

  always_ff @(posedge clk) {beat, phase} <= rst ? '0 : 21'(phase) + 21'(STEP);
endmodule
