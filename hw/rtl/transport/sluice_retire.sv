// Frees the oldest packets once they are acknowledged or flushed, and completes their requests.
// It also sends the scheduler back to the oldest packet, so the two can never cross. It frees what
// it can before that, or those completions would have to sit out an RNR wait.
// Two cycles a packet, or four with many QPs, and one for each of its pages.
module sluice_retire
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
    input  status_e [QPS-1:0] cause,   // why a QP is not live
    input  logic [QPS-1:0]    wake,         // there may be something to retire
    input  logic [QPS-1:0]    go_back,
    input  logic              page_write,
    input  logic [PAGE_W-1:0] page_address,
    input  logic [PAGE_W-1:0] page_next,
    input  page_note_t        page_note,
    output logic [QP_W-1:0]   qp,
    input  logic [PAGE_W:0]   sent_count,   // these two of qp
    input  logic [PAGE_W:0]   acked_count,
    output logic [PAGE_W-1:0] oldest_page,
    input  logic              oldest_in_use,
    output logic              free,
    output logic              rewind,
    output logic [QP_W-1:0]   held_qp,      // these three with free or rewind
    output logic [PAGE_W-1:0] held_page,
    output logic [PAGE_W:0]   held_count,
    output completion_t       completion
);
  localparam bit MANY = QPS > FEW_QPS;

  typedef enum logic [1:0] {PICK, LOOK, FREE, SETTLE} state_e;

  localparam state_e BEGIN = MANY ? SETTLE : LOOK;

  typedef struct packed {
    page_note_t note;
    logic [PAGE_W-1:0] next;
  } stored_t;

  state_e state;
  logic [QPS-1:0] awake, rewind_wanted, visited;
  logic [QPS-1:0] flushing;  // a packet was retired unacknowledged, so none after it can succeed
  logic [QPS-1:0] reported;  // and a completion has given the cause
  logic [QP_W-1:0] pick;
  logic [PAGE_W:0] count;
  stored_t stored;
  logic [PAGE_W:0] past_acked, span;
  logic [3:0] flags, old_flags;
  logic settled, is_live, is_flushing, wants_rewind, is_covered;
  logic found, acked, can_free, succeeded, retired;

  assign visited = QPS'(state == BEGIN && !settled) << qp;
  assign flags = {live[qp], flushing[qp], rewind_wanted[qp], VERBS != 0 ? past_acked[PAGE_W] : count != acked_count};
  assign {is_live, is_flushing, wants_rewind, is_covered} = MANY ? old_flags : flags;
  assign past_acked = count - acked_count;  // which a false ACK into a READ can make positive
  assign acked = is_covered && !is_flushing;
  assign can_free = count != sent_count && !oldest_in_use && (acked || !is_live);
  assign span = VERBS != 0 ? (PAGE_W + 1)'(stored.note.span) : '0;
  assign retired = free && stored.note.ends_packet;
  assign held_qp = qp;

  sluice_picker #(.N(QPS)) turn (.clk, .requests(awake), .previous(qp), .found, .pick);

  sluice_ram #(.data_t(stored_t), .DEPTH(PAGES)) notes (
      .clk, .write(page_write), .write_address(page_address), .write_data({page_note, page_next}),
      .read(state != PICK), .read_address(state == LOOK ? oldest_page : stored.next), .read_data(stored)
  );
  sluice_table #(.data_t(logic [PAGE_W-1:0]), .DEPTH(QPS), .CLEAR_TO_INDEX(1'b1), .STEADY(MANY)) pages (
      .clk, .clear({QPS{rst}}), .write(retired), .write_index(qp), .write_data(stored.next),
      .read_index(qp), .read_data(oldest_page)
  );
  sluice_table #(.data_t(logic [PAGE_W:0]), .DEPTH(QPS), .STEADY(MANY)) counts (
      .clk, .clear(restart), .write(retired), .write_index(qp), .write_data(held_count + span + 1'b1),
      .read_index(qp), .read_data(count)
  );

  always_ff @(posedge clk) begin
    awake <= awake & ~visited | wake | go_back | QPS'(free || rewind) << qp;
    {old_flags, settled} <= {flags, MANY && state == SETTLE};
    rewind_wanted <= (rewind_wanted & ~(QPS'(rewind) << qp) | go_back) & live;
    completion <= '{
        valid: retired && stored.note.ends_request && (stored.note.signaled || !succeeded),
        qp: qp_t'(qp), id: stored.note.id, status: succeeded ? SUCCESS : reported[qp] ? FLUSHED : cause[qp]
    };
    flushing <= (flushing | QPS'(retired && !succeeded) << qp) & ~restart;
    reported <= (reported | QPS'(retired && !succeeded && stored.note.ends_request) << qp) & ~restart;
    case (state)
      PICK: begin
        qp <= pick;
        if (found) state <= BEGIN;
      end
      SETTLE: if (settled) state <= LOOK;
      LOOK: begin
        state <= FREE;
        {held_page, held_count, succeeded} <= {oldest_page, count, acked};
        {free, rewind} <= {can_free, wants_rewind && !can_free};
      end
      default: begin
        held_page <= stored.next;
        if (!free || retired) {state, free, rewind} <= {PICK, 2'b00};
      end
    endcase
    if (rst) {state, qp, free, rewind, awake} <= {PICK, QP_W'(0), 2'b00, QPS'(0)};
  end
endmodule
