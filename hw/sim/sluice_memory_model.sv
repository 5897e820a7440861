// An AXI4 memory whose bytes Go shares. It takes any number of bursts, and answers each in order
// after a latency. It makes the most of AXI's freedoms: a write lands only with its response, and a
// read sees the bytes of its request's time and of its answer's time by turns.
// Beats in the faulty range get SLVERR, and those outside the memory DECERR. A broken rule fails the run.
module sluice_memory_model
  import sluice_bridge_pkg::*;
#(
    parameter int DATA_W = 512
) (
    input  logic                clk,
    input  logic                rst,
    input  logic                m_axi_awvalid,
    output bit                  m_axi_awready,
    input  logic [        63:0] m_axi_awaddr,
    input  logic [         7:0] m_axi_awlen,
    input  logic [         2:0] m_axi_awsize,
    input  logic [         1:0] m_axi_awburst,
    input  logic                m_axi_wvalid,
    output bit                  m_axi_wready,
    input  logic [  DATA_W-1:0] m_axi_wdata,
    input  logic [DATA_W/8-1:0] m_axi_wstrb,
    input  logic                m_axi_wlast,
    output bit                  m_axi_bvalid,
    input  logic                m_axi_bready,
    output bit   [         1:0] m_axi_bresp,
    input  logic                m_axi_arvalid,
    output bit                  m_axi_arready,
    input  logic [        63:0] m_axi_araddr,
    input  logic [         7:0] m_axi_arlen,
    input  logic [         2:0] m_axi_arsize,
    input  logic [         1:0] m_axi_arburst,
    output bit                  m_axi_rvalid,
    input  logic                m_axi_rready,
    output bit   [  DATA_W-1:0] m_axi_rdata,
    output bit   [         1:0] m_axi_rresp,
    output bit                  m_axi_rlast
);
  import "DPI-C" function void memory_load(input longint offset, input int bytes, inout bit [511:0] data);
  import "DPI-C" function void memory_store(input longint offset, input int bytes, input bit [511:0] data, input longint strobes);

  localparam int BYTES = DATA_W / 8;
  localparam bit [1:0] OKAY = 0, SLVERR = 2, DECERR = 3, INCR = 1;

  typedef bit [63:0] address_t;

  typedef struct packed {
    bit [31:0]  flags;  // a whole word, which keeps the other fields aligned
    bit [63:0]  strobes;
    longint     due;
    address_t   address;
    bit [511:0] data;
  } transfer_t;

  localparam int LAST = 0, LOADED = 1;

  // Each is of beats. A write's address and data meet in `writes`, whose bursts are due at `answers`.
  transfer_t reads[$], addresses[$], data[$], writes[$];
  longint answers[$];
  beat_t junk;
  bit early, r_scrambled;

  sluice_handshake_check #(.NAME("m_axi_aw"), .WIDTH(77)) aw_check (
      .clk, .rst, .valid(m_axi_awvalid), .ready(m_axi_awready), .payload({m_axi_awsize, m_axi_awburst, m_axi_awlen, m_axi_awaddr})
  );
  sluice_handshake_check #(.NAME("m_axi_ar"), .WIDTH(77)) ar_check (
      .clk, .rst, .valid(m_axi_arvalid), .ready(m_axi_arready), .payload({m_axi_arsize, m_axi_arburst, m_axi_arlen, m_axi_araddr})
  );
  sluice_handshake_check #(.NAME("m_axi_w"), .WIDTH(DATA_W + BYTES + 1)) w_check (
      .clk, .rst, .valid(m_axi_wvalid), .ready(m_axi_wready), .payload({m_axi_wlast, m_axi_wstrb, m_axi_wdata})
  );

  function automatic void check_burst(address_t address, bit [7:0] length, bit [2:0] size, bit [1:0] kind);
    if (kind != INCR || 1 << size != BYTES || address % 64'(BYTES) != 0)
      bridge_fail("an m_axi burst is not incrementing, aligned and of full width");
    if (int'(address[11:0]) + BYTES * (int'(length) + 1) > 4096) bridge_fail("an m_axi burst crosses 4 KiB");
  endfunction

  function automatic address_t offset_of(address_t address);
    return address - address_t'(bridge_setting(SET_MEMORY_BASE));
  endfunction

  function automatic bit [1:0] response_at(address_t address);
    address_t size = bridge_setting(SET_MEMORY_BYTES);
    address_t start = bridge_setting(SET_FAULTY_START), faulty = bridge_setting(SET_FAULTY_BYTES);
    if (offset_of(address) >= size) return DECERR;
    return faulty != 0 && (address - start < faulty || start - address < 64'(BYTES)) ? SLVERR : OKAY;
  endfunction

  function automatic bit [511:0] load(address_t address);
    bit [511:0] bytes = '0;
    if (response_at(address) != DECERR) memory_load(offset_of(address), BYTES, bytes);
    return bytes;
  endfunction

  function automatic void take_read();
    transfer_t beat = '0;
    check_burst(m_axi_araddr, m_axi_arlen, m_axi_arsize, m_axi_arburst);
    early = !early;
    beat.due = bridge_cycle() + bridge_setting(SET_READ_LATENCY) - 1;
    for (int i = 0; i <= int'(m_axi_arlen); i++) begin
      beat.address = m_axi_araddr + 64'(i * BYTES);
      beat.flags[LAST] = i == int'(m_axi_arlen);
      beat.flags[LOADED] = early;
      if (early) beat.data = load(beat.address);
      reads.push_back(beat);
    end
    bridge_show(CH_MEMORY, 0, 0);  // counts as activity
  endfunction

  function automatic void take_write_address();
    transfer_t beat = '0;
    check_burst(m_axi_awaddr, m_axi_awlen, m_axi_awsize, m_axi_awburst);
    for (int i = 0; i <= int'(m_axi_awlen); i++) begin
      beat.address = m_axi_awaddr + 64'(i * BYTES);
      beat.flags[LAST] = i == int'(m_axi_awlen);
      addresses.push_back(beat);
    end
    bridge_show(CH_MEMORY, 0, 0);
  endfunction

  function automatic void take_write_data();
    transfer_t beat = '0;
    beat.data = 512'(m_axi_wdata);
    beat.strobes = 64'(m_axi_wstrb);
    beat.flags[LAST] = m_axi_wlast;
    data.push_back(beat);
  endfunction

  function automatic void match_writes();
    transfer_t place, beat;
    while (addresses.size() != 0 && data.size() != 0) begin
      place = addresses.pop_front();
      beat = data.pop_front();
      if (beat.flags != place.flags) bridge_fail("m_axi_wlast disagrees with m_axi_awlen");
      beat.address = place.address;
      writes.push_back(beat);
      if (beat.flags[LAST]) answers.push_back(bridge_cycle() + bridge_setting(SET_WRITE_LATENCY) - 1);
    end
  endfunction

  // Returns the worst response of the burst's beats.
  function automatic bit [1:0] land_write();
    transfer_t beat = '0;
    bit [1:0] worst = OKAY, response;
    while (!beat.flags[LAST]) begin
      beat = writes.pop_front();
      response = response_at(beat.address);
      if (response == OKAY) memory_store(offset_of(beat.address), BYTES, beat.data, beat.strobes);
      worst |= response;
    end
    return worst;
  endfunction

  task automatic answer_write();
    bit go = 0;
    if (answers.size() != 0) begin
      if (answers[0] <= bridge_cycle()) go = !bridge_stall(SET_B_STALL);
    end
    if (go) begin
      answers.delete(0);
      m_axi_bresp <= land_write();
    end else m_axi_bresp <= m_axi_bresp + 2'd1;
    m_axi_bvalid <= go;
  endtask

  task automatic answer_read();
    bit go = 0;
    bit [1:0] response;
    transfer_t beat;
    if (reads.size() != 0) begin
      beat = reads[0];
      if (beat.due <= bridge_cycle()) go = !bridge_stall(SET_R_STALL);
    end
    if (go) begin
      beat = reads.pop_front();
      if (!beat.flags[LOADED]) beat.data = load(beat.address);
      response = response_at(beat.address);
      m_axi_rdata <= response == OKAY ? beat.data[DATA_W-1:0] : junk[DATA_W-1:0];
      m_axi_rresp <= response;
      m_axi_rlast <= beat.flags[LAST];
    end else if (!r_scrambled) begin
      bridge_read(CH_MEMORY, 0, junk);
      {m_axi_rlast, m_axi_rresp, m_axi_rdata} <= junk[DATA_W+2:0];
    end
    r_scrambled = !go;
    m_axi_rvalid <= go;
  endtask

  always @(posedge clk) begin
    if (rst) begin
      reads.delete();
      addresses.delete();
      data.delete();
      writes.delete();
      answers.delete();
      {m_axi_bvalid, m_axi_rvalid} <= '0;
    end else begin
      if (m_axi_arvalid && m_axi_arready) take_read();
      if (m_axi_awvalid && m_axi_awready) take_write_address();
      if (m_axi_wvalid && m_axi_wready) take_write_data();
      if (m_axi_awvalid || m_axi_wvalid) match_writes();
      if (!m_axi_bvalid || m_axi_bready) answer_write();
      if (!m_axi_rvalid || m_axi_rready) answer_read();
    end
    m_axi_awready <= !bridge_stall(SET_AW_STALL);
    m_axi_wready  <= !bridge_stall(SET_W_STALL);
    m_axi_arready <= !bridge_stall(SET_AR_STALL);
  end
endmodule
