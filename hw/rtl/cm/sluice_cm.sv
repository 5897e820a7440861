// The connection manager on QP 1, passive side: parser, engine, the clients' commands and writer.
// A REQ reaches its client about 40 cycles after its last word. One message at a time.
module sluice_cm
  import sluice_net_pkg::*;
  import sluice_native_pkg::*;
  import sluice_transport_pkg::*;
  import sluice_cm_pkg::*;
#(
    parameter  int CLIENTS   = 5,
    parameter  int QPS       = 5,
    parameter  int BASE_PORT = 18600,
    parameter  int VERBS     = 0,
    parameter  int STREAMS   = 4,  // with VERBS, the QPs that follow theirs have every verb
    localparam int QP_W      = QPS > 1 ? $clog2(QPS) : 1
) (
    input  logic               clk,
    input  logic               rst,
    input  logic               tick,
    input  logic [23:0]        entropy,
    input  mac_t               our_mac,
    input  ip_t                our_ip,
    input  ip_t                netmask,
    input  ip_t                gateway,
    output arp_question_t      arp_question,
    input  logic               arp_taken,
    input  arp_answer_t        arp_answer,
    output logic               s_ready,
    input  logic               s_valid,
    input  narrow_t            s_word,
    input  logic               s_allowed,
    output narrow_tx_t         tx,
    input  logic               granted,
    input  logic [QPS-1:0]     listen,
    output event_t             notice,
    input  command_t           command[CLIENTS],
    output logic [CLIENTS-1:0] command_ready,
    output logic               open,
    output logic [QP_W-1:0]    open_qp,
    output path_t              open_path,
    output qp_state_e          qp_state[QPS],
    output logic [QPS-1:0]     withhold,
    input  logic [QPS-1:0]     idle,
    input  logic [QPS-1:0]     accepted,
    input  logic [QPS-1:0]     failed,
    input  status_e [QPS-1:0]  cause,
    output cm_history_t        history,
    output cm_counts_t         counts
);
  logic received_valid, received_done, outgoing_valid, outgoing_done, malformed;
  received_t received;
  outgoing_t outgoing;
  logic [3:0] request_index;
  logic [5:0] answer_index;
  logic [31:0] request_word, answer_word;
  logic [QPS-1:0] asked, in_use, accept, reject, leave;
  cm_counts_t engine_counts;

  always_comb begin
    for (int i = 0; i < QPS; i++) in_use[i] = qp_state[i] != QP_CLOSED;
    counts = engine_counts;
    counts.dropped = engine_counts.dropped || malformed;
  end

  always_ff @(posedge clk) begin
    if (received_done) history.received <= {CM_ATTRIBUTES[1:0], received.kind};
    if (outgoing_done) history.sent <= {CM_ATTRIBUTES[1:0], outgoing.kind};
    if (outgoing_done && outgoing.kind == REJ) history.reason <= outgoing.reason;
    if (rst) history <= '0;
  end

  sluice_cm_parser #(.QPS(QPS), .BASE_PORT(BASE_PORT)) parser (
      .m_valid(received_valid), .m_done(received_done), .m_message(received),
      .private_index(request_index), .private_word(request_word), .dropped(malformed), .*
  );

  sluice_cm_engine #(.QPS(QPS)) engine (
      .qp(open_qp), .s_valid(received_valid), .s_done(received_done), .s_message(received),
      .private_index(request_index), .private_word(request_word),
      .m_valid(outgoing_valid), .m_done(outgoing_done), .m_message(outgoing), .counts(engine_counts), .*
  );

  sluice_cm_commands #(.CLIENTS(CLIENTS), .QPS(QPS)) commands (
      .s_command(command), .s_ready(command_ready),
      .private_qp(open_qp), .private_index(answer_index), .private_word(answer_word), .*
  );

  sluice_cm_writer writer (
      .valid(outgoing_valid), .message(outgoing), .done(outgoing_done),
      .private_index(answer_index), .private_word(answer_word), .*
  );

  logic unused;
  assign unused = ^{our_ip, netmask, gateway, arp_taken, arp_answer, VERBS, STREAMS};
  assign arp_question = '0;
endmodule
