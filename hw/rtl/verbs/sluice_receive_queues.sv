// The QPs' posted receives, and the search for those of closed QPs, a QP every two cycles.
// Posting takes four cycles. A client whose queue is full waits, and does not hold up the other.
module sluice_receive_queues
  import sluice_verbs_pkg::*;
  import sluice_jobs_pkg::*;
#(
    parameter  int QPS  = 69,
    localparam int QP_W = $clog2(QPS)
) (
    input  logic            clk,
    input  logic            rst,
    input  logic [QPS-1:0]  live,
    output logic [QPS-1:0]  filled,
    input  buffer_t [1:0]   s_buffer,
    output logic [1:0]      s_ready,
    output logic            flush_wanted,
    output logic [QP_W-1:0] flush_qp,
    input  logic            look,  // see sluice_queues
    input  logic [QP_W-1:0] qp,
    output logic            shown,
    output logic            has_buffer,
    output posted_t         buffer,
    input  logic            done,
    input  logic            pop
);
  logic owner, pushing, pushed, taken, searched, unused_cursor;
  logic [QP_W-1:0] unused_queue;
  buffer_t chosen;

  assign chosen = s_buffer[owner];
  assign s_ready = 2'(pushed && taken) << owner;

  sluice_queues #(.entry_t(posted_t), .cursor_t(logic), .QUEUES(QPS), .DEPTH(QUEUE_DEPTH)) queues (
      .clk, .rst, .clear('0), .filled,
      .s_valid(pushing), .s_queue(chosen.qp[QP_W-1:0]), .s_entry({chosen.address, chosen.length, chosen.id}), .s_replace(1'b0),
      .s_done(pushed), .s_taken(taken), .look, .look_queue(qp),
      .m_valid(shown), .m_queue(unused_queue), .m_filled(has_buffer), .m_entry(buffer), .m_cursor(unused_cursor),
      .m_done(done), .m_pop(pop), .m_next(1'b0)
  );

  always_ff @(posedge clk) begin
    if (!pushing) {pushing, owner} <= {s_buffer[0].valid || s_buffer[1].valid, s_buffer[!owner].valid ? !owner : owner};
    if (pushed) pushing <= 1'b0;
    if (searched && !flush_wanted) {searched, flush_qp} <= {1'b0, flush_qp == QP_W'(QPS - 1) ? '0 : flush_qp + 1'b1};
    else {searched, flush_wanted} <= {1'b1, filled[flush_qp] && !live[flush_qp]};
    if (rst) {pushing, owner, searched, flush_wanted, flush_qp} <= '0;
  end

  logic unused;
  assign unused = ^{chosen.valid, chosen.qp};
endmodule
