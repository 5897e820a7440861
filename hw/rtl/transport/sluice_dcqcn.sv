// DCQCN's reaction to CNPs: each QP's rate, which starts from its pace or else the line rate.
// docs/congestion.md gives the algorithm. Each microsecond starts a round of visits, of five cycles
// a QP, and a round is the unit of time.
module sluice_dcqcn
  import sluice_transport_pkg::*;
#(
    parameter  int QPS  = 5,
    localparam int QP_W = QPS > 1 ? $clog2(QPS) : 1
) (
    input  logic                    clk,
    input  logic                    rst,
    input  logic                    microsecond,
    input  dcqcn_t                  tuning,
    input  mbps_t [QPS-1:0]         paces,       // 0 for none
    input  logic [QPS-1:0]          sending,
    input  logic [QPS-1:0]          notified,    // pulses
    input  logic                    sent,
    input  logic [QP_W-1:0]         sent_qp,
    input  sluice_net_pkg::length_t sent_bytes,
    output logic                    rate_write,
    output logic [QP_W-1:0]         rate_qp,
    output rate_t                   rate,
    output logic [QPS-1:0]          limited,     // by a pace or a cut
    output logic                    cut          // with rate_write
);
  typedef struct packed {
    rate_t rate;
    rate_t target;
    logic [15:0] alpha;  // a fraction
    logic [15:0] age;  // since the last cut or the last raise by the timer
    logic [7:0] respite;  // rounds until the next cut may come
    logic [2:0] timer_raises;  // these two since the last cut, up to the threshold
    logic [2:0] byte_raises;
    logic raised;
  } state_t;

  logic [4:0] phase;  // one-hot: read, start afresh, multiply, change, settle
  logic [QP_W-1:0] qp;
  logic owed, alpha_round;
  logic [7:0] alpha_age;
  logic [QPS-1:0] slowed, to_cut, marked, bytes_passed, cutting_now;
  state_t stored, s;
  mbps_t pace, ceiling, floor;
  logic was_slowed, fresh, cutting, by_timer, by_bytes, raising;
  logic [11:0] step;
  logic [15:0] alpha_rise;
  logic [27:0] rate_by_alpha;
  logic [25:0] alpha_by_gain;

  assign rate = s.rate;
  assign cutting_now = QPS'(phase[3] && cutting) << qp;
  assign raising = by_timer || by_bytes;

  sluice_lookup #(.data_t(state_t), .DEPTH(QPS)) states (
      .clk, .write(rate_write), .write_index(rate_qp), .write_data(s), .read_index(qp), .read_data(stored)
  );

  // Bytes since the last cut or the last raise that they brought.
  logic [23:0] bytes_so_far, bytes;
  logic [QP_W-1:0] bytes_qp;
  logic counted, enough;

  assign enough = bytes > 24'(tuning.bytes);

  sluice_table #(.data_t(logic [23:0]), .DEPTH(QPS)) byte_counts (
      .clk, .clear(cutting_now | ~slowed), .write(counted), .write_index(bytes_qp), .write_data(enough ? '0 : bytes),
      .read_index(sent_qp), .read_data(bytes_so_far)
  );

  always_ff @(posedge clk) begin
    {counted, bytes_qp} <= {sent && !(phase[3] && cutting && sent_qp == qp), sent_qp};
    bytes <= bytes_so_far + 24'(sent_bytes);
    bytes_passed <= (bytes_passed & ~(QPS'(phase[3] && by_bytes) << qp) | QPS'(counted && enough) << bytes_qp) & ~cutting_now & slowed;
    to_cut <= (to_cut & ~cutting_now | notified) & sending & {QPS{tuning.enable}};
    marked <= marked & ~(QPS'(phase[2] && alpha_round) << qp) | notified;

    phase <= phase << 1;
    if (phase[4]) {phase[0], qp} <= qp == QP_W'(QPS - 1) ? '0 : {1'b1, qp + 1'b1};
    if (phase == 0 && owed) begin
      {phase[0], owed} <= 2'b10;
      {alpha_round, alpha_age} <= alpha_age >= tuning.alpha_interval ? {1'b1, 8'd1} : {1'b0, alpha_age + 1'b1};
    end
    if (microsecond) owed <= 1'b1;

    if (phase[0]) {s, was_slowed, pace, ceiling} <= {stored, slowed[qp], paces[qp], paces[qp] != 0 ? paces[qp] : tuning.line_rate};
    if (phase[1]) begin
      fresh <= 1'b0;
      floor <= tuning.min_rate < ceiling ? tuning.min_rate : ceiling;
      if (!was_slowed || s.rate >= rate_t'(ceiling))
        {fresh, s.rate, s.target, s.alpha} <= {1'b1, rate_t'(ceiling), rate_t'(ceiling), 16'hffc0};
      s.age <= s.age + 1'b1;
      if (s.respite != 0) s.respite <= s.respite - 1'b1;
    end
    if (phase[2]) begin
      rate_by_alpha <= s.rate * s.alpha[15:6];
      alpha_by_gain <= s.alpha * tuning.gain;
      alpha_rise <= marked[qp] && tuning.gain != 0 ? {tuning.gain - 1'b1, 6'h3f} : '0;  // just short of reaching 1
      cutting <= to_cut[qp] && (fresh || s.respite == 0);
      by_timer <= !fresh && !to_cut[qp] && s.age >= tuning.timer;
      by_bytes <= !fresh && !to_cut[qp] && bytes_passed[qp];
      case ({s.timer_raises >= tuning.threshold, s.byte_raises >= tuning.threshold})
        2'b00: step <= '0;
        2'b11: step <= tuning.hyper_step;
        default: step <= tuning.step;
      endcase
    end
    if (phase[3]) begin
      if (alpha_round && !fresh) s.alpha <= s.alpha - alpha_by_gain[25:10] + alpha_rise;
      if (raising) {s.target, s.raised} <= {s.target + rate_t'(step), 1'b1};
      if (by_timer) s.age <= '0;
      if (by_timer && s.timer_raises < tuning.threshold) s.timer_raises <= s.timer_raises + 1'b1;
      if (by_bytes && s.byte_raises < tuning.threshold) s.byte_raises <= s.byte_raises + 1'b1;
      if (cutting) begin
        s.rate <= s.rate - rate_t'(rate_by_alpha[27:11]);
        if (s.raised) s.target <= s.rate;
        s.respite <= tuning.cut_interval;
        {s.age, s.timer_raises, s.byte_raises, s.raised} <= '0;
      end
    end
    if (phase[4]) begin
      if (raising) s.rate <= rate_t'((19'(s.rate) + 19'(s.target) + 1'b1) >> 1);
      else if (cutting && s.rate < rate_t'(floor)) s.rate <= rate_t'(floor);
    end

    {rate_write, rate_qp, cut} <= {phase[4], qp, phase[4] && cutting};
    if (phase[4]) slowed[qp] <= cutting || !fresh;
    if (rate_write) limited[rate_qp] <= slowed[rate_qp] || pace != 0;
    for (int i = 0; i < QPS; i++) if (!sending[i] || !tuning.enable) slowed[i] <= 1'b0;
    if (rst) {phase, qp, owed, alpha_age, limited} <= '0;
  end

  logic unused;
  assign unused = ^{rate_by_alpha[10:0], alpha_by_gain[9:0]};
endmodule
