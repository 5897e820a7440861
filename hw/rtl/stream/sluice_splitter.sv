// Cuts the words of a sensor that is wider than the core into words of the core's width.
// One cycle of latency, one word out a cycle.
module sluice_splitter
  import sluice_stream_pkg::*;
#(
    parameter int WORD_W = 128,
    parameter int DATA_W = 64
) (
    input  logic              clk,
    input  logic              rst,
    input  logic              s_valid,
    output logic              s_ready,
    input  word_t             s_word,
    input  logic [WORD_W-1:0] s_data,
    output logic              m_valid,
    input  logic              m_ready,
    output word_t             m_word,
    output logic [DATA_W-1:0] m_data
);
  localparam logic [7:0] BYTES = 8'(DATA_W / 8);

  word_t word;  // `bytes` counts what is left
  logic [WORD_W-1:0] data;
  logic ending;

  assign s_ready = !m_valid || (m_ready && ending);
  assign m_data = data[DATA_W-1:0];

  always_comb begin
    m_word = word;
    if (!ending) {m_word.last, m_word.bytes} = {1'b0, BYTES};
  end

  always_ff @(posedge clk) begin
    if (s_ready) begin
      {m_valid, word, data} <= {s_valid, s_word, s_data};
      ending <= s_word.gap || s_word.bytes <= BYTES;
    end else if (m_ready) begin
      {word.bytes, data} <= {word.bytes - BYTES, data >> DATA_W};
      ending <= word.bytes <= 2 * BYTES;
    end
    if (rst) m_valid <= 1'b0;
  end
endmodule
