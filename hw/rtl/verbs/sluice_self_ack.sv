// UC and UD get no ACKs, so this makes one for each of their packets as it leaves, and merges those with
// the settler's. `held` asks for no more packets while they back up. Two cycles of latency.
module sluice_self_ack
  import sluice_roce_pkg::*;
  import sluice_native_pkg::*;
  import sluice_transport_pkg::*;
(
    input  logic     clk,
    input  logic     rst,
    input  logic     left,
    input  qp_t      left_qp,
    input  psn_t     left_psn,
    output logic     held,
    input  own_ack_t s_ack,
    output logic     s_ready,
    output own_ack_t m_ack,
    input  logic     m_ready
);
  logic valid;
  qp_t qp;
  psn_t psn;
  logic [4:0] level;

  assign s_ready = m_ready;
  assign m_ack = s_ack.valid ? s_ack : '{valid: valid, made: 1'b1, qp: qp, psn: psn, syndrome: {CLASS_ACK, NO_CREDITS}, status: SUCCESS};

  sluice_fifo #(.data_t(logic [31:0]), .DEPTH(16)) packets (
      .clk, .rst, .s_valid(left), .s_data({left_qp, left_psn}), .m_valid(valid), .m_ready(m_ready && !s_ack.valid), .m_data({qp, psn}), .level
  );

  always_ff @(posedge clk) held <= level >= 8;
endmodule
