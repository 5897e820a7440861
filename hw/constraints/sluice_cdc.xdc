# Constrains the core's clock crossings. Scope it to the core:
#
#   read_xdc -ref sluice_core sluice_cdc.xdc
#   set_property PROCESSING_ORDER LATE [get_files sluice_cdc.xdc]
#
# Do not also cut these clocks apart with set_clock_groups or set_false_path: both override the limits here.
#
# Every crossing ends in a sluice_sync, or in the output register of a sluice_async_fifo. The limit,
# 2.5 ns, is under one period of any clock up to 400 MHz, so the bits of a Gray count arrive in order.
# For a faster clock, lower it to that clock's period.

set sluice_first_stages [get_cells -hierarchical -filter {NAME =~ *metastable_reg* && IS_SEQUENTIAL}]
set sluice_fifo_outputs [get_cells -hierarchical -filter {NAME =~ *crossing/m_data_reg* && IS_SEQUENTIAL}]
set sluice_sources [get_cells -hierarchical -filter {IS_SEQUENTIAL && (NAME =~ *crossing/written_gray_reg* || NAME =~ *crossing/taken_gray_reg* || NAME =~ *crossing/reset_request_reg || NAME =~ *crossing/request_sync/settled_reg* || NAME =~ */reset_crossing/wanted_reg || NAME =~ */reset_crossing/ask/settled_reg* || NAME =~ */port/stallable_held_reg || NAME =~ */port/divider_reg* || NAME =~ */session/connected_reg || NAME =~ */ingest/dropping_reg)}]

set_max_delay -datapath_only -from $sluice_sources -to $sluice_first_stages 2.5

# A FIFO's words are written at least two read-clock cycles before they are read.
set_max_delay -datapath_only -from [get_cells -hierarchical -filter {NAME =~ *crossing/words_reg* && IS_PRIMITIVE}] -to $sluice_fifo_outputs 2.5

# Link-up and pause are slow levels from any clock.
set_false_path -to [get_cells -hierarchical -filter {NAME =~ *link_sync/metastable_reg* && IS_SEQUENTIAL}]
