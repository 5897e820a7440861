// User logic on the native API's data channels. Requests and payload each run back to back, and
// start in the same cycle when idle. Go learns when each request and its first payload beat were
// first presented and when they were accepted, and gets the receives and the completions.
module sluice_verbs_model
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
    input  logic [32*QPS-1:0] wr_space,
    output bit                payload_tvalid,
    input  logic              payload_tready,
    output bit   [DATA_W-1:0] payload_tdata,
    output bit   [   QPS-1:0] recv_posted,
    input  logic              recv_valid,
    input  logic [       7:0] recv_qp,
    input  logic [      31:0] recv_data,
    input  logic [       3:0] recv_keep,
    input  logic              recv_last,
    input  logic              recv_has_immediate,
    input  logic [      31:0] recv_immediate,
    input  logic              cq_valid,
    input  logic [       7:0] cq_qp,
    input  logic [      15:0] cq_id,
    input  logic [       7:0] cq_status
);
  localparam int BYTES = DATA_W / 8;

  args_t request, payload;
  beat_t junk, beat;
  longint request_number, request_presented, payload_presented;
  int left;
  bit request_scrambled, payload_scrambled, first_due, first_out;
  bit [32*QPS-1:0] shown_space;

  // A reset of the core resets its user too: what was waiting is forgotten.
  function automatic void forget(int channel);
    args_t ignored;
    forever begin
      if (!bridge_pending(channel)) break;
      void'(bridge_take(channel, ignored));
    end
  endfunction

  always @(posedge clk) begin
    if (rst) begin
      forget(CH_REQUEST);
      wr_valid <= 0;
    end else if (!wr_valid || wr_ready) begin
      automatic bit go = 0;
      if (wr_valid) bridge_send(CH_REQUEST, request_number, request_presented, 0, 0);
      if (bridge_pending(CH_REQUEST)) go = !bridge_stall(SET_REQUEST_STALL);
      if (go) begin
        void'(bridge_take(CH_REQUEST, request));
        request_number = request[0];
        request_presented = bridge_cycle() + 1;
      end else if (!request_scrambled) begin
        bridge_read(CH_REQUEST, 0, junk);
        request = junk[511:0];
      end
      if (go || !request_scrambled) begin
        {wr_opcode, wr_qp} <= request[1][11:0];
        wr_length <= request[2][31:0];
        wr_address <= request[3];
        wr_rkey <= request[4][31:0];
        wr_immediate <= request[5][31:0];
        wr_id <= request[6][15:0];
        {wr_more, wr_solicited, wr_signaled} <= request[7][2:0];
      end
      request_scrambled = !go;
      wr_valid <= go;
    end
  end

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
    recv_posted <= QPS'(bridge_setting(SET_RECV_POSTED));
    if (!rst) begin
      if (wr_space != shown_space) begin
        shown_space = wr_space;
        bridge_show(CH_SPACE, beat_t'(wr_space));
      end
      if (recv_valid) begin
        if (recv_keep != '1 && !(recv_last && (recv_keep & (recv_keep + 1'b1)) == '0))
          bridge_fail("recv_keep is partial before the last beat, or does not fill from bit 0");
        bridge_write(CH_RECEIVE, $countones(recv_keep), beat_t'(recv_data));
        bridge_send(CH_RECEIVE, longint'(recv_qp), longint'(recv_last), longint'(recv_has_immediate),
                    longint'(recv_immediate));
      end
      if (cq_valid) bridge_send(CH_COMPLETION, longint'(cq_qp), longint'(cq_id), longint'(cq_status), 0);
    end
  end
endmodule
