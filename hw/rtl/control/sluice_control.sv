// The core's registers and counters, on AXI4-Lite. hw/registers.yaml describes them.
// A setting changes before its write is answered. Every member of counts and stream_counts is
// taken in every cycle. One access at a time, every four cycles. Reading a counter takes
// longer: up to five more, and one for each counter in the core.
module sluice_control #(
    parameter int     CLK_HZ            = 322265625,
    parameter int     DATA_W            = 512,
    parameter int     STREAMS           = 4,
    parameter int     USER_QPS          = 1,
    parameter int     BUFFER_BYTES      = 262144,
    parameter int     SENSOR_FIFO_BYTES = 32768,
    parameter int     LOANS             = 512,
    parameter int     BASE_PORT         = 18600,
    parameter int     FRAME_BYTES       = 2073600,
    parameter int     PATTERN           = 0,  // a bit for each stream
    parameter longint COUNT_FROM        = 0
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [15:0] s_axil_awaddr,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    input  logic [31:0] s_axil_wdata,
    input  logic [3:0]  s_axil_wstrb,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    output logic [1:0]  s_axil_bresp,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    input  logic [15:0] s_axil_araddr,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,
    output logic [31:0] s_axil_rdata,
    output logic [1:0]  s_axil_rresp,

    output sluice_regs_pkg::settings_t                      settings,
    input  sluice_regs_pkg::status_t                        status,
    input  sluice_regs_pkg::counts_t                        counts,
    output sluice_regs_pkg::stream_settings_t [STREAMS-1:0] stream_settings,
    input  sluice_regs_pkg::stream_status_t   [STREAMS-1:0] stream_status,
    input  sluice_regs_pkg::stream_counts_t   [STREAMS-1:0] stream_counts
);
  sluice_regbus_pkg::request_t  request;
  sluice_regbus_pkg::response_t response;

  sluice_axil_slave axil (.*);

  sluice_regs_decode #(
      .CLK_HZ(CLK_HZ),
      .DATA_W(DATA_W),
      .STREAMS(STREAMS),
      .USER_QPS(USER_QPS),
      .BUFFER_BYTES(BUFFER_BYTES),
      .SENSOR_FIFO_BYTES(SENSOR_FIFO_BYTES),
      .LOANS(LOANS),
      .BASE_PORT(BASE_PORT),
      .FRAME_BYTES(FRAME_BYTES),
      .PATTERN(PATTERN),
      .COUNT_FROM(COUNT_FROM)
  ) registers (.*);
endmodule
