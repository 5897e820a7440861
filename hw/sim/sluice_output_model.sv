// A sink on an output port, which takes beats at a set rate and sends Go each frame in chunks. The
// description is that of the first beat. A reset of the core abandons the frame under way.
module sluice_output_model
  import sluice_bridge_pkg::*;
#(
    parameter int INDEX = 0,
    parameter int WIDTH = 512
) (
    input  logic               clk,
    input  logic               tvalid,
    output bit                 tready,
    input  logic [  WIDTH-1:0] tdata,
    input  logic [WIDTH/8-1:0] tkeep,
    input  logic               tlast,
    input  logic               error,
    input  logic [      223:0] description,
    input  logic               connected
);
  localparam int CHANNEL = CH_OUTPUT + INDEX;
  localparam int CHUNK_BYTES = 32768;
  localparam int RESET_CYCLES = 8;  // for the core's reset to cross into this clock's domain

  typedef enum int {
    STATUS,
    START,
    MORE,
    END
  } report_e;

  int resetting = RESET_CYCLES, written;
  longint credit;
  bit rst = 1, in_frame, flagged, was_connected;

  sluice_handshake_check #(.NAME("output_t"), .WIDTH(WIDTH * 9 / 8 + 226)) check (
      .clk, .rst, .valid(tvalid), .ready(tready),
      .payload({error, tlast, description, tkeep, tdata})
  );

  function automatic void report(report_e kind, bit flag);
    bridge_send(CHANNEL, longint'(kind), longint'(flag), 0, 0);
    written = 0;
  endfunction

  function automatic void take_beat();
    if (tkeep != '1 && !(tlast && (tkeep & (tkeep + 1'b1)) == '0))
      bridge_fail("output_tkeep is partial before the last beat, or does not fill from bit 0");
    if (!in_frame) begin
      bridge_write(CHANNEL, $bits(description) / 8, beat_t'(description));
      report(START, 0);
      flagged = 0;
    end
    bridge_write(CHANNEL, $countones(tkeep), beat_t'(tdata));
    written += WIDTH / 8;
    flagged |= error;
    in_frame = !tlast;
    if (tlast) report(END, flagged);
    else if (written >= CHUNK_BYTES) report(MORE, 0);
  endfunction

  always @(posedge clk) begin
    if (bridge_setting(SET_RUNNING) == 0) resetting = RESET_CYCLES;
    else if (resetting != 0) resetting--;

    if (resetting != 0) begin
      bridge_discard(CHANNEL);
      in_frame = 0;
    end else if (tvalid && tready) begin
      credit -= ONE;
      take_beat();
    end
    if (was_connected != (connected && resetting == 0)) begin
      if (in_frame) report(MORE, 0);
      was_connected = !was_connected;
      report(STATUS, was_connected);
    end

    if (credit < ONE) credit += bridge_setting(SET_OUTPUT_RATE + INDEX);
    if (bridge_stall(SET_OUTPUT_STALL + INDEX)) tready <= 0;
    else tready <= credit >= ONE && resetting == 0;
    rst <= resetting != 0;
  end
endmodule
