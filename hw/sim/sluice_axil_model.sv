// An AXI4-Lite master that carries out Go's reads and writes one at a time, and returns data and
// response. With stalls on, each of the five channels waits at random.
module sluice_axil_model
  import sluice_bridge_pkg::*;
(
    input  logic        clk,
    input  logic        rst,
    output bit          awvalid,
    input  logic        awready,
    output bit   [15:0] awaddr,
    output bit          wvalid,
    input  logic        wready,
    output bit   [31:0] wdata,
    output bit   [ 3:0] wstrb,
    input  logic        bvalid,
    output bit          bready,
    input  logic [ 1:0] bresp,
    output bit          arvalid,
    input  logic        arready,
    output bit   [15:0] araddr,
    input  logic        rvalid,
    output bit          rready,
    input  logic [31:0] rdata,
    input  logic [ 1:0] rresp
);
  localparam int WRITE = 0, ADDRESS = 1, DATA = 2, STROBE = 3, ENDS_BATCH = 4;
  localparam int SLVERR = 2;

  args_t op;
  beat_t junk;
  bit busy, aw_due, w_due, ar_due, b_waits, r_waits;
  bit [33:0] held_read;

  function automatic void finish(bit [31:0] data, bit [1:0] response);
    bridge_send(CH_AXIL, longint'(data), longint'(response), 0, 0);
    if (op[ENDS_BATCH][0]) bridge_end_batch();
    busy = 0;
  endfunction

  function automatic bit due_now(bit due);
    if (!due) return 0;
    return !bridge_stall(SET_AXIL_STALL);
  endfunction

  function automatic void check_responses();
    if (bvalid && !(busy && op[WRITE][0] && !(aw_due || w_due || awvalid || wvalid)))
      bridge_fail("s_axil_bvalid is high with no write to answer");
    if (rvalid && !(busy && !op[WRITE][0] && !(ar_due || arvalid)))
      bridge_fail("s_axil_rvalid is high with no read to answer");
    if (b_waits && !bvalid) bridge_fail("s_axil_bvalid fell before it was taken");
    if (r_waits && !(rvalid && held_read == {rresp, rdata}))
      bridge_fail("an s_axil read response changed before it was taken");
    b_waits   = bvalid && !bready;
    r_waits   = rvalid && !rready;
    held_read = {rresp, rdata};
  endfunction

  always @(posedge clk) begin
    if (rst) begin
      if (busy) finish(0, 2'(SLVERR));
      {aw_due, w_due, ar_due, b_waits, r_waits} = '0;
      {awvalid, wvalid, arvalid} <= '0;
    end else if (busy || bvalid || rvalid) begin
      check_responses();
      bridge_read(CH_AXIL, 0, junk);
      if (!awvalid || awready) {awvalid, awaddr} <= {1'b0, junk[0+:16]};
      if (!wvalid || wready) {wvalid, wdata, wstrb} <= {1'b0, junk[16+:36]};
      if (!arvalid || arready) {arvalid, araddr} <= {1'b0, junk[52+:16]};
      if (due_now(aw_due)) begin
        aw_due = 0;
        {awvalid, awaddr} <= {1'b1, op[ADDRESS][15:0]};
      end
      if (due_now(w_due)) begin
        w_due = 0;
        {wvalid, wdata, wstrb} <= {1'b1, op[DATA][31:0], op[STROBE][3:0]};
      end
      if (due_now(ar_due)) begin
        ar_due = 0;
        {arvalid, araddr} <= {1'b1, op[ADDRESS][15:0]};
      end
      if (bvalid && bready) finish(0, bresp);
      if (rvalid && rready) finish(rdata, rresp);
      bready <= due_now(1);
      rready <= due_now(1);
    end else if (bridge_pending(CH_AXIL)) begin
      void'(bridge_take(CH_AXIL, op));
      busy   = 1;
      aw_due = op[WRITE][0];
      w_due  = op[WRITE][0];
      ar_due = !op[WRITE][0];
    end
  end
endmodule
