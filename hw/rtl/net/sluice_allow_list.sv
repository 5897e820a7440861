// Says whether the packet on the narrow bus comes from an allowed address. With no entry in use, all do.
// The answer is there two cycles after the source address, and holds until the next packet's.
module sluice_allow_list
  import sluice_net_pkg::*;
(
    input  logic          clk,
    input  subnet_t [3:0] entries,
    input  narrow_t       word,
    output logic          allowed
);
  logic [3:0] used, covers;

  always_ff @(posedge clk) begin
    if (word.index == WORD_IP_SOURCE) begin
      for (int i = 0; i < 4; i++) begin
        used[i] <= entries[i].mask != 0;
        covers[i] <= ((word.data ^ entries[i].address) & entries[i].mask) == 0;
      end
    end
    allowed <= used == 0 || (used & covers) != 0;
  end

  logic unused;
  assign unused = ^{word.last, word.vlan};
endmodule
