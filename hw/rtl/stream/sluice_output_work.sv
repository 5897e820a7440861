// Posts an output's work requests: READs, and one errand at a time. An errand is the SEND that returns
// every slot read so far, or the empty WRITE that asks whether the host is alive.
// One cycle of latency, and at least four cycles a request, which lets `room` catch up.
module sluice_output_work
  import sluice_native_pkg::*;
  import sluice_verbs_pkg::*;
  import sluice_output_pkg::*;
#(
    parameter int QP = 68
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        connected,
    input  logic        check_alive,  // these two are pulses
    input  logic        slot_read,
    output logic        busy,
    input  logic        room,
    input  logic        s_valid,
    output logic        s_ready,
    input  logic [63:0] s_address,
    input  logic [31:0] s_rkey,
    input  logic [31:0] s_bytes,
    output work_t       work,
    input  logic        work_ready,
    input  completion_t completion
);
  localparam logic [15:0] READ = 16'd0, ERRAND = 16'd1;

  logic [31:0] slots_read;
  logic [3:0] reads;
  logic [1:0] resting;
  logic owes_slots, owes_check, on_errand, may_post, errand_due, read_done, errand_done;

  assign may_post = connected && !work.valid && resting == 0;
  assign errand_due = (owes_slots || owes_check) && !on_errand;
  assign s_ready = may_post && !errand_due && room && reads != 4'(MOST_READS);
  assign busy = reads != 0 || on_errand;

  always_ff @(posedge clk) begin
    {read_done, errand_done} <= completion.valid && completion.qp == qp_t'(QP) ? {completion.id == READ, completion.id == ERRAND} : '0;
    reads <= reads + 4'(s_valid && s_ready) - 4'(read_done);
    if (errand_done) on_errand <= 1'b0;
    resting <= {resting[0], work.valid};

    if (!work.valid) work <= '{
        qp: qp_t'(QP), opcode: !errand_due ? WR_READ : owes_slots ? WR_SEND_IMMEDIATE : WR_WRITE,
        length: errand_due ? '0 : s_bytes, address: errand_due ? '0 : s_address, rkey: errand_due ? '0 : s_rkey,
        immediate: slots_read, id: errand_due ? ERRAND : READ, signaled: 1'b1, solicited: errand_due && owes_slots, default: '0
    };
    else if (work_ready) work.valid <= 1'b0;
    if (s_valid && s_ready) work.valid <= 1'b1;
    if (may_post && errand_due) {work.valid, on_errand, owes_slots, owes_check} <= 4'b1100;

    if (slot_read) {slots_read, owes_slots} <= {slots_read + 1'b1, 1'b1};
    if (check_alive) owes_check <= 1'b1;
    if (!connected) {slots_read, owes_slots, owes_check} <= '0;
    if (rst) {work.valid, reads, on_errand} <= '0;
  end

  logic unused;
  assign unused = ^completion.status;  // a failure closes the connection
endmodule
