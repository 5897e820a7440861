// Pause and PFC in both directions: which traffic must wait, and when the far end is asked to.
// The MAC's signals take effect after four cycles, and a request goes out after one.
module sluice_pause
  import sluice_net_pkg::*;
(
    input  logic       clk,
    input  logic [2:0] data_pcp,
    input  logic [2:0] control_pcp,
    input  logic [1:0] request_mode,
    input  logic       filling,  // the receive buffer
    input  logic       mac_link_up,
    input  logic [8:0] mac_pause,
    output logic [8:0] mac_pause_request,
    output blocked_t   blocked,
    output logic       link_up,
    output logic       data_paused,
    output logic       requested  // a pulse
);
  localparam logic [1:0] BY_PRIORITY = 2'd1, GLOBALLY = 2'd2;

  logic [8:0] pause, request;
  logic control_paused, all_paused;

  sluice_sync #(.WIDTH(10)) link_sync (.clk, .d({mac_link_up, mac_pause}), .q({link_up, pause}));

  // Replies that cannot leave hold up the buffer, so two cores could otherwise stop each other for good.
  assign request = !filling || blocked.all ? '0 : {request_mode == GLOBALLY, 8'(request_mode == BY_PRIORITY) << data_pcp};

  always_ff @(posedge clk) begin
    all_paused <= pause[8];
    data_paused <= pause[8] || pause[4'(data_pcp)];
    control_paused <= pause[8] || pause[4'(control_pcp)];
    blocked <= {all_paused, data_paused, control_paused} | {3{!link_up}};
    mac_pause_request <= request;
    requested <= request != 0 && mac_pause_request == 0;
  end
endmodule
