// Answers ARP requests for our address.
// Takes a packet from the narrow bus, then needs seven cycles of the narrow transmit buffer.
module sluice_arp
  import sluice_net_pkg::*;
#(
    parameter int VERBS = 0
) (
    input  logic       clk,
    input  logic       rst,
    input  mac_t       our_mac,
    input  ip_t        our_ip,
    output logic       s_ready,
    input  logic       s_valid,
    input  narrow_t    s_word,
    output narrow_tx_t tx,
    input  logic       granted,
    input  arp_question_t arp_question,
    output logic       arp_taken,
    output arp_answer_t arp_answer,
    output logic       foreign,   // the packet was no request for our address
    output logic       conflict   // its sender claims our address
);
  localparam logic [31:0] ETHERNET_IPV4 = {16'd1, ETHERTYPE_IPV4};
  localparam logic [31:0] REQUEST = 32'h0604_0001, REPLY = 32'h0604_0002;

  logic well_formed, answering;
  mac_t mac;
  ip_t ip;
  logic [2:0] index;
  logic [255:0] answer;  // first word highest

  assign s_ready = !answering;
  assign answer = {ETHERNET_IPV4, REPLY, our_mac, our_ip, mac, ip, 32'd0};
  assign tx = '{
      request: answering, write: answering, index: 9'(index), data: answer[{~index, 5'd0}+:32], send: granted && index == 6,
      reply: '{kind: FRAME_ARP, mac: mac, ip: '0, bytes: 11'(ARP_BYTES), default: '0}
  };

  always_ff @(posedge clk) begin
    foreign <= 1'b0;
    conflict <= s_valid && s_word.last && ip == our_ip && mac != our_mac;
    if (s_valid) begin
      case (s_word.index)
        2: well_formed <= s_word.data == ETHERNET_IPV4;
        3: well_formed <= well_formed && s_word.data == REQUEST;
        4: mac[47:16] <= s_word.data;
        5: {mac[15:0], ip[31:16]} <= s_word.data;
        6: ip[15:0] <= s_word.data[31:16];
        default: ;
      endcase
      if (s_word.last) {answering, foreign} <= well_formed && s_word.data == our_ip ? 2'b10 : 2'b01;
    end
    index <= granted ? index + 1'b1 : '0;
    if (tx.send || rst) answering <= 1'b0;
  end

  logic unused;
  assign unused = ^{s_word.vlan, arp_question, VERBS};
  assign {arp_taken, arp_answer} = '0;
endmodule
