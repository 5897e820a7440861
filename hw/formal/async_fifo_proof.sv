// sluice_async_fifo gives back each word once and in order, whatever its clocks do and however its
// synchronisers resolve. A reset, at any time, empties it.
module async_fifo_proof #(
    parameter int DEPTH        = 4,
    parameter int WIDTH        = 1,
    parameter int RESET_CYCLES = 8
) (
    input logic             s_clk,
    input logic             m_clk,
    input logic             want_reset,
    input logic             s_valid,
    input logic [WIDTH-1:0] s_data,
    input logic             m_ready,
    input logic             follow  // the solver picks any one word to follow through
);
  localparam int W = $clog2(DEPTH) + 1;
  typedef logic [W-1:0] count_t;

  logic step, s_rst, m_rst, m_valid, written, taken, following, s_ticked, m_ticked;
  logic early;   // in the first three cycles of a reset, when nothing is promised
  logic stale;   // the writer has yet to obey that reset
  logic steady;  // it has
  logic was_reset = 1'b1;
  logic [$clog2(RESET_CYCLES+1)-1:0] reset_left = RESET_CYCLES;
  logic [WIDTH-1:0] m_data, followed;
  count_t s_level, words, ahead;
  logic [2:0] reader_waited, writer_waited;
  logic [4:0] reset_rounds;

  sluice_async_fifo #(.data_t(logic [WIDTH-1:0]), .DEPTH(DEPTH)) dut (.*);

  in_flight request (.step, .value(dut.reset_request), .sampled(dut.request_sync.d));
  in_flight reply (.step, .value(dut.request_sync.q), .sampled(dut.reply_sync.d));
  in_flight #(.WIDTH(W)) written_pointer (.step, .value(dut.written_gray), .sampled(dut.written_sync.d));
  in_flight #(.WIDTH(W)) taken_pointer (.step, .value(dut.taken_gray), .sampled(dut.taken_sync.d));

  assign step = 1'b1;
  assign m_rst = want_reset || reset_left != 0;
  assign early = reset_left > RESET_CYCLES - 3;
  assign steady = !early && !stale;
  assign written = s_clk && s_valid;
  assign taken = m_clk && m_valid && m_ready;

  always_ff @(posedge m_clk) begin
    was_reset <= m_rst;
    if (reset_left != 0) reset_left <= reset_left - 1'b1;
    else if (m_rst && !was_reset) reset_left <= RESET_CYCLES - 1;
  end

  always_ff @(posedge step) begin
    stale <= early || (stale && !(s_clk && reply.value));
    words <= words + count_t'(written) - count_t'(taken);
    if (taken) {following, ahead} <= {following && ahead != 0, ahead - 1'b1};
    if (written && follow && !following) {following, followed, ahead} <= {1'b1, s_data, words - count_t'(taken)};
    if (s_clk && s_rst) {words, following} <= '0;

    reader_waited <= steady && !dut.reader_rst && words != 0 && !m_valid ? reader_waited + 3'(m_clk) : '0;
    writer_waited <= steady && words == 0 && !written ? writer_waited + 3'(s_clk && writer_waited != 5) : '0;
    // A round lasts until both clocks have had an edge.
    {s_ticked, m_ticked} <= {s_ticked || s_clk, m_ticked || m_clk};
    if ((s_ticked || s_clk) && (m_ticked || m_clk)) {reset_rounds, s_ticked, m_ticked} <= {reset_rounds + 1'b1, 2'b00};
    if (was_reset || (steady && !s_rst && !dut.reader_rst)) {reset_rounds, s_ticked, m_ticked} <= '0;
  end

  function automatic logic one_bit_apart(count_t a, count_t b);
    return ((a ^ b) & ((a ^ b) - 1'b1)) == 0;
  endfunction

  // Which stages on the way to the reader, and whether the writer's last, hold a pointer from after the reset.
  logic [2:0] written_is_fresh;
  logic taken_is_fresh;

  always_ff @(posedge step) begin
    written_is_fresh <= steady ? {m_clk ? written_is_fresh[1:0] : written_is_fresh[2:1], 1'b1} : '0;
    taken_is_fresh <= steady && (taken_is_fresh || s_clk);
  end

  always_comb begin
    time_passes: assume (s_clk || m_clk);
    writer_keeps_the_level: assume (!s_valid || s_level < DEPTH);
    if (!early) begin
      if (!was_reset) reset_ends: assert (reset_rounds <= 16);
      if (m_valid) offers_only_what_was_written: assert (!stale && words != 0);
      if (!dut.reader_rst) reader_waits_for_the_cleared_pointer: assert (!stale && written_is_fresh == '1);
      taken_pointer_is_gray: assert (one_bit_apart(taken_pointer.value, taken_pointer.old));
    end
    if (steady) begin
      if (!s_rst) writer_waits_for_the_cleared_pointer: assert (taken_is_fresh);
      if (written_is_fresh[0]) written_pointer_is_gray: assert (one_bit_apart(written_pointer.value, written_pointer.old));
      if (following && ahead == 0 && m_valid) word_comes_out_in_its_turn: assert (m_data == followed);
      if (s_rst) only_a_reset_discards: assert (words == 0);
      if (!m_valid) word_is_offered_in_time: assert (reader_waited < 4);
      level_is_never_too_low: assert (s_level >= words - count_t'(m_valid) && s_level <= DEPTH);
      if (writer_waited == 5) level_returns_to_zero: assert (s_level == 0);

      fills_up: cover (words == DEPTH + 1);
      word_crosses_the_wrap: cover (following && ahead == 0 && taken && dut.taken == 0);
    end
  end

  // Lemmas. Each copy of a pointer lags the one before it, and the last is dut.taken_binary.
  function automatic count_t lead(count_t gray);
    count_t binary;
    for (int i = 0; i < W; i++) binary[i] = ^(gray >> i);
    return binary - dut.taken_binary;
  endfunction

  count_t [3:0] writes, takes;  // from the pointer itself to its synchroniser's output

  assign writes = {lead(dut.written_seen), lead(dut.written_sync.metastable), lead(written_pointer.old), lead(dut.written_gray)};
  assign takes = {lead(dut.taken_seen), lead(dut.taken_sync.metastable), lead(taken_pointer.old), lead(dut.taken_gray)};

  always_comb begin
    if (!early && dut.reader_rst) reader_is_clear: assert ({dut.taken, dut.taken_gray, taken_pointer.old, m_valid} == 0);
    if (steady) begin
      if (s_rst) writer_is_clear: assert ({dut.written, dut.taken, dut.taken_binary, s_level} == 0);
      codes_match: assert (writes[0] == dut.written - dut.taken_binary && takes[0] == dut.taken - dut.taken_binary);
      words_are_counted: assert (words == dut.written - dut.taken + count_t'(m_valid));
      level_covers_the_lag: assert (takes[0] <= writes[0] && writes[0] <= s_level);
      if (following) followed_word_is_kept: assert (ahead < words && followed ==
          (m_valid && ahead == 0 ? m_data : dut.words[(W - 1)'(dut.taken + ahead - count_t'(m_valid))]));
      if (writer_waited != 0) writer_waits_when_empty: assert (words == 0 && writer_waited <= 5 && (writer_waited < 4 || writes[0] == 0));
    end
  end

  for (genvar i = 1; i < 4; i++) begin : g_stage
    always_comb if (steady) begin
      if (written_is_fresh[i-1]) reader_lags: assert (takes[0] <= writes[i] && writes[i] <= writes[i-1]);
      if (i < 3 || taken_is_fresh) writer_lags: assert (takes[i] <= takes[i-1]);
      if (reader_waited >= i && !m_valid) word_is_on_its_way: assert (writes[i] > takes[0] && !dut.reader_rst);
      if (writer_waited >= i) room_is_on_its_way: assert (takes[i] == takes[0]);
    end
  end
endmodule
