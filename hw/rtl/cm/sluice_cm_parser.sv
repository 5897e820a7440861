// Picks a CM message's fields off the narrow bus, and holds them until the engine is done.
// One word a cycle; the message is valid in the cycle after its last.
module sluice_cm_parser
  import sluice_net_pkg::*;
  import sluice_roce_pkg::*;
  import sluice_cm_pkg::*;
#(
    parameter int QPS       = 5,
    parameter int BASE_PORT = 18600
) (
    input  logic        clk,
    input  logic        rst,
    output logic        s_ready,
    input  logic        s_valid,
    input  narrow_t     s_word,
    input  logic        s_allowed,
    output logic        m_valid,
    input  logic        m_done,
    output received_t   m_message,
    input  logic [3:0]  private_index,  // a REQ's private data, after its IP header
    output logic [31:0] private_word,
    output logic        dropped         // not a CM message
);
  localparam int PAYLOAD = int'(WORD_BTH) + BTH_BYTES / 4;
  localparam int BODY = PAYLOAD + WORD_BODY;
  localparam int PRIVATE = BODY + 44;  // 14 words and the ICRC follow, so the last 16 written hold them
  localparam logic [15:0] TCP_PORT_SPACE = 16'h0106;

  logic [31:0] data;
  logic well_formed, ours, is_rc, mtu_known, is_ipv4, allowed;
  logic [15:0] port;
  received_t m;

  assign data = s_word.data;
  assign s_ready = !m_valid;
  assign m_message = m;

  sluice_lookup #(.data_t(logic [31:0]), .DEPTH(16)) private_data (
      .clk, .write(s_valid), .write_index(s_word.index[3:0] - 4'(PRIVATE)), .write_data(swap_bytes(data)),
      .read_index(private_index), .read_data(private_word)
  );

  always_ff @(posedge clk) begin
    dropped <= 1'b0;
    if (s_valid) begin
      case (int'(s_word.index))
        0: m.envelope.mac[47:16] <= data;
        1: m.envelope.mac[15:0] <= data[31:16];
        int'(WORD_IP_LENGTH): well_formed <= data[15:0] == 16'(EMPTY_PACKET_BYTES + MAD_PAYLOAD_BYTES);
        int'(WORD_IP_SOURCE): m.envelope.ip <= data;
        PAYLOAD: if (data != CM_QKEY) well_formed <= 1'b0;
        PAYLOAD + WORD_MAD: if (data != CM_MAD) well_formed <= 1'b0;
        PAYLOAD + WORD_TRANSACTION: m.envelope.transaction[63:32] <= data;
        PAYLOAD + WORD_TRANSACTION + 1: m.envelope.transaction[31:0] <= data;
        PAYLOAD + WORD_ATTRIBUTE: begin
          m.kind <= message_e'(data[18:16]);
          if (data[31:19] != CM_ATTRIBUTES || data[18:16] > DREP) well_formed <= 1'b0;
        end
        BODY: {m.envelope.peer_id, allowed} <= {data, s_allowed};
        BODY + 1: m.envelope.own_id <= m.kind == REQ ? '0 : data;
        BODY + 2: {m.third_word, ours} <= {data[31:8], data == 0};
        BODY + 3: {ours, port} <= {ours && data[31:16] == TCP_PORT_SPACE, data[15:0] - 16'(BASE_PORT)};
        BODY + 8: m.peer_qpn <= data[31:8];
        BODY + 10: is_rc <= data[2:1] == 0;
        BODY + 11: {m.psn, m.cm_timeout, m.retries} <= data;
        BODY + 12: begin
          mtu_known <= data[15:12] inside {[1 : 5]};
          m.mtu_mask <= 4'(~(5'h1f << data[14:12]) >> 1);
          {m.rnr_retries, m.cm_retries} <= data[10:4];
        end
        BODY + 23: {m.dscp, m.ack_timeout} <= {data[31:26], data[7:3]};
        BODY + 35: is_ipv4 <= data[31:28] == 0 && data[23:20] == 4;
        default: ;
      endcase
      if (s_word.last) {m_valid, dropped} <= {well_formed, !well_formed};
    end
    m.qp <= port[7:0];
    m.refusal <= !allowed ? REASON_NOT_ALLOWED : !ours || port >= 16'(QPS) ? REASON_SERVICE
               : !is_rc ? REASON_TRANSPORT : !mtu_known ? REASON_MTU : !is_ipv4 ? REASON_CONSUMER : NO_REASON;
    if (m_done || rst) m_valid <= 1'b0;
  end

  logic unused;
  assign unused = ^s_word.vlan;
endmodule
