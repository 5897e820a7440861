// Counts the bytes of an AXI-Stream tkeep that fills from bit 0. Combinational.
module sluice_keep_count #(
    parameter int BYTES = 8  // a power of two
) (
    input  logic [BYTES-1:0]       keep,
    output logic [$clog2(BYTES):0] count
);
  // The positions i whose count i + 1 has the given bit set.
  function automatic logic [BYTES-1:0] positions_with(int count_bit);
    for (int i = 0; i < BYTES; i++) positions_with[i] = ((i + 1) >> count_bit) % 2 == 1;
  endfunction

  logic [BYTES-1:0] top;
  assign top = keep & ~(keep >> 1);

  for (genvar b = 0; b <= $clog2(BYTES); b++) begin : g_bit
    localparam logic [BYTES-1:0] POSITIONS = positions_with(b);
    assign count[b] = |(top & POSITIONS);
  end
endmodule
