// A timer for each QP, with its retries. `deadline` is right two cycles after `qp` or a start.
module sluice_cm_timers
  import sluice_cm_pkg::*;
#(
    parameter  int QPS   = 5,
    parameter  int VERBS = 0,
    localparam int QP_W  = QPS > 1 ? $clog2(QPS) : 1
) (
    input  logic            clk,
    input  logic            rst,
    input  logic            tick,
    input  logic [QP_W-1:0] qp,
    input  logic            start,
    input  timer_e          how,
    input  patience_t       agreed,
    input  logic [4:0]      mra_timeout,
    output deadline_t       deadline
);
  localparam logic [4:0] HURRIED_TIMEOUT = 5'd14;  // 67 ms
  localparam patience_t FOR_ARP = '{timeout: 5'd16, retries: 4'd7};  // 268 ms

  logic [21:0] now, started, elapsed, too_long;
  patience_t left, next;

  always_comb begin
    case (how)
      TIMER_ANSWER: next = '{ANSWER_TIMEOUT, '0};
      TIMER_RETRY: next = '{left.timeout, left.retries - 1'b1};
      TIMER_EXTEND: next = '{mra_timeout, left.retries};
      TIMER_HURRY: next = '{HURRIED_TIMEOUT, left.retries};
      default: next = agreed;
    endcase
    if (VERBS != 0 && how == TIMER_ARP) next = FOR_ARP;
    if (VERBS != 0 && how == TIMER_RESUME) next.retries = left.retries - 1'b1;
  end

  sluice_lookup #(.data_t(logic [21+$bits(patience_t):0]), .DEPTH(QPS)) timers (
      .clk, .write(start && how != TIMER_KEEP), .write_index(qp), .write_data({now, next}), .read_index(qp), .read_data({started, left})
  );

  always_ff @(posedge clk) begin
    // A timeout is 4.096 us << code, and a tick is 4.096 us << 4. Codes are held to 1 ms to 69 s.
    elapsed <= now - started;
    too_long <= '1 << (left.timeout > ANSWER_TIMEOUT ? ANSWER_TIMEOUT - 5'd4 : left.timeout < 8 ? 5'd4 : left.timeout - 5'd4);
    deadline <= '{expired: (elapsed & too_long) != 0, has_retries: left.retries != 0, leisurely: left.timeout > HURRIED_TIMEOUT};
    now <= rst ? '0 : now + 22'(tick);
  end
endmodule
