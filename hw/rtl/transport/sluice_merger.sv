// Offers the builder the requester's packets and the verbs layer's responses in turn. Both see every
// fetch, and each knows which are its own. Combinational, but a change of turn takes a cycle.
module sluice_merger
  import sluice_roce_pkg::*;
#(
    parameter int DATA_W = 512,
    parameter int QP_W   = 3
) (
    input  logic                   clk,
    input  logic                   rst,
    input  logic [1:0]             s_valid,
    output logic [1:0]             s_ready,
    input  logic [1:0][QP_W-1:0]   s_qp,
    input  request_t [1:0]         s_request,
    input  psn_t [1:0]             s_psn,
    input  logic [1:0][DATA_W-1:0] s_data,
    output logic                   m_valid,
    input  logic                   m_ready,
    output logic [QP_W-1:0]        m_qp,
    output request_t               m_request,
    output psn_t                   m_psn,
    input  logic                   fetch_start,
    output logic [DATA_W-1:0]      m_data
);
  logic turn, queued, fetching, arriving;

  assign {m_valid, m_qp, m_request, m_psn} = {s_valid[turn], s_qp[turn], s_request[turn], s_psn[turn]};
  assign s_ready = 2'(m_ready) << turn;
  assign m_data = s_data[arriving];

  sluice_delay #(.data_t(logic), .CYCLES(2)) until_fetched (.clk, .d(fetching), .q(arriving));

  always_ff @(posedge clk) begin
    if (s_valid[!turn] && (!m_valid || m_ready)) turn <= !turn;
    if (m_valid && m_ready) queued <= turn;
    if (fetch_start) fetching <= queued;
    if (rst) {turn, queued, fetching} <= '0;
  end
endmodule
