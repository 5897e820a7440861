// Once half the send buffer is in use, stops the growth of each backlog that waits for its rate,
// until it has gone. Slow QPs would otherwise starve fast ones. It takes effect after one cycle.
module sluice_ration #(
    parameter  int QPS         = 5,
    parameter  int PATIENT_QPS = 4,  // the first QPs, whose requests can wait and hold up no other's
    parameter  int PAGES       = 1024,
    localparam int PAGE_W      = $clog2(PAGES)
) (
    input  logic                       clk,
    input  logic                       paused,
    input  logic [QPS-1:0]             limited,
    input  logic [QPS-1:0]             throttled,
    input  logic [QPS-1:0]             unsent,
    input  logic [PAGE_W:0]            pages_in_use,
    input  logic [QPS-1:0]             pool_room,
    input  logic [QPS-1:0][PAGE_W-1:0] pool_spare,
    output logic [QPS-1:0]             room,
    output logic [QPS-1:0][PAGE_W-1:0] spare
);
  logic [QPS-1:0] slow, rationed;

  assign slow = paused ? limited : throttled;

  always_ff @(posedge clk) rationed <= int'(pages_in_use) >= PAGES / 2 ? (rationed | slow) & unsent : '0;

  // The other QPs keep their room, because a request may already be on its way for the space that they showed.
  for (genvar qp = 0; qp < QPS; qp++) begin : g_qp
    assign room[qp] = pool_room[qp] && !(qp < PATIENT_QPS && rationed[qp]);
    assign spare[qp] = rationed[qp] ? '0 : pool_spare[qp];
  end
endmodule
