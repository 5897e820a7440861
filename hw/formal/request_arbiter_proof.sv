// sluice_request_arbiter takes requests in turn from the clients whose QP has room, passes on the
// one that it took, and joins the payload channel to that client until it takes another.
module request_arbiter_proof
  import sluice_native_pkg::*;
#(
    parameter  int CLIENTS = 5,
    parameter  int QPS     = 5,
    localparam int QP_W    = QPS > 1 ? $clog2(QPS) : 1
) (
    input logic [QPS-1:0]               room,
    input logic [CLIENTS-1:0]           s_valid,
    input logic [CLIENTS-1:0][QP_W-1:0] qps,
    input work_request_t [CLIENTS-1:0]  requests,
    input logic [CLIENTS-1:0]           s_payload_valid,
    input logic [CLIENTS-1:0][7:0]      payloads,
    input logic                         m_ready,
    input logic                         m_payload_ready
);
  logic clk, rst, running, m_valid, m_payload_valid, just_took;
  logic [CLIENTS-1:0] s_ready, s_payload_ready, eligible, was_eligible, last_taken;
  logic [QP_W-1:0] s_qp[CLIENTS], m_qp;
  work_request_t s_request[CLIENTS], m_request;
  logic [7:0] s_payload[CLIENTS], m_payload;

  power_up power (.*);
  sluice_request_arbiter #(.DATA_W(8), .CLIENTS(CLIENTS), .QPS(QPS)) dut (.*);
  turns #(.N(CLIENTS)) fairness (.waiting(eligible), .served(s_ready), .*);

  always_ff @(posedge clk) begin
    {just_took, was_eligible} <= {s_ready != 0, eligible};
    if (s_ready != 0) last_taken <= s_ready;
    if (rst) {was_eligible, last_taken} <= {CLIENTS'(0), CLIENTS'(1)};
  end

  always_comb if (running) begin
    if (just_took) takes_two_cycles_or_more: assume (!m_ready);
    takes_what_it_passes_on: assert ((s_ready != 0) == (m_valid && m_ready));
    if (eligible != 0 && eligible == was_eligible) offers_within_a_cycle: assert (m_valid);
    payload_is_the_owners: assert (s_payload_ready == (m_payload_ready ? last_taken : '0));
  end

  for (genvar i = 0; i < CLIENTS; i++) begin : g_client
    assign {s_qp[i], s_request[i], s_payload[i]} = {qps[i], requests[i], payloads[i]};
    assign eligible[i] = s_valid[i] && room[qps[i]];

    always_comb if (running) begin
      qp_exists: assume (qps[i] < QPS);
      if (s_ready[i]) request_is_whole: assert ({m_qp, m_request} == {qps[i], requests[i]});
      if (last_taken[i]) payload_is_whole: assert ({m_payload_valid, m_payload} == {s_payload_valid[i], payloads[i]});
    end
  end
endmodule
