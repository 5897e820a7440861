// A FIFO between unrelated clocks. The writer writes only while s_level is below DEPTH.
// One write-clock and three to four read-clock cycles of latency, one word a cycle.
//
// The reader owns the reset, and holds it until the writer has seen it. So s_clk may be stopped
// at any time, even from power-up. m_rst lasts 8 cycles or more.
module sluice_async_fifo #(
    parameter type data_t = logic [7:0],
    parameter int  DEPTH  = 32
) (
    input  logic                   s_clk,
    output logic                   s_rst,    // m_rst, as the writer sees it
    input  logic                   s_valid,
    input  data_t                  s_data,
    output logic [$clog2(DEPTH):0] s_level,  // never too low
    input  logic                   m_clk,
    input  logic                   m_rst,
    output logic                   m_valid,
    input  logic                   m_ready,
    output data_t                  m_data
);
  localparam int AW = $clog2(DEPTH);
  typedef logic [AW:0] pointer_t;

  function automatic pointer_t to_gray(pointer_t binary);
    return binary ^ (binary >> 1);
  endfunction

  function automatic pointer_t from_gray(pointer_t gray);
    pointer_t binary = gray;
    for (int shift = 1; shift <= AW; shift *= 2) binary ^= binary >> shift;
    return binary;
  endfunction

  (* ram_style = "distributed" *) logic [$bits(data_t)-1:0] words[DEPTH];
  pointer_t written, written_gray, written_seen, taken, taken_gray, taken_seen, taken_binary;
  logic reset_request, request_seen, request_was_seen, reset_seen, reader_rst, read;
  logic [1:0] reset_history;

  sluice_sync request_sync (.clk(s_clk), .d(reset_request), .q(request_seen));
  sluice_sync reply_sync (.clk(m_clk), .d(request_seen), .q(reset_seen));
  sluice_sync #(.WIDTH(AW + 1)) written_sync (.clk(m_clk), .d(written_gray), .q(written_seen));
  sluice_sync #(.WIDTH(AW + 1)) taken_sync (.clk(s_clk), .d(taken_gray), .q(taken_seen));

  // While s_clk is slow, the reply to one reset can pass for the reply to the next. The extra cycle
  // joins the two, and lets the reader's cleared pointer cross.
  assign s_rst = request_seen || request_was_seen;

  always_ff @(posedge s_clk) begin
    request_was_seen <= request_seen;
    if (s_valid) begin
      words[written[AW-1:0]] <= s_data;
      written <= written + 1'b1;
      written_gray <= to_gray(written + 1'b1);
    end
    taken_binary <= from_gray(taken_seen);
    s_level <= written - taken_binary + pointer_t'(s_valid);
    if (s_rst) {written, written_gray, taken_binary, s_level} <= '0;
  end

  assign read = taken_gray != written_seen && (!m_valid || m_ready);

  always_ff @(posedge m_clk) begin
    reset_request <= m_rst || (reset_request && !reset_seen);
    // The reader stays in reset until the writer's cleared pointer has surely crossed.
    reset_history <= {reset_history[0], reset_request || reset_seen};
    reader_rst <= m_rst || reset_request || (reader_rst && |reset_history);
    if (m_ready) m_valid <= 1'b0;
    if (read) begin
      m_data <= words[taken[AW-1:0]];
      m_valid <= 1'b1;
      taken <= taken + 1'b1;
      taken_gray <= to_gray(taken + 1'b1);
    end
    if (reader_rst) {m_valid, taken, taken_gray} <= '0;
  end
endmodule
