// The user's registers on the core's AXI4-Lite master. All read 0 after reset.
//
//   0x00 to 0x3c  plain registers
//   0x40          a write adds to it, which shows how often the write was applied
//   0x44          a write of n answers n cycles late
//
// Any other address gets SLVERR.
module sluice_user_registers_model (
    input  logic        clk,
    input  logic        rst,
    input  logic        m_axil_awvalid,
    output bit          m_axil_awready,
    input  logic [14:0] m_axil_awaddr,
    input  logic        m_axil_wvalid,
    output bit          m_axil_wready,
    input  logic [31:0] m_axil_wdata,
    input  logic [3:0]  m_axil_wstrb,
    output bit          m_axil_bvalid,
    input  logic        m_axil_bready,
    output bit   [1:0]  m_axil_bresp,
    input  logic        m_axil_arvalid,
    output bit          m_axil_arready,
    input  logic [14:0] m_axil_araddr,
    output bit          m_axil_rvalid,
    input  logic        m_axil_rready,
    output bit   [31:0] m_axil_rdata,
    output bit   [1:0]  m_axil_rresp
);
  localparam logic [14:0] SUM = 15'h40, DELAY = 15'h44;

  bit [31:0] words[32];
  bit [31:0] delay;
  bit writing;

  always @(posedge clk) begin
    m_axil_awready <= m_axil_awvalid && !m_axil_awready;
    m_axil_wready <= m_axil_awvalid && m_axil_awready;
    m_axil_arready <= m_axil_arvalid && !m_axil_arready;
    if (m_axil_bready) m_axil_bvalid <= 0;
    if (m_axil_rready) m_axil_rvalid <= 0;
    if (m_axil_wvalid && m_axil_wready) begin
      {writing, m_axil_bresp} <= {1'b1, m_axil_awaddr > DELAY, 1'b0};
      delay <= m_axil_awaddr == DELAY ? m_axil_wdata : 0;
      if (m_axil_awaddr == SUM) words[SUM[6:2]] <= words[SUM[6:2]] + m_axil_wdata;
      for (int i = 0; i < 4; i++)
        if (m_axil_awaddr < SUM && m_axil_wstrb[i]) words[m_axil_awaddr[6:2]][8*i+:8] <= m_axil_wdata[8*i+:8];
    end
    if (writing) {writing, m_axil_bvalid, delay} <= {delay != 0, delay == 0, delay - 32'd1};
    if (m_axil_arvalid && m_axil_arready)
      {m_axil_rvalid, m_axil_rdata, m_axil_rresp} <= {1'b1, words[m_axil_araddr[6:2]], m_axil_araddr > DELAY, 1'b0};
    if (rst) begin
      {m_axil_awready, m_axil_wready, m_axil_bvalid, m_axil_arready, m_axil_rvalid, writing} <= '0;
      for (int i = 0; i < 32; i++) words[i] <= 0;
    end
  end
endmodule
