// Offers the QPs' packets to the builder in turn, one packet a turn, and gives each its PSN.
// It passes over packets that were acknowledged while it was behind, and those of a dead QP.
// Two cycles from a packet's admission to its offer, and three cycles a packet. With many QPs,
// six and four.
module sluice_scheduler
  import sluice_roce_pkg::*;
  import sluice_native_pkg::*;
  import sluice_transport_pkg::*;
#(
    parameter  int QPS    = 5,
    parameter  int PAGES  = 1024,
    parameter  int VERBS  = 0,
    localparam int QP_W   = QPS > 1 ? $clog2(QPS) : 1,
    localparam int PAGE_W = $clog2(PAGES)
) (
    input  logic              clk,
    input  logic              rst,
    input  logic [QPS-1:0]    restart,
    input  logic [QPS-1:0]    live,
    input  logic [QPS-1:0]    may_send,
    input  logic [QPS-1:0]    admitted,
    input  logic              packet_write,
    input  logic [PAGE_W-1:0] packet_page,
    input  logic [PAGE_W-1:0] page_next,
    input  request_t          packet,
    input  packet_note_t      packet_note,
    output logic [QP_W-1:0]   qp,
    input  logic [PAGE_W:0]   admitted_count,  // these three of qp
    input  logic [PAGE_W:0]   acked_count,
    input  psn_t              unacked_psn,
    input  logic              rewind,
    input  logic [QP_W-1:0]   rewind_qp,
    input  logic [PAGE_W-1:0] rewind_page,
    input  logic [PAGE_W:0]   rewind_count,
    output logic              m_valid,
    input  logic              m_ready,
    output request_t          m_request,
    output psn_t              m_psn,
    output logic [PAGE_W-1:0] m_page,
    output logic [PAGE_W:0]   m_count,  // of packets up to and with this one
    output logic              m_replay,
    output logic [QPS-1:0]    skipped,
    output logic [QPS-1:0]    spoiled,  // a pulse: its next packet has a fault
    output status_e           spoiled_status,
    output logic [QPS-1:0]    unsent,  // a packet may be waiting
    input  logic [QP_W-1:0]   sent_qp,
    output logic [PAGE_W:0]   sent_count,
    input  logic [QP_W-1:0]   highest_qp,
    output logic [PAGE_W:0]   highest_count
);
  localparam bit MANY = QPS > FEW_QPS;

  typedef logic [PAGE_W:0] count_t;
  typedef enum logic [1:0] {PICK, LOOK, OFFER, SETTLE} state_e;

  localparam state_e BEGIN = MANY ? SETTLE : LOOK;

  typedef struct packed {
    request_t request;
    packet_note_t note;
    logic [PAGE_W-1:0] next_packet;
  } stored_t;

  state_e state;
  logic [QPS-1:0] pending, eligible, again;
  logic [QP_W-1:0] pick;
  logic [PAGE_W-1:0] page;
  count_t count, highest, ahead, held_ahead, queued, next_count, span;
  psn_t base_psn;
  stored_t stored;
  logic found, was_live, was_allowed, is_live, allowed, sendable, offering, skipping, faulty, step, give_up;
  logic [QPS-1:0] might_send;

  assign eligible = pending & (may_send | ~live);
  assign unsent = pending | QPS'(state == OFFER || (MANY && state == LOOK)) << qp;
  assign ahead = count - acked_count;
  assign span = VERBS != 0 ? count_t'(stored.note.span) : '0;
  assign faulty = VERBS != 0 && stored.note.fault != SUCCESS;
  assign {is_live, allowed} = MANY ? {was_live, was_allowed} : {live[qp], may_send[qp]};
  assign sendable = offering && !faulty && (allowed || !MANY);
  assign m_valid = sendable && !rewind;
  assign m_count = next_count + span;
  assign m_request = stored.request;
  assign m_psn = base_psn + psn_t'(held_ahead);
  assign step = !rewind && (skipping || (sendable && m_ready));
  assign give_up = state != PICK && (rewind || (offering && (faulty || !allowed)));
  assign again = QPS'(give_up || (step && queued != span + 1'b1)) << qp | QPS'(rewind) << rewind_qp;

  sluice_picker #(.N(QPS)) turn (.clk, .requests(eligible), .previous(qp), .found, .pick);

  sluice_ram #(.data_t(stored_t), .DEPTH(PAGES)) packets (
      .clk, .write(packet_write), .write_address(packet_page), .write_data({packet, packet_note, page_next}),
      .read(state == LOOK), .read_address(page), .read_data(stored)
  );
  sluice_table #(.data_t(logic [PAGE_W-1:0]), .DEPTH(QPS), .CLEAR_TO_INDEX(1'b1), .STEADY(MANY)) pages (
      .clk, .clear({QPS{rst}}), .write(step || rewind), .write_index(rewind ? rewind_qp : qp),
      .write_data(rewind ? rewind_page : stored.next_packet), .read_index(qp), .read_data(page)
  );
  sluice_table #(.data_t(count_t), .DEPTH(QPS), .READS(2), .STEADY(MANY)) counts (
      .clk, .clear(restart), .write(step || rewind), .write_index(rewind ? rewind_qp : qp),
      .write_data(rewind ? rewind_count : m_count), .read_index({sent_qp, qp}), .read_data({sent_count, count})
  );
  sluice_table #(.data_t(count_t), .DEPTH(QPS), .READS(2), .STEADY(MANY)) highest_counts (
      .clk, .clear(restart), .write(m_valid && m_ready && !m_replay), .write_index(qp), .write_data(m_count),
      .read_index({highest_qp, qp}), .read_data({highest_count, highest})
  );

  always_ff @(posedge clk) begin
    // A QP's bit is cleared before its counts are read, so that no admission is missed.
    pending <= pending & ~(QPS'(state == BEGIN) << qp) | admitted | again;
    {might_send, was_allowed, was_live} <= {may_send, might_send[qp], live[qp]};
    skipped <= QPS'(skipping) << qp;
    spoiled <= QPS'(offering && faulty && held_ahead <= count_t'(stored.note.earlier)) << qp;
    spoiled_status <= stored.note.fault;
    case (state)
      PICK: begin
        qp <= pick;
        if (found) state <= BEGIN;
      end
      SETTLE: state <= LOOK;
      // A packet is counted a cycle before it is stored, and a QP that is pending for nothing can look just then.
      LOOK: if (!packet_write || packet_page != page) begin
        state <= OFFER;
        {m_page, next_count, m_replay} <= {page, count + 1'b1, count != highest};
        {base_psn, held_ahead} <= {unacked_psn, ahead};
        queued <= admitted_count - count;
        if (count != admitted_count) {offering, skipping} <= is_live && !ahead[PAGE_W] ? 2'b10 : 2'b01;
      end
      default: if (!offering && !skipping) state <= PICK;
    endcase
    if (step || give_up || rst) {state, offering, skipping} <= {PICK, 2'b00};
    if (rst) {pending, qp} <= '0;
  end
endmodule
