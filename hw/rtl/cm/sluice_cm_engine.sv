// The passive side's state machine, for all QPs. It takes turns between a message that has arrived
// and a visit to the next QP, where it acts on the client's commands, errors and timeouts.
// A message takes three cycles for each QP, and a visit four, before any reply is written.
module sluice_cm_engine
  import sluice_native_pkg::*;
  import sluice_transport_pkg::*;
  import sluice_cm_pkg::*;
#(
    parameter  int QPS  = 5,
    localparam int QP_W = QPS > 1 ? $clog2(QPS) : 1
) (
    input  logic            clk,
    input  logic            rst,
    input  logic            tick,
    input  logic [23:0]     entropy,
    output logic [QP_W-1:0] qp,
    input  logic            s_valid,
    output logic            s_done,
    input  received_t       s_message,
    output logic [3:0]      private_index,
    input  logic [31:0]     private_word,
    output logic            m_valid,
    input  logic            m_done,
    output outgoing_t       m_message,
    // The clients.
    input  logic [QPS-1:0]  listen,
    output event_t          notice,
    output logic [QPS-1:0]  asked,
    input  logic [QPS-1:0]  accept,
    input  logic [QPS-1:0]  reject,
    input  logic [QPS-1:0]  leave,
    // The transport.
    output logic            open,
    output path_t           open_path,
    output qp_state_e       qp_state[QPS],
    output logic [QPS-1:0]  withhold,
    input  logic [QPS-1:0]  idle,
    input  logic [QPS-1:0]  accepted,
    input  logic [QPS-1:0]  failed,
    input  status_e [QPS-1:0] cause,
    output cm_counts_t      counts
);
  localparam logic [4:0] HURRIED_TIMEOUT = 5'd14;  // 67 ms
  localparam logic [7:0] BY_PEER = 8'd1, BY_CLIENT = 8'd2, BY_REJECT = 8'd3, BY_TIMEOUT = 8'd4, BY_ERROR = 8'd5;

  typedef enum logic [2:0] {FREE, ASKED, REPLIED, ESTABLISHED, LEAVING} state_e;
  typedef enum logic [2:0] {NEXT, SEARCH, CLAIM, ANNOUNCE, VISIT} step_e;

  typedef struct packed {
    envelope_t envelope;
    logic [23:0] peer_qpn;
    logic [23:0] psn;
    logic [4:0] cm_timeout;
    logic [3:0] cm_retries;
  } connection_t;

  typedef struct packed {
    logic [21:0] started;
    logic [4:0] timeout;
    logic [3:0] retries;
  } timer_t;

  state_e [QPS-1:0] states;
  state_e state;
  step_e step;
  logic [2:0] settle;  // cycles until what is read about qp is right
  logic [QP_W-1:0] visiting;
  logic [QPS-1:0] confirmed;
  logic seeded, handled, to_sender, timer_write;
  logic [15:0] generation;
  logic [21:0] now, elapsed, too_long;
  connection_t connection;
  envelope_t claimed;
  timer_t timer, new_timer;
  message_e reply_kind;
  reason_e reason;
  logic with_private_data, same_peer, same_id, same_qpn, no_id, expired, has_retries;
  logic wants_accept, wants_reject, wants_leave, has_failed, is_confirmed, is_free, is_listening, wants_qp, available;

  always_comb begin
    for (int i = 0; i < QPS; i++) begin
      asked[i] = states[i] == ASKED;
      qp_state[i] = asked[i] ? QP_OPEN : states[i] == REPLIED ? QP_RECEIVING : states[i] == ESTABLISHED ? QP_SENDING : QP_CLOSED;
    end
    claimed = s_message.envelope;
    claimed.own_id = {entropy[7:0], generation, qp_t'(qp)};
  end

  assign open_path = '{
      mac: claimed.mac, ip: claimed.ip, dscp: s_message.dscp, peer_qpn: s_message.peer_qpn, own_qpn: claimed.own_id[23:0],
      first_psn: s_message.psn, mtu_mask: s_message.mtu_mask, ack_timeout: s_message.ack_timeout,
      retries: s_message.retries, rnr_retries: s_message.rnr_retries,
      expected_psn: s_message.psn, transport: RC, reads: 5'(MAX_READS), rnr_code: 5'd12, domain: '0, qkey: '0
  };
  assign m_message = '{
      kind: reply_kind, envelope: to_sender ? s_message.envelope : connection.envelope, reason: reason,
      with_private_data: with_private_data, peer_qpn: connection.peer_qpn, psn: connection.psn
  };
  assign wants_qp = s_message.kind == REQ && s_message.refusal == NO_REASON;
  assign available = is_listening && state inside {FREE, LEAVING} && is_free;
  assign s_done = step == NEXT && !m_valid && handled;

  sluice_lookup #(.data_t(connection_t), .DEPTH(QPS)) connections (
      .clk, .write(open), .write_index(qp),
      .write_data({claimed, s_message.peer_qpn, s_message.psn, s_message.cm_timeout, s_message.cm_retries}),
      .read_index(qp), .read_data(connection)
  );
  sluice_lookup #(.data_t(timer_t), .DEPTH(QPS)) timers (
      .clk, .write(timer_write), .write_index(qp), .write_data(new_timer), .read_index(qp), .read_data(timer)
  );

  // What there is to know about qp.
  always_ff @(posedge clk) begin
    state <= states[qp];
    same_peer <= connection.envelope.ip == s_message.envelope.ip && connection.envelope.peer_id == s_message.envelope.peer_id;
    same_id <= connection.envelope.own_id == s_message.envelope.own_id;
    same_qpn <= connection.envelope.own_id[23:0] == s_message.third_word;
    no_id <= s_message.envelope.own_id == 0;
    // A timeout is 4.096 us << code, and a tick is 4.096 us << 4. Codes are held to 1 ms to 69 s.
    elapsed <= now - timer.started;
    too_long <= '1 << (timer.timeout > ANSWER_TIMEOUT ? ANSWER_TIMEOUT - 5'd4 : timer.timeout < 8 ? 5'd4 : timer.timeout - 5'd4);
    expired <= (elapsed & too_long) != 0;
    has_retries <= timer.retries != 0;
    {wants_accept, wants_reject, wants_leave} <= {accept[qp], reject[qp], leave[qp]};
    {has_failed, is_confirmed, is_free, is_listening} <= {failed[qp], confirmed[qp], idle[qp], listen[qp]};
    for (int i = 0; i < QPS; i++) confirmed[i] <= (confirmed[i] || accepted[i]) && states[i] == REPLIED;
    now <= rst ? '0 : now + 22'(tick);
  end

  task automatic send(message_e kind);
    {m_valid, reply_kind, to_sender, with_private_data} <= {1'b1, kind, 1'b0, kind == REP};
  endtask

  task automatic refuse(reason_e why);
    send(REJ);
    {reason, to_sender, counts.rejects} <= {why, step != VISIT, 1'b1};
  endtask

  task automatic start_timer(logic [4:0] timeout, logic [3:0] retries);
    {timer_write, new_timer} <= {1'b1, now, timeout, retries};
  endtask

  task automatic tell(event_kind_e kind, logic [15:0] data);
    notice <= '{valid: 1'b1, kind: kind, qp: qp_t'(qp), data: 32'(data), last: kind != EVENT_REQUEST};
  endtask

  task automatic close(state_e next, logic [7:0] why);
    states[qp] <= next;
    tell(EVENT_CLOSED, {why == BY_ERROR ? 8'(cause[qp]) : 8'd0, why});
    counts.disconnects <= state == ESTABLISHED;
  endtask

  task automatic establish();
    states[qp] <= ESTABLISHED;
    tell(EVENT_ESTABLISHED, '0);
    counts.connects <= 1'b1;
  endtask

  // A message from the peer of qp.
  task automatic take_message();
    if (s_message.kind == REQ) begin
      if (state == ASKED) send(MRA);
      if (state == REPLIED) send(REP);
    end else if (s_message.kind == REJ && (same_id || no_id)) begin
      if (state == LEAVING) states[qp] <= FREE;
      else close(FREE, BY_REJECT);
    end else if (!same_id || state == ASKED) begin
      counts.dropped <= 1'b1;
    end else if (s_message.kind == RTU) begin
      if (state == REPLIED) establish();
    end else if (s_message.kind == MRA) begin
      if (state == REPLIED) start_timer(s_message.third_word[15:11], timer.retries);
    end else if (s_message.kind == DREQ && same_qpn) begin
      if (state == LEAVING) states[qp] <= FREE;
      else close(FREE, BY_PEER);
      send(DREP);
      to_sender <= 1'b1;
    end else if (s_message.kind == DREP && state == LEAVING) begin
      states[qp] <= FREE;
    end else begin
      counts.dropped <= 1'b1;
    end
  endtask

  // A message that belongs to no connection.
  task automatic take_stranger();
    if (s_message.kind == REQ) begin
      counts.requests <= 1'b1;
      if (!wants_qp) refuse(s_message.refusal);
    end else if (s_message.kind == DREQ) begin
      send(DREP);  // ours may have been lost
      to_sender <= 1'b1;
    end else begin
      counts.dropped <= 1'b1;
    end
  endtask

  task automatic claim();
    if (!is_listening) begin
      refuse(REASON_SERVICE);
    end else if (available) begin
      states[qp] <= ASKED;
      open <= 1'b1;
      start_timer(ANSWER_TIMEOUT, '0);
      tell(EVENT_REQUEST, {3'd0, 5'(s_message.mtu_mask) + 1'b1, 8'd0});
      // The first QP number after a reset comes from the time, so that it is unlikely to be a stale one.
      {seeded, generation} <= {1'b1, !seeded ? entropy[23:8] | 16'd1 : generation + (&generation ? 16'd2 : 16'd1)};
    end else begin
      refuse(REASON_NO_QP);
      if (state == ESTABLISHED) tell(EVENT_CONTESTED, '0);
      if (state == REPLIED && timer.timeout > HURRIED_TIMEOUT) start_timer(HURRIED_TIMEOUT, timer.retries);
    end
  endtask

  task automatic visit();
    if (state == ASKED) begin
      if (wants_reject || wants_leave) begin
        close(FREE, BY_CLIENT);
        refuse(REASON_CONSUMER);
        with_private_data <= wants_reject;
      end else if (wants_accept) begin
        states[qp] <= REPLIED;
        start_timer(connection.cm_timeout, connection.cm_retries);
        send(REP);
      end else if (expired) begin
        close(FREE, BY_TIMEOUT);
        refuse(REASON_NO_RESOURCES);
      end
    end else if (state inside {REPLIED, ESTABLISHED} && (has_failed || wants_leave)) begin
      close(LEAVING, has_failed ? BY_ERROR : BY_CLIENT);
      start_timer(connection.cm_timeout, connection.cm_retries);
      send(DREQ);
    end else if (state == REPLIED && is_confirmed) begin
      establish();
    end else if (state inside {REPLIED, LEAVING} && expired) begin
      if (has_retries) begin
        start_timer(timer.timeout, timer.retries - 1'b1);
        send(state == REPLIED ? REP : DREQ);
        counts.retries <= 1'b1;
      end else if (state == REPLIED) close(FREE, BY_TIMEOUT);
      else states[qp] <= FREE;
    end
  endtask

  always_ff @(posedge clk) begin
    {open, timer_write, notice.valid, counts} <= '0;
    if (m_done) m_valid <= 1'b0;
    if (settle != 0) begin
      settle <= settle - 1'b1;
    end else if (!m_valid) begin
      step <= NEXT;
      case (step)
        NEXT: begin
          {settle, withhold, handled} <= {3'd2, QPS'(0), s_valid && !handled};
          if (s_valid && !handled) begin
            {step, qp} <= {SEARCH, QP_W'(0)};
          end else begin
            {step, qp} <= {VISIT, visiting};
            visiting <= visiting == QP_W'(QPS - 1) ? '0 : visiting + 1'b1;
          end
        end
        SEARCH: begin
          if (state != FREE && same_peer) begin
            take_message();
          end else if (qp != QP_W'(QPS - 1)) begin
            {step, settle, qp} <= {SEARCH, 3'd2, qp + 1'b1};
          end else begin
            take_stranger();
            // The wait lets the transport see `withhold`, and say whether the QP is idle.
            if (wants_qp) {step, settle, qp, withhold} <= {CLAIM, 3'd7, s_message.qp[QP_W-1:0], QPS'(1) << s_message.qp};
          end
        end
        CLAIM: begin
          claim();
          if (available) {step, private_index} <= {ANNOUNCE, 4'd0};
        end
        ANNOUNCE: begin
          {notice.valid, notice.data, notice.last} <= {1'b1, private_word, private_index == 13};
          private_index <= private_index + 1'b1;
          if (private_index != 13) step <= ANNOUNCE;
        end
        default: visit();
      endcase
    end
    if (rst) begin
      for (int i = 0; i < QPS; i++) states[i] <= FREE;
      step <= NEXT;
      {settle, m_valid, visiting, seeded, handled, withhold} <= '0;
    end
  end
endmodule
