// The running ICRC of a frame, with the fields that may change on the way taken as ones.
// Two cycles of latency, one beat a cycle.
//
// `crc` is the register as it was two bytes before the end of the beat, because a RoCE packet
// always ends two bytes short of a word boundary in its frame.
module sluice_icrc
  import sluice_roce_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic              clk,
    input  logic              valid,
    input  logic [3:0]        index,    // of the beat; stops at 15
    input  logic              has_tag,
    input  logic [DATA_W-1:0] data,     // zero past the end
    output logic [31:0]       crc
);
  localparam int MASKED_BEATS = 512 / DATA_W;

  // The ICRC starts at all ones and covers eight bytes of ones before the IP header. That is the
  // same as starting at zero, with zeros and then four bytes of ones for the Ethernet header.
  // Then come TOS, TTL, the IP checksum, the UDP checksum and the BTH's congestion bits.
  function automatic logic [511:0] ones(int ip);
    ones = '0;
    for (int i = 0; i < 64; i++)
      if (i - ip inside {[-4 : -1], 1, 8, 10, 11, 26, 27, 32}) ones[8*i+:8] = 8'hff;
  endfunction

  function automatic logic [DATA_W-1:0] data_row(logic [4:0] row);
    logic [31:0] column = crc_advance(32'd1, -16);
    for (int i = DATA_W - 1; i >= 0; i--) begin
      column = crc_advance(column, 1);
      data_row[i] = column[row];
    end
  endfunction

  localparam logic [511:0] ONES = ones(14), ONES_TAGGED = ones(18);
  localparam logic [511:0] KEPT = {512{1'b1}} << 8 * 14, KEPT_TAGGED = {512{1'b1}} << 8 * 18;

  logic [DATA_W-1:0] covered;
  logic covered_valid, first;

  always_ff @(posedge clk) begin
    covered_valid <= valid;
    if (valid) begin
      first <= index == 0;
      covered <= data;
      for (int i = 0; i < MASKED_BEATS; i++)
        if (index == 4'(i))
          covered <= has_tag ? data & KEPT_TAGGED[DATA_W*i+:DATA_W] | ONES_TAGGED[DATA_W*i+:DATA_W]
                             : data & KEPT[DATA_W*i+:DATA_W] | ONES[DATA_W*i+:DATA_W];
    end
  end

  for (genvar row = 0; row < 32; row++) begin : g_row
    localparam logic [DATA_W-1:0] FROM_DATA = data_row(5'(row));
    localparam logic [31:0] FROM_CRC = crc_advance_row(5'(row), DATA_W);
    always_ff @(posedge clk) if (covered_valid) crc[row] <= ^(covered & FROM_DATA) ^ (!first && ^(crc & FROM_CRC));
  end
endmodule
