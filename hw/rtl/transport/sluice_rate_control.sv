// Decides when each QP must wait for its rate: DCQCN sets the rates, and the pacer keeps to them.
// A CNP or a new pace takes effect within about a microsecond.
module sluice_rate_control
  import sluice_net_pkg::*;
  import sluice_transport_pkg::*;
#(
    parameter  int CLK_HZ = 322_265_625,
    parameter  int QPS    = 5,
    localparam int QP_W   = QPS > 1 ? $clog2(QPS) : 1
) (
    input  logic            clk,
    input  logic            rst,
    input  logic            microsecond,
    input  dcqcn_t          tuning,
    input  mbps_t [QPS-1:0] paces,
    input  logic [QPS-1:0]  sending,
    input  logic [QPS-1:0]  notified,
    input  logic            packet,  // one is leaving
    input  logic [QP_W-1:0] packet_qp,
    input  length_t         payload_bytes,
    output logic [QPS-1:0]  limited,  // by a pace or a cut
    output logic [QPS-1:0]  throttled,
    output rate_t [QPS-1:0] rates,
    output logic            cut
);
  // What a WRITE takes on the wire besides its payload, from the preamble to the gap.
  localparam length_t OVERHEAD_BYTES = 98;

  logic sent, rate_write;
  logic [QP_W-1:0] sent_qp, rate_qp;
  length_t sent_bytes;
  rate_t rate;

  always_ff @(posedge clk) begin
    {sent, sent_qp, sent_bytes} <= {packet, packet_qp, payload_bytes + OVERHEAD_BYTES};
    for (int i = 0; i < QPS; i++) if (rate_write && rate_qp == QP_W'(i)) rates[i] <= rate;
  end

  sluice_dcqcn #(.QPS(QPS)) dcqcn (.*);
  sluice_pacer #(.CLK_HZ(CLK_HZ), .QPS(QPS)) pacer (.*);
endmodule
