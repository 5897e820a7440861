// Moves a QP to its own CM port after reset, and from then on passes its session's commands through.
// Combinational.
module sluice_listener
  import sluice_native_pkg::*;
#(
    parameter int QP   = 68,
    parameter int PORT = 18700
) (
    input  logic     clk,
    input  logic     rst,
    output logic     listen,
    input  command_t s_command,
    output command_t m_command,
    input  logic     ready
);
  // An RNR delay of 0.64 ms, RNR retries without limit, 16 READs of our own, and none for the peer.
  localparam logic [7:0] DOMAIN = 8'd255;  // so that its host reaches none of the user's regions
  localparam logic [31:0] LIMITS = {8'd0, 8'd16, 8'd7, 8'd12};

  logic second;

  assign m_command = listen ? s_command
      : command_t'{valid: !rst, kind: COMMAND_CONFIGURE, qp: qp_t'(QP), data: second ? LIMITS : {8'd0, DOMAIN, 16'(PORT)}, last: second};

  always_ff @(posedge clk) begin
    if (ready && !listen) {listen, second} <= {second, 1'b1};
    if (rst) {listen, second} <= '0;
  end
endmodule
