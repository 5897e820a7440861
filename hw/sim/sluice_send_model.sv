// User logic on the native API's send side. Requests and payload each run back to back, and
// start in the same cycle when idle. Go learns when each request and its first payload beat were
// first presented and when they were accepted, and gets the completions.
module sluice_send_model
  import sluice_bridge_pkg::*;
#(
    parameter int DATA_W = 512,
    parameter int QPS = 1
) (
    input  logic              clk,
    input  logic              rst,
    output bit                wr_valid,
    input  logic              wr_ready,
    output bit   [       7:0] wr_qp,
    output bit   [       3:0] wr_opcode,
    output bit   [      31:0] wr_length,
    output bit   [      63:0] wr_address,
    output bit   [      31:0] wr_rkey,
    output bit   [      31:0] wr_immediate,
    output bit   [      15:0] wr_id,
    output bit                wr_signaled,
    output bit                wr_solicited,
    output bit                wr_more,
    output bit                wr_fence,
    output bit                wr_memory,
    output bit   [      63:0] wr_local_address,
    output bit   [      63:0] wr_compare,
    output bit   [      63:0] wr_swap,
    input  logic [32*QPS-1:0] wr_space,
    output bit                payload_tvalid,
    input  logic              payload_tready,
    output bit   [DATA_W-1:0] payload_tdata,
    input  logic              cq_valid,
    input  logic [       7:0] cq_qp,
    input  logic [      15:0] cq_id,
    input  logic [       7:0] cq_status
);
  localparam int BYTES = DATA_W / 8;

  args_t request, payload;
  beat_t beat;
  longint payload_presented;
  int left;
  bit payload_scrambled, first_due, first_out;
  bit [32*QPS-1:0] shown_space;

  sluice_post_model #(.CHANNEL(CH_REQUEST), .STALL(SET_REQUEST_STALL)) requests (
      .clk, .rst, .valid(wr_valid), .ready(wr_ready), .args(request)
  );

  assign {wr_memory, wr_fence, wr_more, wr_solicited, wr_signaled, wr_opcode, wr_qp, wr_id} = request[1][32:0];
  assign {wr_swap, wr_compare, wr_local_address} = request[7:5];
  assign {wr_immediate, wr_address, wr_rkey, wr_length} = {request[4][31:0], request[3:2]};

  always @(posedge clk) begin
    if (rst) begin
      forget(CH_PAYLOAD);
      left = 0;
      first_out = 0;
      payload_tvalid <= 0;
    end else if (!payload_tvalid || payload_tready) begin
      automatic bit go = 0;
      if (first_out) bridge_send(CH_PAYLOAD, payload[0], payload_presented, 0, 0);
      if (left == 0) begin
        first_due = bridge_pending(CH_PAYLOAD);
        if (first_due) left = bridge_take(CH_PAYLOAD, payload);
      end
      if (left != 0) go = !bridge_stall(SET_PAYLOAD_STALL);
      first_out = go && first_due;
      if (first_out) begin
        first_due = 0;
        payload_presented = bridge_cycle() + 1;
      end
      if (go || !payload_scrambled) begin
        automatic int bytes = go ? smaller(left, BYTES) : 0;
        bridge_read(CH_PAYLOAD, bytes, beat);
        left -= bytes;
        payload_tdata <= beat[DATA_W-1:0];
      end
      payload_scrambled = !go;
      payload_tvalid <= go;
    end
  end

  always @(posedge clk) begin
    if (!rst) begin
      if (wr_space != shown_space) begin
        shown_space = wr_space;
        for (int i = 0; i < QPS; i++) bridge_show(CH_SPACE, i, wr_space[32*i+:32]);
      end
      if (cq_valid) bridge_send(CH_COMPLETION, longint'(cq_qp), longint'(cq_id), longint'(cq_status), 0);
    end
  end
endmodule
