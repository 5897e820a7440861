// User logic on the native API's receive side: takes the stream, posts Go's buffers and regions, and
// passes the receives' completions on. Without VERBS there is only the stream, which cannot wait.
module sluice_receive_model
  import sluice_bridge_pkg::*;
#(
    parameter int RECV_W = 512,
    parameter int QPS    = 1,
    parameter int VERBS  = 1
) (
    input  logic                clk,
    input  logic                rst,
    output bit   [     QPS-1:0] recv_posted,
    input  logic                recv_valid,
    output bit                  recv_ready,
    input  logic [         7:0] recv_qp,
    input  logic [  RECV_W-1:0] recv_data,
    input  logic [RECV_W/8-1:0] recv_keep,
    input  logic                recv_read,
    input  logic                recv_first,
    input  logic                recv_last,
    input  logic                recv_has_immediate,
    input  logic [        31:0] recv_immediate,
    output bit                  rq_valid,
    input  logic                rq_ready,
    output bit   [         7:0] rq_qp,
    output bit   [        63:0] rq_address,
    output bit   [        31:0] rq_length,
    output bit   [        15:0] rq_id,
    input  logic                rcq_valid,
    input  logic [         7:0] rcq_qp,
    input  logic [        15:0] rcq_id,
    input  logic [         7:0] rcq_status,
    input  logic                rcq_written,
    input  logic                rcq_solicited,
    input  logic [        31:0] rcq_length,
    input  logic                rcq_has_immediate,
    input  logic [        31:0] rcq_immediate,
    input  logic [        23:0] rcq_source_qp,
    input  logic [        31:0] rcq_source_ip,
    input  logic [        47:0] rcq_source_mac,
    output bit                  region_valid,
    input  logic                region_ready,
    output bit   [        31:0] region_key,
    output bit   [         7:0] region_domain,
    output bit   [         2:0] region_access,
    output bit   [        63:0] region_start,
    output bit   [        63:0] region_length,
    output bit   [        63:0] region_address
);
  logic [3:0] flags;

  assign flags = {recv_has_immediate, recv_last, recv_first, recv_read};

  always @(posedge clk) begin
    recv_posted <= QPS'(bridge_setting(SET_RECV_POSTED));
    if (!rst && recv_valid && (recv_ready || VERBS == 0)) begin
      if (recv_keep != '1 && !(recv_last && (recv_keep & (recv_keep + 1'b1)) == '0))
        bridge_fail("recv_keep is partial before the last beat, or does not fill from bit 0");
      bridge_write(CH_RECEIVE, $countones(recv_keep), beat_t'(recv_data));
      bridge_send(CH_RECEIVE, longint'(recv_qp), longint'(flags), longint'(recv_immediate), 0);
    end
  end

  if (VERBS != 0) begin : g_verbs
    args_t buffer, region;

    sluice_handshake_check #(.NAME("recv_"), .WIDTH(44 + RECV_W * 9 / 8)) check (
        .clk, .rst, .valid(recv_valid), .ready(recv_ready), .payload({recv_qp, flags, recv_immediate, recv_keep, recv_data})
    );
    sluice_post_model #(.CHANNEL(CH_BUFFER), .STALL(SET_BUFFER_STALL)) buffers (
        .clk, .rst, .valid(rq_valid), .ready(rq_ready), .args(buffer)
    );
    sluice_post_model #(.CHANNEL(CH_REGION), .STALL(SET_REGION_STALL)) regions (
        .clk, .rst, .valid(region_valid), .ready(region_ready), .args(region)
    );

    assign {rq_qp, rq_id, rq_length, rq_address} = {buffer[2][55:0], buffer[1]};
    assign {region_access, region_domain, region_key} = region[1][42:0];
    assign {region_address, region_length, region_start} = region[4:2];

    always @(posedge clk) begin
      recv_ready <= !bridge_stall(SET_RECEIVE_STALL);
      if (!rst && rcq_valid)
        bridge_send(CH_ARRIVAL, longint'({rcq_has_immediate, rcq_solicited, rcq_written, rcq_status, rcq_qp, rcq_id}),
                    {rcq_immediate, rcq_length}, longint'({rcq_source_qp, rcq_source_ip}), longint'(rcq_source_mac));
    end
  end
endmodule
