#include "bc/grid.cuh"

#include "bc/bc1_decode.h"
#include "bc/bc1_math.h"

static __device__ const bc1_solid_table solid_table = bc1_make_solid_table();

/* Bound by instructions. The texels take 64 registers, and 128 in all keep 16 warps resident. */
template <pxk_effort Effort>
static __global__ void __launch_bounds__(PXI_BC_THREADS, 4)
    encode_bc1(const __grid_constant__ pxi_bc_list list,
               const __grid_constant__ pxi_bc_settings settings) {
    uint32_t block = pxi_bc_thread_block();
    if (block >= list.blocks)
        return;
    pxi_bc_group group = pxi_bc_find_group(&list, block, list.blocks);
    bc1_encode_group(&group, list.format, Effort, &settings, &solid_table);
}

static __global__ void __launch_bounds__(PXI_BC_THREADS)
    decode_bc1(const __grid_constant__ pxi_bc_list list) {
    if (pxi_bc_thread_block() < list.blocks)
        bc1_decode_block(&list, pxi_bc_thread_block());
}

pxk_status pxi_bc1_encode_gpu(pxi_call *call, const pxi_bc_list *list,
                              const pxi_bc_settings *settings) {
    auto kernel = settings->effort == PXK_EFFORT_FAST   ? encode_bc1<PXK_EFFORT_FAST>
                  : settings->effort == PXK_EFFORT_BEST ? encode_bc1<PXK_EFFORT_BEST>
                                                        : encode_bc1<PXK_EFFORT_DEFAULT>;
    return pxi_launch(call, kernel, pxi_bc_grid(list), *list, *settings);
}

pxk_status pxi_bc1_decode_gpu(pxi_call *call, const pxi_bc_list *list, const pxi_bc_settings *) {
    return pxi_launch(call, decode_bc1, pxi_bc_grid(list), *list);
}
