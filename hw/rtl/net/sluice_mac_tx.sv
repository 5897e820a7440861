// Feeds the MAC from a pipeline that cannot stall at once. `hold` asks the pipeline to stop while
// there is room for what is under way, and to go on while there is enough left to leave no gap.
// That is good for a pipeline of up to 13 stages. No frame starts while `blocked`.
// Two cycles of latency, one beat a cycle.
module sluice_mac_tx #(
    parameter int DATA_W = 512
) (
    input  logic                clk,
    input  logic                rst,
    input  logic                s_valid,
    input  logic                s_last,
    input  logic [6:0]          s_bytes,  // with s_last
    input  logic [DATA_W-1:0]   s_data,
    output logic                hold,
    input  logic                blocked,
    output logic                mac_valid,
    input  logic                mac_ready,
    output logic [DATA_W-1:0]   mac_data,
    output logic [DATA_W/8-1:0] mac_keep,
    output logic                mac_last,
    output logic                frame_sent,
    output logic [6:0]          bytes_sent
);
  localparam int BYTES = DATA_W / 8;
  localparam int DEPTH = 32;

  typedef struct packed {
    logic last;
    logic [BYTES-1:0] keep;
    logic [6:0] bytes;
    logic [DATA_W-1:0] data;
  } entry_t;

  entry_t entry, head;
  logic head_valid, open, taken;
  logic [$clog2(DEPTH):0] level;

  assign entry = '{
      last: s_last, keep: s_last ? ~({BYTES{1'b1}} << s_bytes) : '1, bytes: s_last ? s_bytes : 7'(BYTES), data: s_data
  };

  sluice_fifo #(.data_t(entry_t), .DEPTH(DEPTH)) fifo (
      .clk, .rst, .s_valid, .s_data(entry), .m_valid(head_valid), .m_ready(mac_ready && open), .m_data(head), .level
  );

  assign mac_valid = head_valid && open;
  assign {mac_last, mac_keep, mac_data} = {head.last, head.keep, head.data};
  assign taken = mac_valid && mac_ready;

  always_ff @(posedge clk) begin
    hold <= level >= 17;
    if (!mac_valid || (mac_ready && mac_last)) open <= !blocked;
    frame_sent <= taken && mac_last;
    bytes_sent <= taken ? head.bytes : '0;
    if (rst) open <= 1'b0;
  end
endmodule
