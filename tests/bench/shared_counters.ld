SECTIONS {
  .counters : ALIGN(4096) {
    counters_start = .;
    *(.bss.__gcov0.*)
    . = ALIGN(4096);
    counters_end = .;
  }
} INSERT BEFORE .bss;
