// Stores the verbs layer's frames whole, and queues their headers once they have passed their checks.
// One beat in and one out a cycle. A header comes three cycles after its frame's last beat, and a beat two after its read.
module sluice_inbox
  import sluice_net_pkg::*;
  import sluice_roce_pkg::*;
  import sluice_jobs_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic              clk,
    input  logic              rst,
    input  logic              s_valid,
    input  logic              s_last,
    input  logic [DATA_W-1:0] s_data,
    input  logic              s_keep,    // with s_last
    output logic              overflow,  // a frame was to be kept, and did not fit
    output logic              filling,   // the rest is for what is on its way when a pause is asked for
    output logic              m_valid,
    input  logic              m_ready,
    output packet_t           m_packet,
    input  logic              read,
    input  position_t         read_position,
    output logic [DATA_W-1:0] read_data,
    input  logic              free,      // all before free_position
    input  position_t         free_position
);
  localparam int BYTES = DATA_W / 8;
  localparam int LANE_W = $clog2(BYTES);
  localparam int AW = (DATA_W < 256 ? 15 : 16) - LANE_W;
  localparam int DEPTH = 2 ** AW;
  localparam int PACKETS = 512;
  localparam int HEAD_WORDS = 22;

  typedef struct packed {
    logic [15:0] ethertype;
    logic [13:0] before_ecn;
    logic [1:0] ecn;
    logic [15:0] length;
    logic [63:0] before_source;
    ip_t source;
    logic [95:0] before_bth;
    bth_t bth;
    logic [223:0] extension;
  } headers_t;

  logic [AW-1:0] write_address, frame_start, previous_start, oldest, level;
  logic [3:0] index;
  logic [32*HEAD_WORDS-1:0] head;  // first byte highest
  logic [$clog2(PACKETS):0] packets;
  logic full, crowded, spilled, fits, commit, committed, has_tag;
  headers_t headers;
  packet_t packet;

  assign fits = !full && !spilled && !crowded;
  assign commit = s_valid && s_last && s_keep && fits;
  assign overflow = s_valid && s_last && s_keep && !fits;
  assign has_tag = head[607:592] == ETHERTYPE_VLAN;
  assign headers = has_tag ? head[575-:$bits(headers_t)] : head[607-:$bits(headers_t)];
  assign packet = '{
      mac: head[655:608], ip: headers.source, marked: headers.ecn == ECN_MARKED, opcode: headers.bth.opcode,
      solicited: headers.bth.solicited, pad: headers.bth.pad, qpn: headers.bth.qpn, ack_request: headers.bth.ack_request,
      psn: headers.bth.psn, extension: headers.extension, words: headers.length[12:2],
      ip_header: position_t'({previous_start, LANE_W'(0)}) + (has_tag ? 16'd18 : 16'd14), next: position_t'({frame_start, LANE_W'(0)})
  };

  sluice_ram #(.data_t(logic [DATA_W-1:0]), .DEPTH(DEPTH), .LATENCY(2)) ram (
      .clk, .write(s_valid && !full), .write_address, .write_data(s_data), .read, .read_address(read_position[LANE_W+:AW]), .read_data
  );
  sluice_fifo #(.data_t(packet_t), .DEPTH(PACKETS)) queue (
      .clk, .rst, .s_valid(committed), .s_data(packet), .m_valid, .m_ready, .m_data(m_packet), .level(packets)
  );

  always_ff @(posedge clk) begin
    committed <= commit;
    level <= frame_start - oldest;
    full <= AW'(write_address - oldest) >= AW'(DEPTH - 4);
    crowded <= int'(packets) >= PACKETS - 4;
    filling <= filling ? int'(level) >= DEPTH / 4 || int'(packets) >= PACKETS / 8 : int'(level) >= DEPTH * 3 / 8 || int'(packets) >= PACKETS / 4;
    if (free) oldest <= free_position[LANE_W+:AW];
    if (s_valid) begin
      index <= s_last ? '0 : index + 4'(index != '1);
      for (int word = 0; word < HEAD_WORDS; word++)
        if (index == 4'(4 * word / BYTES)) head[32*(HEAD_WORDS-1-word)+:32] <= swap_bytes(s_data[32*word%DATA_W+:32]);
      spilled <= !s_last && (spilled || full);
      if (s_last && !commit) write_address <= frame_start;
      else if (!full) write_address <= write_address + 1'b1;
      if (commit) {previous_start, frame_start} <= {frame_start, write_address + 1'b1};
    end
    if (rst) {write_address, frame_start, oldest, index, spilled, filling, committed} <= '0;
  end

  logic unused;
  assign unused = ^{head, headers, read_position, free_position};
endmodule
