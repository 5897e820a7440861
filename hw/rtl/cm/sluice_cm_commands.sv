// Takes the clients' commands in turn, and keeps what they say until the engine visits the QP.
// An answer's private data stays for as long as the REP may have to be repeated.
// One beat a cycle after one of arbitration. Private data is read in one cycle.
module sluice_cm_commands
  import sluice_native_pkg::*;
#(
    parameter  int CLIENTS = 5,
    parameter  int QPS     = 5,
    localparam int QP_W    = QPS > 1 ? $clog2(QPS) : 1
) (
    input  logic               clk,
    input  logic               rst,
    input  command_t           s_command[CLIENTS],
    output logic [CLIENTS-1:0] s_ready,
    input  logic [QPS-1:0]     asked,    // the QP waits for an answer
    input  logic [QPS-1:0]     in_use,   // it has a request or a connection
    output logic [QPS-1:0]     accept,
    output logic [QPS-1:0]     reject,
    output logic [QPS-1:0]     leave,
    input  logic [QP_W-1:0]    private_qp,
    input  logic [5:0]         private_index,
    output logic [31:0]        private_word
);
  logic [CLIENTS-1:0] requests;
  logic [(CLIENTS > 1 ? $clog2(CLIENTS) : 1)-1:0] owner, pick;
  logic locked, awaited, answering, in_data;
  command_t command;
  logic [QP_W-1:0] qp;
  logic [QPS-1:0] ended;
  logic [5:0] index, last_index;
  logic [31:0] stored;

  always_comb for (int i = 0; i < CLIENTS; i++) requests[i] = s_command[i].valid;
  assign s_ready = CLIENTS'(locked) << owner;
  assign qp = command.qp[QP_W-1:0];
  // An answer counts only if the QP was waiting for one all the way through it.
  assign answering = command.valid && command.kind inside {COMMAND_ACCEPT, COMMAND_REJECT}
                     && (index == 0 || awaited) && asked[qp] && !accept[qp] && !reject[qp];
  assign ended = QPS'(command.valid && command.last) << qp;
  assign private_word = in_data ? stored : '0;

  sluice_round_robin #(.N(CLIENTS)) turn (.requests, .previous(owner), .pick);

  sluice_ram #(.data_t(logic [31:0]), .DEPTH(64 << QP_W)) private_data (
      .clk, .write(answering), .write_address({qp, index}), .write_data(command.data),
      .read(1'b1), .read_address({private_qp, private_index}), .read_data(stored)
  );
  sluice_lookup #(.data_t(logic [5:0]), .DEPTH(QPS)) lengths (
      .clk, .write(answering), .write_index(qp), .write_data(index), .read_index(private_qp), .read_data(last_index)
  );

  always_ff @(posedge clk) begin
    if (!locked) {locked, owner} <= {requests != 0, pick};
    else if (s_command[owner].valid && s_command[owner].last) locked <= 1'b0;
    command <= s_command[owner];
    command.valid <= locked && s_command[owner].valid;
    if (command.valid) {index, awaited} <= {command.last ? 6'd0 : index + 6'(index != '1), answering};
    accept <= (accept | (answering && command.kind == COMMAND_ACCEPT ? ended : '0)) & asked;
    reject <= (reject | (answering && command.kind == COMMAND_REJECT ? ended : '0)) & asked;
    leave <= (leave | (command.kind == COMMAND_DISCONNECT ? ended : '0)) & in_use;
    in_data <= private_index <= last_index;
    if (rst) {locked, owner, index} <= '0;
  end

  logic unused;
  assign unused = ^command.qp;
endmodule
