// Makes each chunk of a frame a packet of one SEND, whose immediate is the frame's tag. It keeps the
// tags beside the issuer's queue of chunks. Combinational from `chunk`.
module sluice_plain
  import sluice_native_pkg::*;
  import sluice_stream_pkg::*;
#(
    parameter int CHUNKS = 512
) (
    input  logic          clk,
    input  logic          rst,
    input  logic          push,
    input  logic [31:0]   tag,
    input  logic          take,
    input  chunk_t        chunk,
    output logic          in_message,
    output work_request_t packet
);
  localparam logic [7:0] SEND_FIRST = 8'h00, SEND_MIDDLE = 8'h01, SEND_LAST_IMMEDIATE = 8'h03, SEND_ONLY_IMMEDIATE = 8'h05;

  logic ends, unused_valid;
  logic [3:0] earlier;
  logic [7:0] opcode;
  logic [31:0] immediate;
  logic [$clog2(CHUNKS):0] unused_level;

  sluice_fifo #(.data_t(logic [31:0]), .DEPTH(CHUNKS)) tags (
      .clk, .rst, .s_valid(push), .s_data(tag), .m_valid(unused_valid), .m_ready(take), .m_data(immediate), .level(unused_level)
  );

  assign ends = chunk.kind != PAYLOAD;
  assign in_message = earlier != 0;
  assign opcode = ends ? (in_message ? SEND_LAST_IMMEDIATE : SEND_ONLY_IMMEDIATE) : in_message ? SEND_MIDDLE : SEND_FIRST;
  assign packet = '{
      opcode: WR_SEND_IMMEDIATE, length: 32'(chunk.bytes), address: '0, rkey: '0, immediate: immediate, id: 16'(chunk.kind),
      signaled: ends, solicited: ends, more: !ends, piece: '{given: 1'b1, opcode: opcode, ends: ends, count: earlier, extra: '0}
  };

  always_ff @(posedge clk) begin
    if (take) earlier <= ends ? '0 : earlier + 4'(earlier != '1);
    if (rst) earlier <= '0;
  end
endmodule
