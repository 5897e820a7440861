// Cuts each offered frame into parts, one for each READ. Two cycles a part, and one more a frame.
module sluice_output_parts
  import sluice_output_pkg::*;
#(
    parameter int READ_BYTES = 16384  // a power of two, from 4096
) (
    input  logic        clk,
    input  logic        clear,
    input  logic        capped,         // the path carries less than its MTU, so a READ is one packet
    input  logic [12:0] payload_bytes,  // of that packet
    input  logic        s_valid,
    output logic        s_ready,
    input  offer_t      s_offer,
    output logic        m_valid,
    input  logic        m_ready,
    output part_t       m_part
);
  localparam int STEP_W = $clog2(READ_BYTES) + 1;

  logic [STEP_W-1:0] step;
  logic in_frame, ends;
  offer_t rest;

  assign s_ready = !in_frame;

  always_comb begin
    m_part = {ends, rest};
    m_part.span.bytes = ends ? 32'(rest.bytes[STEP_W-1:0]) : 32'(step);
  end

  always_ff @(posedge clk) begin
    step <= capped ? STEP_W'(payload_bytes) : STEP_W'(READ_BYTES);
    if (!in_frame) begin
      {in_frame, rest} <= {s_valid, s_offer};
    end else if (!m_valid) begin
      {m_valid, ends} <= {1'b1, rest.bytes <= 32'(step)};
    end else if (m_ready) begin
      {m_valid, in_frame} <= {1'b0, !ends};
      {rest.address, rest.bytes} <= {rest.address + 64'(step), rest.bytes - 32'(step)};
    end
    if (clear) {in_frame, m_valid} <= '0;
  end
endmodule
