// Judges a claim against a region: key, protection domain, rights and bounds.
// Three cycles of latency. Its inputs hold until the answer, which then lasts as long as they do.
module sluice_region_check
  import sluice_verbs_pkg::*;
  import sluice_jobs_pkg::*;
(
    input  logic     clk,
    input  claim_t   claim,
    input  region_t  region,
    output logic     allowed,
    output address_t located  // in memory
);
  logic entitled, below, wraps;
  logic [63:0] offset;
  logic [64:0] claim_end, reach;

  always_ff @(posedge clk) begin
    entitled <= region.valid && claim.key == region.key && claim.domain == region.domain && (claim.needs & ~region.access) == 0;
    {below, offset} <= 65'(claim.address) - 65'(region.start);
    claim_end <= 65'(claim.address) + 65'(claim.length);

    reach <= 65'(offset) + 65'(claim.length);
    wraps <= claim_end[64] && claim_end[31:0] != 0;
    located <= region.address + offset;

    allowed <= entitled && !below && !wraps && reach <= 65'(region.length);
  end

  logic unused;
  assign unused = ^claim_end[63:32];
endmodule
