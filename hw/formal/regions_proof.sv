// sluice_regions allows a claim only if the region that was last written to its entry has its key and
// domain, gives its rights and holds all its bytes, and it then locates it in that region's memory.
// The solver follows any one entry. The arithmetic here is wide enough never to wrap.
module regions_proof
  import sluice_verbs_pkg::*;
  import sluice_jobs_pkg::*;
#(
    parameter  int REGIONS = 2,
    localparam int AW      = $clog2(REGIONS)
) (
    input region_t [1:0] offers,
    input logic          wants_check,
    input claim_t        next_claim,
    input logic [AW-1:0] any_entry
);
  typedef logic [65:0] wide_t;

  logic clk, rst, running, hold, check, checked, allowed;
  logic [1:0] s_done;
  logic [5:0] checking;  // one-hot
  logic [AW-1:0] followed;
  region_t [1:0] s_region;
  region_t region;  // what the followed entry should hold
  claim_t claim;
  address_t located;

  power_up power (.*);
  sluice_regions #(.REGIONS(REGIONS)) dut (.clk, .rst, .s_region, .s_done, .hold, .quiet(checking == 0), .check, .claim, .checked, .allowed, .located);

  assign check = checking[0];

  // The clients hold their changes. The judge starts nothing during a hold, and keeps its claim.
  always_ff @(posedge clk) begin
    for (int i = 0; i < 2; i++) begin
      if (!s_region[i].valid || s_done[i]) s_region[i] <= offers[i];
      if (s_done[i] && s_region[i].key[AW-1:0] == followed) region <= s_region[i];
    end
    checking <= checking << 1;
    if (checking == 0 && wants_check && !hold) {checking, claim} <= {6'd1, next_claim};
    if (rst) {checking, region.valid, followed} <= {7'd0, any_entry};
  end

  wide_t first, after, start;
  logic entitled, inside_region, is_followed;

  assign {first, after, start} = {wide_t'(claim.address), wide_t'(claim.address) + wide_t'(claim.length), wide_t'(region.start)};
  assign inside_region = first >= start && after <= start + wide_t'(region.length) && after <= wide_t'(1) << 64;
  assign entitled = region.valid && claim.key == region.key && claim.domain == region.domain && (claim.needs & region.access) == claim.needs;
  assign is_followed = claim.key[AW-1:0] == followed;

  always_comb if (running) begin
    answers_each_check: assert (checked == checking[5]);
    if (checked && allowed && is_followed) begin
      is_entitled: assert (entitled);
      is_in_bounds: assert (inside_region);
      is_located: assert (located == address_t'(region.address + (claim.address - region.start)));

      ends_at_the_last_byte: cover (claim.length > 1 && first > start && after == start + wide_t'(region.length));
      ends_at_the_top: cover (claim.length != 0 && after == wide_t'(1) << 64);
    end
    if (checked && !allowed && is_followed) refuses_only_with_cause: assert (!entitled || !inside_region);

    // Lemmas.
    one_check_at_a_time: assert ((checking & (checking - 1'b1)) == 0 && (checking == 0 || !(dut.state inside {dut.EMPTY, dut.WRITE, dut.REST})));
    changes_are_held: assert (!(dut.state inside {dut.HOLD, dut.DRAIN, dut.WRITE}) || s_region[dut.owner].valid);
    if (dut.state inside {dut.DRAIN, dut.WRITE}) writes_its_entry: assert (dut.entry == s_region[dut.owner].key[AW-1:0]);
    if (dut.state == dut.EMPTY) nothing_is_set_yet: assert (!region.valid);
    if (dut.state != dut.EMPTY || dut.entry > followed) entry_is_right: assert (is_the_region(dut.regions.memory[followed]));
    delay_is_right: assert (checking[4:1] == {
      dut.until_checked.g_stage[3].held, dut.until_checked.g_stage[2].held, dut.until_checked.g_stage[1].held, dut.until_checked.g_stage[0].held
    });
    if (is_followed && checking[5:1] != 0) was_read: assert (is_the_region(dut.regions.word));
    if (is_followed && checking[5:2] != 0) is_shown: assert (is_the_region(dut.regions.read_data));
    if (is_followed && checking[5:3] != 0) begin
      first_step: assert (dut.bounds.entitled == entitled);
      if (region.valid) offset_is_right: assert ({dut.bounds.below, dut.bounds.offset} == 65'(first - start) && dut.bounds.claim_end == 65'(after));
    end
    if (is_followed && checking[5:4] != 0 && region.valid) second_step: assert (dut.bounds.wraps == after > wide_t'(1) << 64
        && dut.bounds.reach == 65'(dut.bounds.offset) + 65'(claim.length) && located == region.address + dut.bounds.offset);
  end

  function automatic logic is_the_region(logic [$bits(region_t)+19:0] entry);
    return region.valid ? region_t'(entry) == region : !entry[$bits(region_t)-1];
  endfunction
endmodule
