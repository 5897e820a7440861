// Writes the ICRC into the trailer of each RoCE frame. The CRC runs over whole beats, and the zero
// words past the packet's end are then taken back out, one bit of their count a cycle.
// 3 + log2(DATA_W / 32) cycles of latency, one beat a cycle.
module sluice_icrc_insert
  import sluice_net_pkg::*;
  import sluice_roce_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic              clk,
    input  tx_beat_t          s_beat,
    input  logic [DATA_W-1:0] s_data,
    output tap_t              m_beat,
    output logic [DATA_W-1:0] m_data
);
  localparam int WORDS = DATA_W / 32;
  localparam int STEPS = WORDS > 1 ? $clog2(WORDS) : 1;  // so that too small a DATA_W gets its own message

  logic [31:0] crc, icrc;
  tx_beat_t summed, beat;
  logic [DATA_W-1:0] data;
  logic straddles;  // the previous beat had room for only half of the ICRC
  logic [15:0] upper_half;

  sluice_icrc #(.DATA_W(DATA_W)) running (.clk, .valid(s_beat.valid), .index(s_beat.index), .has_tag(s_beat.has_tag), .data(s_data), .crc);
  sluice_delay #(.data_t(tx_beat_t), .CYCLES(2)) beat_delay (.clk, .d(s_beat), .q(summed));
  sluice_delay #(.data_t(logic [DATA_W-1:0]), .CYCLES(2 + STEPS)) data_delay (.clk, .d(s_data), .q(data));

  for (genvar step = 0; step < STEPS; step++) begin : g_step
    tx_beat_t beat_in, beat_out;
    logic [31:0] crc_in, crc_out;

    if (step == 0) begin : g_first
      assign {beat_in, crc_in} = {summed, crc};
    end else begin : g_next
      assign {beat_in, crc_in} = {g_step[step-1].beat_out, g_step[step-1].crc_out};
    end

    always_ff @(posedge clk) beat_out <= beat_in;
    for (genvar row = 0; row < 32; row++) begin : g_row
      localparam logic [31:0] UNDO = crc_advance_row(5'(row), -(32 << step));
      always_ff @(posedge clk)
        if (beat_in.trailer) crc_out[row] <= beat_in.trailer_word[step] ? crc_in[row] : ^(crc_in & UNDO);
    end
  end

  assign beat = g_step[STEPS-1].beat_out;
  assign icrc = ~g_step[STEPS-1].crc_out;

  always_ff @(posedge clk) begin
    m_beat <= '{valid: beat.valid, last: beat.last, bytes: beat.bytes, quiet: beat.quiet};
    if (beat.valid) begin
      m_data <= data;
      straddles <= beat.trailer && beat.trailer_word == 4'(WORDS - 1);
      upper_half <= icrc[31:16];
      if (straddles && beat.index != 0) m_data[15:0] <= upper_half;
      if (beat.trailer) begin
        for (int word = 0; word < WORDS; word++) begin
          if (beat.trailer_word == 4'(word)) m_data[32*word+16+:16] <= icrc[15:0];
          if (word > 0 && beat.trailer_word == 4'(word - 1)) m_data[32*word+:16] <= icrc[31:16];
        end
      end
    end
  end

  logic unused;
  assign unused = beat.has_tag;
endmodule
