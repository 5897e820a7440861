// Each QP's retransmit timers, visited in turn for four cycles each, or five with many QPs. A round
// is the unit of time.
//
// The fast timer runs for twice the measured round trip and 2 us, while a packet that has left asks
// for an ACK. Progress sets it back to when the last such packet left, but leaves it at least half
// its time. It doubles at each expiry, and costs no retry. The slow timer counts ticks: the timeout
// agreed in the CM, which does cost a retry, or the wait after the latest RNR NAK.
//
// With VERBS, a QP whose fast timer has expired twice in a row replays only until a packet asks for
// an ACK. So a dead peer's backlog does not take the link from the others.
module sluice_retry_timer
  import sluice_native_pkg::*;
#(
    parameter  int CLK_HZ = 322_265_625,
    parameter  int QPS    = 5,
    parameter  int PAGES  = 1024,
    parameter  int VERBS  = 0,
    localparam int QP_W   = QPS > 1 ? $clog2(QPS) : 1,
    localparam int CW     = $clog2(PAGES) + 1
) (
    input  logic            clk,
    input  logic            rst,
    input  logic            tick,
    input  logic            paused,
    input  logic [QPS-1:0]  throttled,     // by its rate, which may hold a replay back
    input  logic [QPS-1:0]  restart,
    input  logic [QPS-1:0]  sending,
    input  logic            asked,         // a packet that asks for an ACK has left
    input  logic [QP_W-1:0] asked_qp,
    input  logic [CW-1:0]   asked_count,
    input  logic            asked_again,   // it is a replay
    input  logic [QPS-1:0]  progress,
    input  logic [QPS-1:0]  nak,
    input  logic [QPS-1:0]  rnr_nak,
    input  logic [4:0]      rnr_code,
    output logic [QP_W-1:0] qp,
    input  logic [CW-1:0]   acked_count,   // these four of qp
    input  logic [4:0]      ack_timeout,
    input  logic [2:0]      retry_limit,
    input  logic [2:0]      rnr_retry_limit,
    output logic [QPS-1:0]  rnr_wait,
    output logic [QPS-1:0]  probing,       // it has asked, and sends no more until it is answered
    output logic [QPS-1:0]  timeout,       // pulses
    output logic [QPS-1:0]  exhausted,
    output status_e         exhausted_status
);
  localparam bit MANY = QPS > sluice_transport_pkg::FEW_QPS;
  localparam int PHASES = MANY ? 5 : 4;
  localparam int ROUNDS_PER_MS = CLK_HZ / (1_000 * PHASES * QPS);
  localparam int TICKS_W = MANY ? 10 : 8;  // for those of a round

  typedef logic [19:0] rounds_t;
  typedef logic [27:0] ticks_t;

  localparam rounds_t MARGIN = rounds_t'(2 * ROUNDS_PER_MS / 1000 + 1);
  localparam rounds_t UNMEASURED = rounds_t'(14 * ROUNDS_PER_MS / 1000 + 1);

  typedef struct packed {
    rounds_t age;
    rounds_t quiet;  // since a packet last asked, up to half the limit
    rounds_t limit;
    logic backed_off;
    logic [17:0] round_trip;  // 0 until measured
    logic timing;
    logic [17:0] timed_age;
    logic [CW-1:0] timed_count;
    ticks_t slow_age;
    logic resting;  // the slow timer is counting an RNR wait
    logic [2:0] retries;
    logic [2:0] rnr_retries;
  } timers_t;

  // Code 0 is 655.36 ms. From 2 on, even codes double from 20 us and odd ones from 30 us.
  function automatic logic [31:0][13:0] rnr_ticks();
    for (int code = 0; code < 32; code++) begin
      int microseconds = code == 0 ? 655_360 : code == 1 ? 10 : (code % 2 == 0 ? 10 : 15) << code / 2;
      rnr_ticks[code] = 14'(microseconds * 1000 / 65_536 + 1);
    end
  endfunction

  localparam logic [31:0][13:0] RNR_TICKS = rnr_ticks();

  logic [PHASES-1:0] phase;  // one-hot: read, count, compare, write, settle
  logic [QPS-1:0] read, asking, armed, newly_asked, replayed, progressed, refused, doubted;
  logic [QPS-1:0][4:0] rnr_codes;
  logic [TICKS_W-1:0] ticks_so_far, round_ticks;
  logic [CW-1:0] latest_asked, held_asked, held_acked;
  timers_t stored, t, next;
  logic alive, held_back, was_armed, was_asked, was_replay, saw_progress, saw_nak, must_rest, owed, endless, no_retry, no_rnr_retry;
  logic [4:0] held_timeout, held_code;
  ticks_t slow_limit;
  rounds_t fresh_limit;
  logic timed_acked, spoiled, slower, fast_expired, slow_expired, rests, rested, retry, give_up;

  assign read = QPS'(phase[0]) << qp;
  assign probing = VERBS != 0 ? doubted & armed : '0;
  assign asking = QPS'(asked) << asked_qp;

  sluice_table #(.data_t(logic [CW-1:0]), .DEPTH(QPS), .STEADY(MANY)) asked_counts (
      .clk, .clear(restart), .write(asked), .write_index(asked_qp), .write_data(asked_count),
      .read_index(qp), .read_data(latest_asked)
  );
  sluice_table #(.data_t(timers_t), .DEPTH(QPS), .STEADY(MANY)) timers (
      .clk, .clear(restart), .write(phase[3] && alive), .write_index(qp), .write_data(next),
      .read_index(qp), .read_data(stored)
  );

  function automatic logic is_after(logic [CW-1:0] a, logic [CW-1:0] b);
    return $signed(b - a) < 0;
  endfunction

  assign rests = must_rest && !t.resting;
  assign rested = t.resting && slow_expired;
  assign retry = !must_rest && slow_expired && !endless;
  assign give_up = (retry && no_retry) || (rests && no_rnr_retry);

  always_comb begin
    next = t;
    if (fast_expired || retry) next.age = '0;
    if (fast_expired) {next.backed_off, next.limit} = {1'b1, t.limit[$bits(rounds_t)-1] ? t.limit : t.limit << 1};
    else if (saw_progress || !t.backed_off) {next.backed_off, next.limit} = {1'b0, fresh_limit};
    if (t.quiet < fresh_limit >> 1 && !spoiled) next.quiet = t.quiet + 1'b1;
    if (slow_expired || rests) next.slow_age = '0;
    if (retry) next.retries = t.retries + 1'b1;
    if (rests) {next.resting, next.rnr_retries, next.retries} = {1'b1, t.rnr_retries + 1'b1, 3'd0};
    if (rested) next.resting = 1'b0;

    // Only a first transmission is timed, since a replay may get the original's ACK and seem fast.
    // A sample may still span a replay, so the estimate rises by small steps only, and falls fast.
    if (t.timing && timed_acked && !spoiled) begin
      if (t.round_trip == 0) next.round_trip = t.timed_age;
      else if (slower) next.round_trip = t.round_trip + 18'(t.round_trip[17:3]) + 1'b1;
      else next.round_trip = 18'((19'(t.round_trip) + 19'(t.timed_age)) >> 1);
    end
    if (timed_acked || spoiled) next.timing = 1'b0;
    if (!t.timing) {next.timing, next.timed_age, next.timed_count} = {was_asked && !was_replay && owed && !spoiled, 18'd0, held_asked};
  end

  always_ff @(posedge clk) begin
    phase <= {phase[PHASES-2:0], phase[PHASES-1]};
    ticks_so_far <= ticks_so_far + TICKS_W'(tick);
    if (phase[3]) qp <= qp == QP_W'(QPS - 1) ? '0 : qp + 1'b1;
    if (phase[3] && qp == QP_W'(QPS - 1)) {round_ticks, ticks_so_far} <= {ticks_so_far, TICKS_W'(tick)};

    // What happened since the QP's last visit.
    armed <= (armed & ~(nak | timeout) | asking) & sending & ~(rnr_nak | rnr_wait);
    newly_asked <= (newly_asked & ~read | asking) & sending;
    replayed <= replayed & ~asking | (asked_again ? asking : '0);
    progressed <= (progressed & ~read | progress) & sending;
    refused <= (refused & ~read | nak | rnr_nak) & sending;
    rnr_wait <= (rnr_wait & ~(QPS'(phase[3] && rested) << qp) | rnr_nak) & sending;
    for (int i = 0; i < QPS; i++) if (rnr_nak[i]) rnr_codes[i] <= rnr_code;

    if (phase[0]) begin
      {t, held_asked, held_acked, held_timeout, held_code} <= {stored, latest_asked, acked_count, ack_timeout, rnr_codes[qp]};
      {alive, was_armed, was_asked, was_replay} <= {sending[qp], armed[qp], newly_asked[qp], replayed[qp]};
      {saw_progress, saw_nak, must_rest} <= {progressed[qp], refused[qp], rnr_wait[qp]};
      held_back <= throttled[qp] && !armed[qp] && !rnr_wait[qp];
      owed <= is_after(latest_asked, acked_count);
    end
    if (phase[1] && alive) begin
      if (!was_armed || !owed || saw_nak || (saw_progress && was_asked)) t.age <= '0;
      else if (saw_progress) t.age <= t.quiet;
      else if (!paused) t.age <= t.age + 1'b1;
      if (was_asked) t.quiet <= '0;
      if (t.resting ? saw_nak : !owed || saw_progress) t.slow_age <= '0;
      else if (!paused && !held_back) t.slow_age <= t.slow_age + ticks_t'(round_ticks);
      if (!t.timed_age[17]) t.timed_age <= t.timed_age + 1'b1;
      if (saw_progress) {t.retries, t.rnr_retries} <= '0;
      timed_acked <= !is_after(t.timed_count, held_acked);
      // The timeout is 4.096 us << code, and a tick is 4.096 us << 4.
      slow_limit <= t.resting ? ticks_t'(RNR_TICKS[held_code]) : ticks_t'((32'd1 << held_timeout) >> 4) | ticks_t'(held_timeout < 4);
      endless <= held_timeout == 0;
    end
    if (phase[2] && alive) begin
      fast_expired <= t.age > t.limit && t.limit != 0;
      slow_expired <= t.slow_age > slow_limit;
      spoiled <= saw_nak || paused;  // as a sample of the round trip
      slower <= t.timed_age > t.round_trip;
      fresh_limit <= t.round_trip == 0 ? UNMEASURED : {1'b0, t.round_trip, 1'b0} + MARGIN;
      no_retry <= t.retries == retry_limit;
      no_rnr_retry <= t.rnr_retries == rnr_retry_limit && rnr_retry_limit != 7;  // 7 is without limit
    end
    doubted <= (doubted & ~(QPS'(phase[3] && (saw_progress || !owed)) << qp) | QPS'(phase[3] && fast_expired && t.backed_off) << qp) & sending;
    timeout <= QPS'(phase[3] && alive && !give_up && (fast_expired || retry)) << qp;
    exhausted <= QPS'(phase[3] && alive && give_up) << qp;
    exhausted_status <= rests ? RNR_RETRY_EXCEEDED : RETRY_EXCEEDED;
    if (rst) {phase, qp, ticks_so_far, round_ticks, alive} <= {PHASES'(1), QP_W'(0), (2 * TICKS_W + 1)'(0)};
  end
endmodule
