// Turns each frame_t into beats: the headers, the payload fetched from one of two buffers and moved
// up behind them, then zeros for the pad, the trailer and the Ethernet minimum.
// Six cycles from a frame to its first beat. One beat a cycle with no gap between frames, and at
// least three cycles a frame. Only `hold` stops it, four cycles later.
module sluice_framer
  import sluice_net_pkg::*;
#(
    parameter int DATA_W          = 512,
    parameter int MIN_FRAME_BYTES = 60
) (
    input  logic              clk,
    input  logic              rst,
    input  mac_t              our_mac,
    input  ip_t               our_ip,
    input  logic              s_valid,
    output logic              s_ready,
    input  frame_t            s_frame,
    // Bit 0 speaks to the send buffer and bit 1 to the narrow path's. A beat comes two cycles after
    // its fetch, and fetches may run past the payload's end.
    output logic [1:0]        fetch_start,
    output logic [1:0]        fetch,
    output logic [1:0]        fetch_done,
    input  logic [DATA_W-1:0] wide_data,
    input  logic [DATA_W-1:0] narrow_data,
    input  logic              hold,
    output tx_beat_t          m_beat,
    output logic [DATA_W-1:0] m_data
);
  localparam int BYTES = DATA_W / 8;
  localparam int BYTE_W = $clog2(BYTES);
  localparam int HEADER_WORDS = 20;
  localparam int HEADER_BEATS = (4 * HEADER_WORDS + BYTES - 1) / BYTES;

  typedef logic signed [13:0] distance_t;  // bytes from the start of the current beat

  function automatic logic [BYTE_W:0] within_beat(distance_t distance);
    if (distance < 0) return '0;
    return distance >= distance_t'(BYTES) ? (BYTE_W + 1)'(BYTES) : distance[BYTE_W:0];
  endfunction

  function automatic logic [DATA_W-1:0] low_bytes(logic [BYTE_W:0] count);
    return ~({DATA_W{1'b1}} << {count, 3'b000});
  endfunction

  // The next frame waits here from just before its start until its header has been written out.
  frame_t frame;
  logic waiting, start, has_tag;
  logic [1:0] started;

  // The sequencer issues one beat a cycle.
  logic busy, issue, last, narrow, has_trailer, is_tagged, quiet;
  logic [3:0] index;
  distance_t header_end, payload_end;
  length_t last_byte;
  logic [6:0] ethernet_bytes, header_bytes;

  assign issue = busy && !hold;
  assign last = last_byte[12:BYTE_W] == 0;
  assign start = waiting && (!busy || (issue && last));
  // Taking a frame late lets a NAK or a more urgent packet still change what comes next.
  assign s_ready = !waiting && !started[0] && (!busy || last_byte[12:BYTE_W+1] == 0);
  assign ethernet_bytes = has_tag ? 7'd18 : 7'd14;
  assign header_bytes = ethernet_bytes + {1'b0, frame.header_words, 2'b00};
  assign fetch_start = 2'(start) << frame.narrow;
  assign fetch = 2'(issue && header_end < distance_t'(BYTES)) << narrow;
  assign fetch_done = 2'(issue && last) << narrow;

  always_ff @(posedge clk) begin
    started <= {started[0], start};
    if (s_ready && s_valid) {waiting, frame, has_tag} <= {1'b1, s_frame, s_frame.vlan != 0};
    if (issue) begin
      busy <= !last;
      index <= index + 4'(index != '1);
      if (header_end >= 0) header_end <= header_end - distance_t'(BYTES);
      payload_end <= payload_end - distance_t'(BYTES);
      last_byte <= last_byte - length_t'(BYTES);
    end
    if (start) begin
      {waiting, busy, index} <= {2'b01, 4'd0};
      {narrow, has_trailer, is_tagged, quiet} <= {frame.narrow, frame.kind == FRAME_ROCE, has_tag, frame.kind == FRAME_CONTROL};
      header_end <= distance_t'(header_bytes);
      payload_end <= distance_t'(header_bytes) + distance_t'(frame.payload_bytes);
      last_byte <= frame.packet_bytes < length_t'(has_tag ? MIN_FRAME_BYTES - 18 : MIN_FRAME_BYTES - 14)
          ? length_t'(MIN_FRAME_BYTES - 1) : frame.packet_bytes + length_t'(has_tag ? 17 : 13);
    end
    if (rst) {waiting, started, busy} <= '0;
  end

  logic [32*HEADER_WORDS-1:0] header;
  logic [HEADER_BEATS*DATA_W-1:0] header_lanes;

  sluice_header writer (.clk, .our_mac, .our_ip, .frame, .header);

  always_ff @(posedge clk) begin
    if (started[1]) begin
      header_lanes <= '0;
      for (int word = 0; word < HEADER_WORDS; word++)
        header_lanes[32*word+:32] <= swap_bytes(header[32*(HEADER_WORDS-1-word)+:32]);
    end
  end

  // What to do with each beat follows its fetch down the pipeline.
  typedef struct packed {
    tx_beat_t beat;
    logic narrow;
    logic [BYTE_W:0] header_bytes;
    logic [BYTE_W:0] filled_bytes;
    logic [BYTE_W-3:0] shift_words;  // the payload sits 4 * shift_words + 2 bytes up
  } plan_t;

  plan_t issued, fetched, rotated;
  distance_t trailer_start;  // less 2, and up to 3 more
  logic [DATA_W-1:0] header_beat, current, previous;

  assign trailer_start = payload_end + 1;

  function automatic logic [DATA_W-1:0] rotate(logic [DATA_W-1:0] data, logic [BYTE_W-3:0] words);
    logic [DATA_W-1:0] result = {data[DATA_W-17:0], data[DATA_W-1-:16]};
    for (int b = 0; b < BYTE_W - 2; b++)
      if (words[b]) result = result << (32 << b) | result >> (DATA_W - (32 << b));
    return result;
  endfunction

  always_ff @(posedge clk) begin
    issued <= '{
        beat: '{
            valid: issue, last: last, bytes: 7'(last_byte[BYTE_W-1:0]) + 1'b1, index: index, has_tag: is_tagged, quiet: quiet,
            trailer: has_trailer && trailer_start[13:BYTE_W] == 0, trailer_word: 4'(trailer_start[BYTE_W-1:2])
        },
        narrow: narrow, header_bytes: within_beat(header_end), filled_bytes: within_beat(payload_end),
        shift_words: header_end[BYTE_W-1:2]
    };
    {rotated, fetched} <= {fetched, issued};
    if (fetched.beat.valid) begin
      current <= rotate(fetched.narrow ? narrow_data : wide_data, fetched.shift_words);
      previous <= current;
      for (int i = 0; i < HEADER_BEATS; i++)
        if (i == 0 || fetched.beat.index == 4'(i)) header_beat <= header_lanes[DATA_W*i+:DATA_W];
    end
    m_beat <= rotated.beat;
    if (rotated.beat.valid) begin
      logic [DATA_W-1:0] in_header, carried, payload;
      in_header = low_bytes(rotated.header_bytes);
      carried = low_bytes({1'b0, rotated.shift_words, 2'd2});
      payload = (previous & carried | current & ~carried) & low_bytes(rotated.filled_bytes);
      m_data <= header_beat & in_header | payload & ~in_header;
    end
  end

  logic unused;
  assign unused = ^{rotated.narrow, trailer_start[1:0]};
endmodule
