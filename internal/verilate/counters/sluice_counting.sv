// Only a coverage build compiles this. It counts from the end of the first reset, because the random
// state before that takes branches which no test meant to.
module sluice_counting (
    input logic clk,
    input logic rst
);
  import "DPI-C" function void counters_clear();
  import "DPI-C" function void counters_write();

  bit was_reset, counting;

  always @(posedge clk) begin
    if (rst) was_reset <= 1;
    else if (was_reset && !counting) begin
      counters_clear();
      counting <= 1;
    end
  end

  final if (counting) counters_write();
endmodule

bind sluice_sim sluice_counting counting (.clk, .rst);
