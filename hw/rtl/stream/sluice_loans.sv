// Reads the host's messages, and queues its loans in the order lent.
// One word a cycle. A loan is at the head three cycles after its last word.
module sluice_loans
  import sluice_native_pkg::*;
  import sluice_stream_pkg::*;
#(
    parameter int LOANS  = 512,
    parameter int STREAM = 0
) (
    input  logic                   clk,
    input  logic                   clear,
    input  receive_t               receive,
    output logic                   broken,  // the host broke the protocol; holds until clear
    output logic                   slot_valid,
    input  logic                   slot_ready,
    output slot_t                  slot,
    input  logic                   target_ready,
    output target_t                target,
    output logic [$clog2(LOANS):0] held_loans
);
  localparam int LOAN_WORDS = 6;

  logic valid, last, empty, partial, zero, push, unused_valid;
  logic is_loan, too_short, header_only;  // if the word is a header
  logic [31:0] data;
  logic [13:0] left;  // words of this message
  logic [LOAN_WORDS-1:1] field;  // one-hot
  logic [$clog2(LOANS):0] open_loans;
  slot_t new_slot;
  target_t new_target;

  // A target outlives its slot in the queues, so the target's level is the one to watch.
  sluice_fifo #(.data_t(slot_t), .DEPTH(LOANS)) slots (
      .clk, .rst(clear), .s_valid(push), .s_data(new_slot),
      .m_valid(slot_valid), .m_ready(slot_ready), .m_data(slot), .level(held_loans)
  );
  sluice_fifo #(.data_t(target_t), .DEPTH(LOANS)) targets (
      .clk, .rst(clear), .s_valid(push), .s_data(new_target),
      .m_valid(unused_valid), .m_ready(target_ready), .m_data(target), .level(open_loans)
  );

  always_ff @(posedge clk) begin
    valid <= receive.valid && receive.qp == qp_t'(STREAM);
    {data, last, empty, partial} <= {receive.data, receive.last, receive.keep == 0, receive.keep != '1};
    {zero, is_loan, header_only} <= {receive.data == 0, receive.data[15:0] == TYPE_LOAN, receive.data[31:18] == 1};
    too_short <= receive.data[31:21] == 0 && receive.data[20:18] < (receive.data[15:0] == TYPE_LOAN ? 3'(LOAN_WORDS) : 3'd1);
    push <= 1'b0;
    if (valid && !broken) begin
      if (partial) begin
        broken <= !empty || left != 0;
      end else if (left == 0) begin
        {left, field} <= {data[31:18] - 1'b1, (LOAN_WORDS - 1)'(is_loan)};
        broken <= data[17:16] != 0 || too_short || (last && !header_only);
      end else begin
        {left, field} <= {left - 1'b1, field << 1};
        if (field[1]) new_slot.id <= data;
        if (field[2]) new_target.address[31:0] <= data;
        if (field[3]) new_target.address[63:32] <= data;
        if (field[4]) new_target.rkey <= data;
        if (field[5]) new_slot.bytes <= data;
        if ((last && left != 1) || (field[5] && (zero || open_loans[$clog2(LOANS)]))) broken <= 1'b1;
        else push <= field[5];
      end
    end
    if (clear) {broken, left, push} <= '0;
  end

  logic unused;
  assign unused = ^{receive.first, receive.has_immediate, receive.immediate, open_loans};
endmodule
