// How a sluice_fifo holds its words, for proofs that reason about what is in one.
`define FIFO_STATE(fifo) .running, .write_address(fifo.write_address), .read_address(fifo.read_address), \
    .stored(fifo.stored), .m_valid(fifo.m_valid), .level(fifo.level)

module fifo_lemmas #(
    parameter  int DEPTH = 4,
    localparam int AW    = $clog2(DEPTH)
) (
    input  logic             running,
    input  logic [AW-1:0]    write_address,
    input  logic [AW-1:0]    read_address,
    input  logic             stored,
    input  logic             m_valid,
    input  logic [AW:0]      level,
    output logic [AW-1:0]    head,  // the oldest word's address
    output logic [DEPTH-1:0] holds
);
  assign head = read_address - AW'(m_valid);
  always_comb for (int i = 0; i < DEPTH; i++) holds[i] = AW'(AW'(i) - head) < level;

  always_comb if (running) begin
    never_overflows: assert (level <= DEPTH);
    level_is_exact: assert (write_address == AW'(head + level) && stored == (level > m_valid) && (m_valid ? level != 0 : level <= 1));
  end
endmodule
