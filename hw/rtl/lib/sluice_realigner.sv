// Moves a run of bytes from one lane of a bus to another. An empty run gives one beat with no bytes,
// and needs `from` and `to` to be 0. One beat a cycle, which comes out a cycle after its data went in.
// Only `hold` stops it, LATENCY + 2 beats later.
module sluice_realigner #(
    parameter  int DATA_W  = 512,
    parameter  int LATENCY = 0,  // from taking a beat to its s_data
    localparam int BYTES   = DATA_W / 8,
    localparam int LANE_W  = $clog2(BYTES)
) (
    input  logic              clk,
    input  logic              rst,
    input  logic              start,  // only after the last run's m_last
    input  logic [LANE_W-1:0] from,
    input  logic [LANE_W-1:0] to,
    input  logic [12:0]       bytes,  // up to 4096
    input  logic              s_valid,
    output logic              s_ready,
    input  logic [DATA_W-1:0] s_data,
    input  logic              hold,
    output logic              m_valid,
    output logic [DATA_W-1:0] m_data,
    output logic [BYTES-1:0]  m_keep,
    output logic              m_last
);
  typedef logic [12-LANE_W:0] beats_t;

  typedef struct packed {
    logic step, emit, first, last;
  } plan_t;

  logic active, empty, reading, priming, first, step;
  beats_t reads_left, writes_left;  // after the next
  logic [12:0] last_in, last_out;
  logic [LANE_W-1:0] shift, first_lane, last_lane;
  logic [BYTES-1:0] first_keep, last_keep;
  logic [DATA_W-1:0] current, previous, carried;
  plan_t plan, due;

  function automatic logic [DATA_W-1:0] rotate(logic [DATA_W-1:0] data, logic [LANE_W-1:0] lanes);
    rotate = data;
    for (int b = 0; b < LANE_W; b++) if (lanes[b]) rotate = rotate << (8 << b) | rotate >> (DATA_W - (8 << b));
  endfunction

  assign {last_in, last_out} = {bytes + 13'(from) - 1'b1, bytes + 13'(to) - 1'b1};
  assign s_ready = reading && !hold;
  assign step = active && !hold && (s_valid || !reading);
  assign plan = '{step: step, emit: step && !priming, first: first, last: !priming && writes_left == 0};
  assign first_keep = empty ? '0 : '1 << first_lane;
  assign last_keep = {BYTES{1'b1}} >> ~last_lane;
  assign carried = ~({DATA_W{1'b1}} << {shift, 3'b000});
  assign m_data = previous & carried | current & ~carried;

  if (LATENCY == 0) begin : g_direct
    assign due = plan;
  end else begin : g_delayed
    sluice_delay #(.data_t(plan_t), .CYCLES(LATENCY)) until_read (.clk, .d(plan), .q(due));
  end

  always_ff @(posedge clk) begin
    if (step) begin
      {active, priming, reads_left} <= {!plan.last, 1'b0, reads_left - 1'b1};
      if (reads_left == 0) reading <= 1'b0;
      if (!priming) {first, writes_left} <= {1'b0, writes_left - 1'b1};
    end
    if (start) begin
      {active, first, reading, priming, shift} <= {2'b11, bytes != 0, from > to, to - from};
      {reads_left, writes_left} <= {last_in[12:LANE_W], bytes == 0 ? '0 : last_out[12:LANE_W]};
      {empty, first_lane, last_lane} <= {bytes == 0, to, last_out[LANE_W-1:0]};
    end
    {m_valid, m_last} <= {due.emit, due.last};
    if (due.step) begin
      {previous, current} <= {current, rotate(s_data, shift)};
      m_keep <= (due.first ? first_keep : '1) & (due.last ? last_keep : '1);
    end
    if (rst) {active, reading} <= '0;
  end

  logic unused;
  assign unused = ^last_in[LANE_W-1:0];
endmodule
