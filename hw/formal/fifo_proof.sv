// sluice_fifo gives back each word once and in order, on time, and its level is exact.
module fifo_proof #(
    parameter int DEPTH = 4,
    parameter int WIDTH = 2
) (
    input logic             s_valid,
    input logic [WIDTH-1:0] s_data,
    input logic             m_ready,
    input logic             follow  // the solver picks any one word to follow through
);
  typedef logic [$clog2(DEPTH):0] count_t;

  logic clk, rst, running, m_valid, taken, following, just_written;
  logic [WIDTH-1:0] m_data, followed;
  count_t level, words, ahead;

  power_up power (.*);
  sluice_fifo #(.data_t(logic [WIDTH-1:0]), .DEPTH(DEPTH)) dut (.*);

  assign taken = m_valid && m_ready;

  always_ff @(posedge clk) begin
    words <= words + count_t'(s_valid) - count_t'(taken);
    just_written <= s_valid;
    if (taken) {following, ahead} <= {following && ahead != 0, ahead - 1'b1};
    if (s_valid && follow && !following) {following, followed, ahead} <= {1'b1, s_data, words - count_t'(taken)};
    if (rst) {words, following, just_written} <= '0;
  end

  always_comb if (running) begin
    writer_keeps_the_level: assume (!s_valid || level < DEPTH || taken);

    level_is_exact: assert (level == words);
    head_is_offered_on_time: assert (m_valid == (words > count_t'(just_written)));
    if (following && ahead == 0 && m_valid) word_comes_out_in_its_turn: assert (m_data == followed);

    written_while_full: cover (level == DEPTH && s_valid);
    word_crosses_the_wrap: cover (following && ahead == 0 && taken && level == DEPTH && dut.read_address == 0);
  end
endmodule
