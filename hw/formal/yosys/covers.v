// AIGER has no cover goals, so each becomes an assertion that it is never reached, named NAME.goal.
(* techmap_celltype = "$cover" *)
module cover_as_assertion (input A, input EN);
  \$assert \_TECHMAP_REPLACE_.goal (.A(!A), .EN(EN));
endmodule
