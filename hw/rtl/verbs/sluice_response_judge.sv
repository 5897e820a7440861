// Matches responses to the READs and atomics that wait for them, and keeps any ACK from passing one.
// What shows that a response was lost becomes a NAK, once until the replay is heard. The requester
// hears of a READ only when it is whole, so it asks for all of it again. Nine cycles a packet.
module sluice_response_judge
  import sluice_roce_pkg::*;
  import sluice_native_pkg::*;
  import sluice_verbs_pkg::*;
  import sluice_jobs_pkg::*;
#(
    parameter  int QPS  = 69,
    localparam int QP_W = $clog2(QPS)
) (
    input  logic            clk,
    input  logic            rst,
    input  logic [QPS-1:0]  live,
    input  logic            await_valid,  // held until await_done
    input  logic [QP_W-1:0] await_qp,
    input  awaited_t        await_entry,
    output logic            await_done,
    input  logic            start,
    input  logic [QP_W-1:0] qp,
    input  logic [3:0]      mtu_mask,
    input  packet_t         packet,
    input  logic [13:0]     bytes,
    output logic            judged,
    output job_t            job,
    output logic            taken,  // pulses, for a response
    output logic            dropped
);
  typedef struct packed {
    logic [3:0] packets;
    logic gap;  // its NAK has been made
  } cursor_t;

  typedef enum logic [2:0] {STALE, AS_IT_IS, REPLAYED, GAP, WRONG, NEXT} verdict_e;

  logic looking, shown, awaiting, is_ack, is_fatal, is_last, unused_taken;
  logic [1:0] stage;
  logic [QPS-1:0] unused_filled;
  logic [QP_W-1:0] unused_queue;
  awaited_t oldest;
  cursor_t cursor, next;
  psn_t distance;
  logic [15:0] offset;
  logic [6:0] syndrome;
  logic fits;
  verdict_e verdict;

  assign syndrome = packet.extension[222:216];

  sluice_queues #(.entry_t(awaited_t), .cursor_t(cursor_t), .QUEUES(QPS), .DEPTH(QUEUE_DEPTH)) queues (
      .clk, .rst, .clear(~live), .filled(unused_filled),
      .s_valid(await_valid), .s_queue(await_qp), .s_entry(await_entry), .s_replace(1'b0), .s_done(await_done), .s_taken(unused_taken),
      .look(start || looking), .look_queue(qp), .m_valid(shown), .m_queue(unused_queue), .m_filled(awaiting), .m_entry(oldest), .m_cursor(cursor),
      .m_done(judged), .m_pop(verdict == NEXT && is_last), .m_next(next)
  );

  always_ff @(posedge clk) begin
    looking <= start || (looking && !shown);
    {judged, stage} <= {stage, looking && shown};
    if (looking) begin
      distance <= packet.psn - oldest.psn;
      is_ack <= packet.opcode == OP_ACK;
      is_fatal <= syndrome[6:5] == CLASS_NAK && syndrome[4:0] != NAK_SEQUENCE;
      is_last <= cursor.packets == oldest.span;
      offset <= {8'({cursor.packets, 4'd0} >> $countones(4'(~mtu_mask))), 8'd0};
    end
    if (stage[0])
      fits <= oldest.atomic ? packet.opcode == OP_ATOMIC_ACK && bytes == 0
                            : packet.opcode != OP_ATOMIC_ACK && bytes == {1'b0, is_last ? oldest.last_bytes : mtu_bytes(mtu_mask)};
    if (stage[1]) begin
      // Nothing so far ahead has been sent.
      if (!awaiting || distance[23:17] != 0) verdict <= is_ack && (!awaiting || distance[23]) ? AS_IT_IS : STALE;
      else if (is_ack) verdict <= syndrome[6:5] != CLASS_ACK && distance <= (is_fatal ? psn_t'(oldest.span) : '0) ? AS_IT_IS : GAP;
      else if (distance < psn_t'(cursor.packets)) verdict <= REPLAYED;
      else if (distance > psn_t'(cursor.packets)) verdict <= GAP;
      else verdict <= fits ? NEXT : WRONG;
    end
    {taken, dropped} <= judged && !is_ack ? {verdict == NEXT, verdict != NEXT} : '0;
    if (rst) {looking, stage} <= '0;
  end

  always_comb begin
    next = '{packets: cursor.packets + 4'(verdict == NEXT), gap: verdict == GAP || (cursor.gap && !(verdict inside {REPLAYED, NEXT}))};
    job = '{
        sink: verdict != NEXT ? NOWHERE : !oldest.memory ? TO_STREAM : oldest.atomic || bytes != 0 ? TO_MEMORY : NOWHERE,
        address: oldest.address + address_t'(offset), inline_value: oldest.atomic,
        read: 1'b1, first: oldest.first && cursor.packets == 0, last: oldest.last && is_last,
        outcome: '0
    };
    {job.outcome.qp, job.outcome.marked, job.outcome.value} = {qp_t'(qp), packet.marked && !is_ack, packet.extension[191:128]};
    {job.outcome.psn, job.outcome.span, job.outcome.syndrome} = {oldest.psn, oldest.span, CLASS_NAK, NAK_SEQUENCE};
    case (verdict)
      AS_IT_IS: {job.outcome.action, job.outcome.psn, job.outcome.syndrome} = {PASS_ON, !awaiting || distance[23] ? packet.psn : oldest.psn, syndrome};
      GAP: if (!cursor.gap) job.outcome.action = MAKE_NAK;
      WRONG: {job.outcome.action, job.outcome.syndrome, job.outcome.status} = {MAKE_NAK, CLASS_NAK, NAK_OPERATION, BAD_RESPONSE};
      NEXT: job.outcome.action = is_last ? RESULT : PART;
      default: ;
    endcase
  end

  logic unused;
  assign unused = ^packet;
endmodule
