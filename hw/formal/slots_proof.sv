// sluice_stream writes only inside a lent slot: each WRITE with a payload continues the oldest loan
// of this connection that no record has ended, with its rkey, and ends within its size.
module slots_proof
  import sluice_native_pkg::*;
  import sluice_stream_pkg::*;
#(
    parameter int DATA_W = 512,
    parameter int LOANS  = 4
) (
    input logic        tick,
    input logic [19:0] liveness_ticks,
    input event_t      notice,
    input logic        command_ready,
    input logic        heard,
    input receive_t    receive,
    input logic        wr_ready
);
  localparam int BYTES = DATA_W / 8;
  localparam int RECORD_BEATS = (RECORD_BYTES + BYTES - 1) / BYTES;
  localparam int CHUNKS = dut.issuer.CHUNKS;
  localparam int LOAN_W = $clog2(LOANS), CHUNK_W = $clog2(CHUNKS);

  typedef logic [LOAN_W:0] count_t;
  typedef logic [33:0] bytes_t;  // too wide for any sum here to wrap

  logic clk, rst, running, busy, wr_valid;
  work_request_t wr;

  power_up power (.*);
  sluice_stream #(.DATA_W(DATA_W), .SENSOR_W(DATA_W), .FIFO_BYTES(8192), .LOANS(LOANS)) dut (
      .clk, .rst, .tick, .liveness_ticks, .busy, .notice, .command_ready, .heard, .receive, .wr_valid, .wr_ready, .wr
  );

  // The connection manager offers a request only once the last connection is closed and the stream
  // has since been seen not busy.
  typedef enum logic [2:0] {CLOSED, DRAINING, FREE, REQUESTING, ASKED, ESTABLISHED} phase_e;

  phase_e phase;
  logic told;

  assign told = notice.valid && notice.qp == 0;

  always_ff @(posedge clk) begin
    if (phase == CLOSED) phase <= DRAINING;
    if (phase == DRAINING && !busy) phase <= FREE;
    if (told && notice.kind == EVENT_REQUEST) phase <= notice.last ? ASKED : REQUESTING;
    if (told && notice.kind == EVENT_ESTABLISHED) phase <= ESTABLISHED;
    if (told && notice.kind == EVENT_CLOSED) phase <= CLOSED;
    if (rst) phase <= FREE;
  end

  always_comb if (running) begin
    if (told && notice.kind == EVENT_REQUEST) request_waits_for_the_stream: assume (phase inside {FREE, REQUESTING});
    if (told && notice.kind == EVENT_ESTABLISHED) connection_follows_a_request: assume (phase == ASKED);
    if (dut.valid && !dut.word.gap) word_is_no_wider_than_the_bus: assume (dut.word.bytes <= BYTES);
  end

  // The loans as the host sees them, taken where sluice_loans has decoded them.
  typedef struct packed {
    slot_t slot;
    target_t target;
  } loan_t;

  loan_t loans[LOANS];
  loan_t loan;
  count_t lent, ended, oldest;
  logic [31:0] filled;
  logic writes, records;

  assign writes = wr_valid && wr.opcode != WR_SEND && wr.length != 0;
  assign records = wr_valid && wr.opcode == WR_SEND && wr.id >= 16'(RECORD_WHOLE);
  assign oldest = ended + count_t'(records);
  assign loan = loans[LOAN_W'(oldest)];

  always_ff @(posedge clk) begin
    if (dut.lent.push) {loans[LOAN_W'(lent)], lent} <= {dut.lent.new_slot, dut.lent.new_target, lent + 1'b1};
    if (writes && wr_ready) filled <= filled + wr.length;
    if (records && wr_ready) {ended, filled} <= {oldest, 32'd0};
    if (rst || dut.opening) {lent, ended, filled} <= '0;
  end

  always_comb if (running) begin
    if (writes) begin
      writes_to_a_loan: assert (lent != oldest && wr.rkey == loan.target.rkey);
      writes_in_address_order: assert (wr.address == loan.target.address + 64'(filled));
      writes_inside_the_slot: assert (bytes_t'(filled) + bytes_t'(wr.length) <= bytes_t'(loan.slot.bytes));
    end
    if (phase inside {FREE, REQUESTING, ASKED}) nothing_outlives_its_connection: assert (!wr_valid);

    fills_a_slot_with_a_longer_frame: cover (writes && filled + wr.length == loan.slot.bytes && dut.ingest.faults.truncated);
    writes_after_a_disconnection: cover (writes && phase == DRAINING);
  end

  // Lemmas. A mark says which loan a chunk belongs to, and where in the slot it starts.
  typedef struct packed {
    count_t loan;
    logic [31:0] offset;
  } mark_t;

  localparam int STORING = dut.ingest.STORING, CLOSING = dut.ingest.CLOSING, RECORDING = dut.ingest.RECORDING;

  mark_t marks[CHUNKS];   // beside the issuer's queue of chunks
  mark_t newest, coming;  // of the next chunk into that queue, and of what is being gathered
  count_t started;
  loan_t current;
  logic [LOANS-1:0] targets_held;
  logic [CHUNKS-1:0] chunks_held;
  logic [LOAN_W-1:0] slots_head, targets_head;
  logic [CHUNK_W-1:0] chunks_head;
  logic storing, closing, recording, in_frame, ends_record, still;
  bytes_t stored_bytes;
  int chunks_to_come;

  function automatic mark_t after(mark_t mark, chunk_t chunk);
    if (chunk.kind == PAYLOAD) return {mark.loan, mark.offset + 32'(chunk.bytes)};
    return {mark.loan + count_t'(chunk.kind != PROBE), 32'd0};
  endfunction

  function automatic logic is_sound(mark_t mark, chunk_t chunk);
    if (chunk.kind == PROBE) return mark.offset == 0;
    return count_t'(mark.loan - oldest) < count_t'(started - oldest) && (chunk.kind != PAYLOAD
        || bytes_t'(mark.offset) + bytes_t'(chunk.bytes) <= bytes_t'(loans[LOAN_W'(mark.loan)].slot.bytes));
  endfunction

  fifo_lemmas #(.DEPTH(LOANS)) slots (`FIFO_STATE(dut.lent.slots), .head(slots_head), .holds());
  fifo_lemmas #(.DEPTH(LOANS)) targets (`FIFO_STATE(dut.lent.targets), .head(targets_head), .holds(targets_held));
  fifo_lemmas #(.DEPTH(CHUNKS)) chunks (`FIFO_STATE(dut.issuer.chunk_fifo), .head(chunks_head), .holds(chunks_held));

  assign coming = dut.issuer.closed ? after(newest, dut.issuer.new_chunk) : newest;
  assign current = loans[LOAN_W'(coming.loan)];
  assign storing = dut.ingest.state == STORING;
  assign closing = dut.ingest.state == CLOSING;
  assign recording = dut.ingest.state == RECORDING;
  assign in_frame = storing || closing || recording;
  assign ends_record = !in_frame && dut.close && dut.kind >= RECORD_WHOLE;
  assign still = !in_frame && !dut.ingest.probing && !dut.close;
  assign stored_bytes = bytes_t'(coming.offset) + bytes_t'(dut.issuer.gathered) + bytes_t'(dut.stored_bytes);
  // Even if `room` stays low.
  assign chunks_to_come = int'(dut.issuer.closed) + (recording ? 1 + int'(dut.close) : int'(dut.stored_bytes != 0) + (in_frame ? 2 : 0));

  always_ff @(posedge clk) begin
    if (dut.slot_ready) started <= started + 1'b1;
    if (dut.issuer.closed) marks[dut.issuer.chunk_fifo.write_address] <= newest;
    newest <= coming;
    if (rst || dut.opening) {started, newest} <= '0;
  end

  always_comb if (running) begin
    connects_when_told: assert (phase <= ESTABLISHED && (!dut.connected || phase == ESTABLISHED));
    if (dut.opening) opens_on_a_request: assert (phase inside {FREE, REQUESTING, ASKED});
    else packet_size_is_steady: assert (dut.payload_bytes == {dut.session.sizes & ~(dut.session.sizes >> 1), 8'd0});
    if (phase inside {FREE, REQUESTING, ASKED}) drains_before_a_request: assert (still && !dut.issuer_busy && !dut.check_alive);
    if (dut.ingest.probed) probes_when_connected: assert (phase inside {ESTABLISHED, CLOSED} && !dut.ingest.probing);
    if (in_frame || ends_record) probes_before_frames: assert (!dut.ingest.probing && (dut.ingest.probed || !dut.connected));

    if (dut.lent.left != 0) reads_one_field: assert ((dut.lent.field & (dut.lent.field - 1'b1)) == 0 && (!dut.lent.push || dut.lent.field == 0));
    if (dut.lent.push) takes_no_more_than_fit: assert (dut.lent.open_loans < LOANS);
    slots_are_counted: assert (slots_head == LOAN_W'(started) && dut.held_loans == count_t'(lent - started));
    targets_are_counted: assert (targets_head == LOAN_W'(oldest) && dut.lent.open_loans == count_t'(lent - oldest));
    target_outlives_its_slot: assert (dut.held_loans <= dut.lent.open_loans && (dut.lent.targets.m_valid || (!dut.slot_valid && started == oldest)));
    if (dut.slot_valid) slot_is_the_next: assert (dut.slot == loans[slots_head].slot);
    if (dut.lent.targets.m_valid) target_is_the_oldest: assert (dut.target == loan.target);

    frame_has_the_newest_slot: assert (started == count_t'(coming.loan + count_t'(in_frame || ends_record)));
    if (in_frame || ends_record) frame_has_a_loan: assert (started != oldest);
    if (in_frame) record_names_the_slot: assert (dut.ingest.slot_id == current.slot.id);
    if (storing) knows_what_still_fits: assert (dut.ingest.slot_ends == (dut.ingest.slot_words == 0)
        && stored_bytes + bytes_t'({dut.ingest.slot_words, dut.ingest.slot_tail}) <= bytes_t'(current.slot.bytes));
    if (in_frame && dut.ingest.beat == 0) begin
      frame_fits: assert (stored_bytes <= bytes_t'(current.slot.bytes));
      frame_is_payload: assert (dut.kind == PAYLOAD && dut.close == recording && (!recording || dut.stored_bytes == 0));
    end else if (in_frame) begin
      record_is_one_chunk: assert (recording && dut.ingest.beat < RECORD_BEATS && dut.kind >= RECORD_WHOLE && !dut.close
          && dut.stored_bytes == BYTES && dut.issuer.gathered == BYTES * (dut.ingest.beat - 1));
    end else if (ends_record) begin
      record_ends: assert (dut.stored_bytes != 0);
    end else begin
      only_probes_between_frames: assert (coming.offset == 0 && (dut.stored_bytes != 0 ? dut.kind == PROBE : !dut.close));
    end
    if (still) nothing_is_gathered: assert (dut.issuer.gathered == 0 && dut.stored_bytes == 0);
    chunk_is_under_a_packet: assert ((dut.issuer.gathered & dut.payload_bytes) == 0 && dut.payload_bytes[7:0] == 0);

    chunks_fit: assert (int'(dut.issuer.chunks) + chunks_to_come <= CHUNKS && (!dut.room || dut.issuer.chunks <= CHUNKS - 8));
    if (dut.issuer.closed) new_chunk_is_sound: assert (is_sound(newest, dut.issuer.new_chunk));
    if (dut.issuer.chunk_valid) chunk_is_the_oldest: assert (dut.issuer.chunk == dut.issuer.chunk_fifo.ram.memory[chunks_head]);
    issuer_is_at_the_oldest: assert ({oldest, dut.issuer.position} == (dut.issuer.chunks != 0 ? marks[chunks_head] : newest));
    position_is_what_was_offered: assert (dut.issuer.position == (records ? '0 : writes ? filled + wr.length : filled));
  end

  for (genvar i = 0; i < LOANS; i++) begin : g_loan
    always_comb if (running && targets_held[i])
      is_kept: assert (loans[i] == {dut.lent.slots.ram.memory[i], dut.lent.targets.ram.memory[i]});
  end

  for (genvar i = 0; i < CHUNKS; i++) begin : g_chunk
    localparam int NEXT = (i + 1) % CHUNKS;
    chunk_t chunk;

    assign chunk = dut.issuer.chunk_fifo.ram.memory[i];
    always_comb if (running && chunks_held[i]) begin
      fits_its_slot: assert (is_sound(marks[i], chunk));
      leads_to_the_next: assert (after(marks[i], chunk) == (dut.issuer.chunk_fifo.write_address == NEXT ? newest : marks[NEXT]));
    end
  end
endmodule
