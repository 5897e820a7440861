// Writes a CM message into the narrow transmit buffer. `message` stays steady until `done`.
// One word a cycle: 68 cycles once the buffer is free.
module sluice_cm_writer
  import sluice_net_pkg::*;
  import sluice_roce_pkg::*;
  import sluice_cm_pkg::*;
(
    input  logic        clk,
    input  mac_t        our_mac,
    input  logic        valid,
    input  outgoing_t   message,
    output logic        done,
    output logic [5:0]  private_index,
    input  logic [31:0] private_word,  // a cycle later
    output narrow_tx_t  tx,
    input  logic        granted
);
  localparam int REP_PRIVATE = WORD_BODY + 9, REJ_PRIVATE = WORD_BODY + 21;
  localparam logic [4:0] ACK_DELAY = 5'd14;  // 67 ms, which covers a long run of pauses
  localparam logic [2:0] RNR_WITHOUT_LIMIT = 3'd7;

  logic [6:0] index, held_index, offset;
  logic [31:0] word, body;
  logic [63:0] guid;
  logic write, is_private;

  assign guid = {our_mac[47:24] ^ 24'h02_0000, 16'hfffe, our_mac[23:0]};
  assign offset = index - 7'(message.kind == REP ? REP_PRIVATE : REJ_PRIVATE);
  assign private_index = offset[5:0];
  assign done = write && held_index == 7'(WORDS - 1);
  assign tx = '{
      request: valid, write: write, index: 9'(held_index), data: is_private ? swap_bytes(private_word) : word, send: done,
      reply: '{kind: FRAME_ROCE, mac: message.envelope.mac, ip: message.envelope.ip, bytes: 11'(MAD_PAYLOAD_BYTES), default: '0}
  };

  // What follows the two communication IDs. Every REJ and MRA is about a REQ, which is code 0.
  always_comb begin
    body = '0;
    case (int'(index) - WORD_BODY)
      2: begin
        if (message.kind == REJ) body = 32'(message.reason);
        if (message.kind == MRA) body = {8'd0, ANSWER_TIMEOUT, 19'd0};
        if (message.kind == DREQ) body = {message.peer_qpn, 8'd0};
      end
      3: body = {message.envelope.own_id[23:0], 8'd0};
      5: body = {message.psn, 8'd0};
      6: body = {16'd0, ACK_DELAY, 3'd0, RNR_WITHOUT_LIMIT, 5'd0};
      7: body = guid[63:32];
      8: body = guid[31:0];
      default: ;
    endcase
    if (index > 7'(WORD_BODY + 2) && message.kind != REP) body = '0;
  end

  always_ff @(posedge clk) begin
    index <= granted ? index + 1'b1 : '0;
    {write, held_index} <= {granted && !done, index};
    is_private <= message.with_private_data && !offset[6];
    case (int'(index))
      0: word <= CM_QKEY;
      1: word <= 32'd1;  // from QP 1
      WORD_MAD: word <= CM_MAD;
      WORD_TRANSACTION: word <= message.envelope.transaction[63:32];
      WORD_TRANSACTION + 1: word <= message.envelope.transaction[31:0];
      WORD_ATTRIBUTE: word <= {CM_ATTRIBUTES, message.kind, 16'd0};
      WORD_BODY: word <= message.envelope.own_id;
      WORD_BODY + 1: word <= message.envelope.peer_id;
      default: word <= body;
    endcase
  end
endmodule
