/* __shared__ variables are the zero-initialised statics of the kernels' object files. */
SECTIONS {
  .sim_shared (NOLOAD) : ALIGN(8) {
    sim_shared_begin = .;
    *_cuda.cu.o(.bss .bss.*)
    . = ALIGN(8);
    sim_shared_end = .;
  }
} INSERT AFTER .bss;
