// Takes the clients' work requests in turn into their QPs' queues, and shows one QP's oldest at a time.
// Only client 0 has a payload stream, and only one of its requests that use it is queued at a time.
// Five cycles a request. A client that must wait holds up no other.
module sluice_send_queues
  import sluice_native_pkg::*;
  import sluice_verbs_pkg::*;
  import sluice_jobs_pkg::*;
#(
    parameter  int QPS     = 69,
    parameter  int CLIENTS = 3,
    localparam int QP_W    = $clog2(QPS)
) (
    input  logic                clk,
    input  logic                rst,
    input  work_t [CLIENTS-1:0] s_work,
    output logic [CLIENTS-1:0]  s_ready,
    output logic [QPS-1:0]      filled,
    input  logic                look,  // see sluice_queues
    input  logic [QP_W-1:0]     look_qp,
    output logic                m_valid,
    output logic [QP_W-1:0]     m_qp,
    output logic                m_filled,
    output queued_t             m_work,
    output progress_t           m_progress,
    input  logic                m_done,
    input  logic                m_pop,
    input  progress_t           m_next
);
  typedef enum logic [1:0] {PICK, CHECK, PUSH} state_e;

  state_e state;
  logic [CLIENTS-1:0] requests;
  logic [$clog2(CLIENTS)-1:0] owner, pick;
  logic is_atomic, has_payload, malformed, bad, streamed, stream_in_use, pushed, taken;
  work_t work;
  queued_t entry;

  always_comb for (int i = 0; i < CLIENTS; i++) requests[i] = s_work[i].valid;
  assign work = s_work[owner];
  assign s_ready = CLIENTS'(pushed && taken) << owner;
  assign is_atomic = work.opcode inside {WR_COMPARE_SWAP, WR_FETCH_ADD};
  assign has_payload = work.opcode <= WR_SEND_IMMEDIATE && !work.memory && work.length != 0;
  assign malformed = work.opcode > WR_FETCH_ADD || exceeds_2_gib(work.length) || (is_atomic && work.length != 8);
  assign entry = '{
      opcode: work.opcode[2:0], bad: bad, streamed: streamed, length: is_atomic ? work.swap[63:32] : work.length,
      immediate: is_atomic ? work.swap[31:0] : work.immediate, address: work.address, rkey: work.rkey, id: work.id,
      signaled: work.signaled, solicited: work.solicited, fence: work.fence, memory: work.memory,
      local_address: work.local_address, compare: work.compare
  };

  sluice_round_robin #(.N(CLIENTS)) turn (.requests, .previous(owner), .pick);

  sluice_queues #(.entry_t(queued_t), .cursor_t(progress_t), .QUEUES(QPS), .DEPTH(QUEUE_DEPTH)) queues (
      .clear('0), .s_valid(state == PUSH), .s_queue(work.qp[QP_W-1:0]), .s_entry(entry), .s_replace(1'b0), .s_done(pushed), .s_taken(taken),
      .look_queue(look_qp), .m_queue(m_qp), .m_entry(m_work), .m_cursor(m_progress), .*
  );

  always_ff @(posedge clk) begin
    if (m_done && m_pop && m_work.streamed) stream_in_use <= 1'b0;
    case (state)
      PICK: {state, owner} <= {requests != 0 ? CHECK : PICK, pick};
      CHECK: begin
        state <= owner == 0 && has_payload && stream_in_use ? PICK : PUSH;
        {bad, streamed} <= {malformed || (has_payload && owner != 0), has_payload && !malformed && owner == 0};
      end
      default: if (pushed) begin
        state <= PICK;
        if (taken && streamed) stream_in_use <= 1'b1;
      end
    endcase
    if (rst) {state, owner, stream_in_use} <= {PICK, ($clog2(CLIENTS) + 1)'(0)};
  end

  logic unused;
  assign unused = ^{work.valid, work.qp};
endmodule
