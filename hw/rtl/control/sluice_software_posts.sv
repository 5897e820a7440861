// Queues software's posts, each a header and the words that it announces. A post comes out only once
// it is whole, so its words follow each other. One that does not fit is dropped whole.
// Three cycles of latency, one word a cycle.
module sluice_software_posts (
    input  logic        clk,
    input  logic        rst,
    input  logic        s_begins,
    input  logic [31:0] s_header,
    input  logic [5:0]  s_words,   // that follow the header
    input  logic        s_adds,    // never with s_begins, nor in the cycle after either
    input  logic [31:0] s_word,
    output logic        lost,      // a pulse
    output logic        m_valid,
    input  logic        m_ready,
    output logic [31:0] m_word,
    output logic [9:0]  queued,    // counts of words
    output logic [9:0]  taken
);
  localparam int DEPTH = 512;

  logic [9:0] writing, reading, used;
  logic [5:0] awaited;
  logic open, fits, write, read;

  assign fits = used + 10'(s_words) < 10'(DEPTH);
  assign write = s_begins ? !used[9] : s_adds && open;
  assign read = reading != queued && (!m_valid || m_ready);

  sluice_ram #(.data_t(logic [31:0]), .DEPTH(DEPTH)) ram (
      .clk, .write, .write_address(s_begins ? queued[8:0] : writing[8:0]), .write_data(s_begins ? s_header : s_word),
      .read, .read_address(reading[8:0]), .read_data(m_word)
  );

  always_ff @(posedge clk) begin
    used <= queued - taken;
    lost <= s_begins && !fits;
    if (open && awaited == 0) {open, queued} <= {1'b0, writing};
    if (s_begins) {open, writing, awaited} <= {fits, queued + 1'b1, s_words};
    if (s_adds) {writing, awaited} <= {writing + 1'b1, awaited - 1'b1};

    if (read) reading <= reading + 1'b1;
    if (!m_valid || m_ready) m_valid <= read;
    if (m_valid && m_ready) taken <= taken + 1'b1;
    if (rst) {open, queued, reading, taken, m_valid} <= '0;
  end
endmodule
