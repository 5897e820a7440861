// User logic on the native API's connection channels: passes events to Go, and plays its commands.
module sluice_conn_model
  import sluice_bridge_pkg::*;
#(
    parameter int QPS = 1
) (
    input  logic           clk,
    input  logic           rst,
    output bit   [QPS-1:0] listen,
    input  logic [QPS-1:0] heard,
    input  logic           event_valid,
    input  logic [    2:0] event_kind,
    input  logic [    7:0] event_qp,
    input  logic [   31:0] event_data,
    input  logic           event_last,
    output bit             cmd_valid,
    input  logic           cmd_ready,
    output bit   [    3:0] cmd_kind,
    output bit   [    7:0] cmd_qp,
    output bit   [   31:0] cmd_data,
    output bit             cmd_last
);
  args_t command;
  beat_t beat;
  int left;
  bit scrambled;

  always @(posedge clk) begin
    listen <= QPS'(bridge_setting(SET_LISTEN));
    if (rst) bridge_discard(CH_CONN);
    else begin
      if (heard != '0) bridge_send(CH_HEARD, longint'(heard), 0, 0, 0);
      if (event_valid) begin
        bridge_write(CH_CONN, 4, beat_t'(event_data));
        if (event_last) bridge_send(CH_CONN, longint'(event_kind), longint'(event_qp), 0, 0);
      end
    end
  end

  always @(posedge clk) begin
    if (rst) begin
      left = 0;
      cmd_valid <= 0;
    end else if (!cmd_valid || cmd_ready) begin
      automatic bit go = 0;
      if (left == 0) begin
        if (bridge_pending(CH_CONN)) left = bridge_take(CH_CONN, command);
      end
      if (left != 0) go = !bridge_stall(SET_COMMAND_STALL);
      if (go) begin
        bridge_read(CH_CONN, 4, beat);
        left -= 4;
        {cmd_kind, cmd_qp, cmd_last, cmd_data} <= {command[0][3:0], command[1][7:0], left == 0, beat[31:0]};
      end else if (!scrambled) begin
        bridge_read(CH_CONN, 0, beat);
        {cmd_kind, cmd_qp, cmd_last, cmd_data} <= beat[44:0];
      end
      scrambled = !go;
      cmd_valid <= go;
    end
  end
endmodule
