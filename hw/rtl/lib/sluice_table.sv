// A small table with one write port and READS combinational read ports. Any entries can be cleared
// at once, and then read as zero, or as their own index, until they are written.
// A write or clear shows in the next cycle; a clear wins over a write.
// With STEADY the reads are shallower. Each index must then have held for a cycle, and a clear, or the
// first write after it, shows a cycle later.
module sluice_table #(
    parameter type data_t         = logic [7:0],
    parameter int  DEPTH          = 8,
    parameter int  READS          = 1,
    parameter bit  CLEAR_TO_INDEX = 1'b0,
    parameter bit  STEADY         = 1'b0,
    localparam int AW             = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  logic                      clk,
    input  logic  [DEPTH-1:0]         clear,
    input  logic                      write,
    input  logic  [AW-1:0]            write_index,
    input  data_t                     write_data,
    input  logic  [READS-1:0][AW-1:0] read_index,
    output data_t [READS-1:0]         read_data
);
  localparam int W = $bits(data_t);

  logic [W-1:0] entries[2**AW];
  logic [DEPTH-1:0] cleared;

  always_ff @(posedge clk) begin
    if (write) entries[write_index] <= write_data;
    cleared <= clear | (cleared & ~(DEPTH'(write) << write_index));
  end

  for (genvar i = 0; i < READS; i++) begin : g_read
    logic [W-1:0] blank;
    assign blank = CLEAR_TO_INDEX ? W'(read_index[i]) : '0;
    logic was_cleared;
    always_ff @(posedge clk) was_cleared <= cleared[read_index[i]];
    assign read_data[i] = (STEADY ? was_cleared : cleared[read_index[i]]) ? blank : entries[read_index[i]];
  end
endmodule
