// Lets the clients' work requests into the send buffer in turn, each with its payload, but only
// those whose QP has room. No latency for the client that went last, one cycle for another.
module sluice_request_arbiter
  import sluice_native_pkg::*;
#(
    parameter  int DATA_W  = 512,
    parameter  int CLIENTS = 5,
    parameter  int QPS     = 5,
    localparam int QP_W    = QPS > 1 ? $clog2(QPS) : 1
) (
    input  logic                 clk,
    input  logic                 rst,
    input  logic [QPS-1:0]       room,
    input  logic [CLIENTS-1:0]   s_valid,
    output logic [CLIENTS-1:0]   s_ready,
    input  logic [QP_W-1:0]      s_qp[CLIENTS],
    input  work_request_t        s_request[CLIENTS],
    input  logic [CLIENTS-1:0]   s_payload_valid,
    output logic [CLIENTS-1:0]   s_payload_ready,
    input  logic [DATA_W-1:0]    s_payload[CLIENTS],
    output logic                 m_valid,
    input  logic                 m_ready,
    output logic [QP_W-1:0]      m_qp,
    output work_request_t        m_request,
    output logic                 m_payload_valid,
    input  logic                 m_payload_ready,
    output logic [DATA_W-1:0]    m_payload
);
  logic [CLIENTS-1:0] eligible;
  logic [(CLIENTS > 1 ? $clog2(CLIENTS) : 1)-1:0] next, owner, pick;

  always_comb for (int i = 0; i < CLIENTS; i++) eligible[i] = s_valid[i] && room[s_qp[i]];

  sluice_round_robin #(.N(CLIENTS)) turn (.requests(eligible), .previous(owner), .pick);

  assign m_valid = eligible[next];
  assign m_qp = s_qp[next];
  assign m_request = s_request[next];
  assign s_ready = eligible & (CLIENTS'(m_ready) << next);
  assign m_payload_valid = s_payload_valid[owner];
  assign m_payload = s_payload[owner];
  assign s_payload_ready = CLIENTS'(m_payload_ready) << owner;

  always_ff @(posedge clk) begin
    next <= pick;
    if (m_valid && m_ready) owner <= next;
    if (rst) {next, owner} <= '0;
  end
endmodule
