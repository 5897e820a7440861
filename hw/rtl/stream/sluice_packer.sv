// Gathers a sensor's beats into words of WORD_W bits, on the sensor's clock. A reset in mid-frame
// ends the frame with an error. A frame that was under way during `clear` is ignored to its end, so
// the two may come in any order after power-up. Two cycles of latency, one beat a cycle.
module sluice_packer
  import sluice_stream_pkg::*;
#(
    parameter int SENSOR_W = 64,
    parameter int WORD_W   = 512  // at least SENSOR_W
) (
    input  logic                  clk,
    input  logic                  rst,    // the sensor's
    input  logic                  clear,  // the core's reset
    input  logic                  s_valid,
    input  logic [SENSOR_W-1:0]   s_data,
    input  logic [SENSOR_W/8-1:0] s_keep,
    input  logic                  s_last,
    input  logic                  s_error,
    input  description_t          s_description,
    output logic                  m_valid,
    output word_t                 m_word,
    output logic [WORD_W-1:0]     m_data
);
  localparam int BYTES = SENSOR_W / 8;
  localparam int LANES = WORD_W / SENSOR_W;

  logic [$clog2(BYTES):0] kept;
  logic valid, last, error, in_frame, stays_in_frame, stale, errored;
  logic [7:0] bytes, filled;
  logic [SENSOR_W-1:0] data;
  description_t description;
  logic [LANES-1:0] lane;  // one-hot

  sluice_keep_count #(.BYTES(BYTES)) keep_count (.keep(s_keep), .count(kept));

  assign stays_in_frame = !rst && (s_valid ? !s_last : in_frame);

  always_ff @(posedge clk) begin
    {in_frame, stale} <= {stays_in_frame, stays_in_frame && (stale || clear)};
    valid <= (rst ? in_frame : s_valid) && !stale;
    if (s_valid && !rst) begin
      {data, last, error, description} <= {s_data, s_last, s_error, s_description};
      bytes <= s_last ? 8'(kept) : 8'(BYTES);
    end
    if (rst) {last, error, bytes} <= {2'b11, 8'd0};

    m_valid <= valid && (last || lane[LANES-1]);
    if (valid) begin
      for (int i = 0; i < LANES; i++) if (lane[i]) m_data[SENSOR_W*i+:SENSOR_W] <= data;
      m_word <= '{gap: 1'b0, last: last, error: error || errored, bytes: filled + bytes, description: description};
      {lane, filled, errored} <= {lane << 1, filled + 8'(BYTES), error || errored};
    end
    if (clear || (valid && (last || lane[LANES-1]))) {lane, filled, errored} <= {LANES'(1), 9'd0};
    if (clear) {valid, m_valid} <= '0;
  end
endmodule
