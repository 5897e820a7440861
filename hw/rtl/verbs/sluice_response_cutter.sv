// Queues each QP's responses to READs and atomics, and its fatal NAK behind them, and cuts them into
// packets, one a turn. A READ whose region has changed meanwhile ends in a NAK. Nine cycles a packet.
module sluice_response_cutter
  import sluice_roce_pkg::*;
  import sluice_native_pkg::*;
  import sluice_transport_pkg::*;
  import sluice_verbs_pkg::*;
  import sluice_jobs_pkg::*;
#(
    parameter  int QPS  = 69,
    localparam int QP_W = $clog2(QPS)
) (
    input  logic            clk,
    input  logic            rst,
    input  logic            open,
    input  logic [QP_W-1:0] open_qp,
    input  logic [3:0]      open_mtu_mask,
    input  logic [QPS-1:0]  live,
    input  logic [QPS-1:0]  throttled,
    input  logic            hold,
    output logic            idle,
    output logic [QPS-1:0]  filled,
    input  logic            s_valid,  // see sluice_queues
    input  logic [QP_W-1:0] s_qp,
    input  reply_entry_t    s_entry,
    input  logic            s_replace,
    output logic            s_done,
    output logic            s_taken,
    output pass_t           pass,
    input  logic            still_holds,
    output logic [QP_W-1:0] qp,
    output logic            m_valid,
    input  logic            m_ready,
    output fetch_t          m_fetch,
    output logic            revoked
);
  typedef struct packed {
    logic [23:0] pages;  // of 256 bytes
    psn_t packets;
  } cursor_t;

  logic [QP_W-1:0] previous, pick;
  logic [1:0] stage;
  logic found, shown, begun, has_entry, was_held, passes, emits, is_read, first, fits, refused;
  logic [3:0] stored_mask, mtu_mask;
  logic [31:0] left;
  address_t address;
  reply_entry_t entry;
  cursor_t cursor;

  assign {pass, idle, emits} = {entry.pass, !begun, m_valid && m_ready};
  assign is_read = entry.kind == READ_DATA;
  assign revoked = emits && refused;

  sluice_picker #(.N(QPS)) turn (.clk, .requests(filled & ~throttled), .previous, .found, .pick);

  // A NAK must fit behind a full depth of READs.
  sluice_queues #(.entry_t(reply_entry_t), .cursor_t(cursor_t), .QUEUES(QPS), .DEPTH(2 * QUEUE_DEPTH)) queues (
      .clk, .rst, .clear(~live), .filled, .s_valid, .s_queue(s_qp), .s_entry, .s_replace, .s_done, .s_taken,
      .look(found && !hold), .look_queue(pick), .m_valid(shown), .m_queue(qp), .m_filled(has_entry), .m_entry(entry), .m_cursor(cursor),
      .m_done(passes || emits), .m_pop(emits && (fits || refused)),
      .m_next(passes ? cursor : {cursor.pages + 24'(mtu_mask) + 1'b1, cursor.packets + 1'b1})
  );
  sluice_lookup #(.data_t(logic [3:0]), .DEPTH(QPS)) mtus (
      .clk, .write(open), .write_index(open_qp), .write_data(open_mtu_mask), .read_index(qp), .read_data(stored_mask)
  );

  always_ff @(posedge clk) begin
    begun <= shown && !passes && !emits;
    stage <= {stage[0], shown && !begun};
    if (shown) previous <= qp;
    if (!begun) {mtu_mask, first, left} <= {stored_mask, cursor.packets == 0, entry.length - {cursor.pages, 8'd0}};
    if (stage[0]) {fits, address} <= {!is_read || left <= 32'(mtu_bytes(mtu_mask)), entry.value + address_t'({cursor.pages, 8'd0})};
    was_held <= hold || (begun && was_held);
    passes <= stage[1] && (!has_entry || hold || was_held);
    if (stage[1]) {m_valid, refused} <= {has_entry && !hold && !was_held, is_read && left != 0 && !still_holds};
    if (emits) m_valid <= 1'b0;
    if (rst) {stage, m_valid, previous} <= '0;
  end

  always_comb begin
    m_fetch = '0;
    {m_fetch.qp, m_fetch.psn, m_fetch.silent} = {qp_t'(qp), entry.psn + cursor.packets, entry.silent};
    m_fetch.request.immediate = {1'b0, CLASS_ACK, NO_CREDITS, entry.msn};
    m_fetch.address = address;
    if (refused || entry.kind == FATAL_NAK) begin
      m_fetch.fault = refused ? REMOTE_ACCESS_ERROR : entry.status;
    end else if (is_read) begin
      {m_fetch.source, m_fetch.request.length} = {left == 0 ? NO_PAYLOAD : FROM_MEMORY, 19'd0, fits ? left[12:0] : mtu_bytes(mtu_mask)};
      if (first) m_fetch.request.piece.opcode = fits ? OP_READ_RESPONSE_ONLY : OP_READ_RESPONSE_FIRST;
      else m_fetch.request.piece.opcode = fits ? OP_READ_RESPONSE_LAST : OP_READ_RESPONSE_MIDDLE;
    end else begin
      {m_fetch.source, m_fetch.request.length, m_fetch.request.piece.opcode} = {FROM_FIELDS, 32'd8, OP_ATOMIC_ACK};
    end
  end
endmodule
