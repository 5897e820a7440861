// The core's sources, then the proofs'. fifo_lemmas.sv goes first for its macro.
-F ../rtl/sluice.f
fifo_lemmas.sv
*.sv
--single-unit
// Lemmas name a module's states, and a proof leaves open the ports that it has no use for.
--allow-hierarchical-const
-Wno-unconnected-input-port
-Wno-unconnected-output-port
