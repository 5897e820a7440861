// The send buffer's free pages, and how many each QP may take. A QP has a reserve of its own, then
// draws on a shared part, up to a cap that leaves the others enough to fill the link.
// With VERBS, packets that found room take a while to come. Some pages are set aside for them, and a QP
// may have several on their way only while there is `plenty`.
// One page out and one back a cycle. `room` lags by five cycles, for which it keeps two pages spare.
module sluice_page_pool
  import sluice_transport_pkg::*;
#(
    parameter  int QPS    = 5,
    parameter  int PAGES  = 1024,
    parameter  int VERBS  = 0,
    localparam int QP_W   = QPS > 1 ? $clog2(QPS) : 1,
    localparam int PAGE_W = $clog2(PAGES)
) (
    input  logic                       clk,
    input  logic                       rst,
    input  logic                       take,
    input  logic [QP_W-1:0]            take_qp,
    output logic [PAGE_W-1:0]          take_page,
    input  logic                       free,
    input  logic [QP_W-1:0]            free_qp,
    input  logic [PAGE_W-1:0]          free_page,
    input  logic [QPS-1:0]             withhold,  // show no room
    output logic [QPS-1:0]             room,      // for a packet of any size
    output logic [QPS-1:0][PAGE_W-1:0] spare,     // pages that can be filled with `room` staying high
    output logic                       plenty,
    output logic [QPS-1:0]             holding,
    output logic [PAGE_W:0]            in_use
);
  localparam int OVERDRAFT = VERBS != 0 ? (OVERDRAFT_PACKETS + 2) * PACKET_PAGES : 0;
  localparam int SHARED = PAGES - OVERDRAFT - QPS * (RESERVE_PAGES + 1);  // each QP also owns the page that it fills next
  localparam int CAP = VERBS != 0 ? RESERVE_PAGES + SHARED / 3 : PAGES * 9 / 16;
  localparam int MARGIN = PACKET_PAGES + 1;

  typedef logic signed [PAGE_W+1:0] pages_t;

  // Pages that were never used come from a counter, so the list needs no filling after reset.
  logic [PAGE_W:0] untouched, unused_level;
  logic [PAGE_W-1:0] recycled;
  logic unused_valid;

  assign take_page = untouched[PAGE_W] ? recycled : untouched[PAGE_W-1:0];

  sluice_fifo #(.data_t(logic [PAGE_W-1:0]), .DEPTH(PAGES)) free_list (
      .clk, .rst, .s_valid(free), .s_data(free_page),
      .m_valid(unused_valid), .m_ready(take && untouched[PAGE_W]), .m_data(recycled), .level(unused_level)
  );

  logic [QPS-1:0] taken, freed, borrows, repays, old_borrows, old_repays;
  logic took, gave, borrowed, repaid;
  pages_t shared, unspoken;  // less the margin

  // An overdraft does not touch the reserves.
  assign unspoken = VERBS != 0 && shared < pages_t'(-MARGIN) ? pages_t'(-MARGIN) : shared;

  always_ff @(posedge clk) begin
    if (take && !untouched[PAGE_W]) untouched <= untouched + 1'b1;
    {took, gave} <= {take, free};
    taken <= QPS'(take) << take_qp;
    freed <= QPS'(free) << free_qp;
    plenty <= shared > 0;
    {old_borrows, old_repays} <= {borrows, repays};
    {borrowed, repaid} <= QPS > FEW_QPS && VERBS != 0 ? {|old_borrows, |old_repays} : {|borrows, |repays};
    if (borrowed != repaid) shared <= shared + (borrowed ? -1 : 1);
    if (took != gave) in_use <= in_use + {{PAGE_W{gave}}, 1'b1};
    if (rst) {untouched, shared, in_use} <= {(PAGE_W + 1)'(QPS), pages_t'(SHARED - MARGIN), (PAGE_W + 1)'(0)};
  end

  for (genvar qp = 0; qp < QPS; qp++) begin : g_qp
    pages_t own;  // what is left of the reserve; negative when borrowing
    pages_t under_cap, available, least;

    assign borrows[qp] = taken[qp] && !freed[qp] && own <= 0;
    assign repays[qp] = freed[qp] && !taken[qp] && own < 0;
    assign least = under_cap < available ? under_cap : available;

    always_ff @(posedge clk) begin
      if (taken[qp] != freed[qp]) own <= own + (taken[qp] ? -1 : 1);
      if (rst) own <= pages_t'(RESERVE_PAGES);
      under_cap <= own + pages_t'(CAP - RESERVE_PAGES - MARGIN);
      available <= unspoken + (own < 0 ? '0 : own);
      room[qp] <= under_cap > 0 && available > 0 && !withhold[qp];
      spare[qp] <= under_cap < 0 || available < 0 ? '0 : least[PAGE_W-1:0];
      holding[qp] <= own != pages_t'(RESERVE_PAGES) || taken[qp];
    end

    logic unused;
    assign unused = ^least[PAGE_W+:2];
  end
endmodule
