/* Stands in for the parts that are not linked yet. */
#include "jpeg/tune/tune.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK void pxi_jpeg_tune_tables(pxk_tune t, int q, pxi_jpeg_sampling s, pxi_jpeg_tables *tables,
                               pxi_jpeg_tuning *u) {
    tables->count = 1;
}
WEAK int pxi_jpeg_tune_scans(pxk_tune t, int q, pxi_jpeg_sampling s, pxi_jpeg_scan scans[16]) {
    return 1;
}
#define PENDING(name)                                                                 \
    WEAK pxk_status name(pxi_call *call, const pxi_jpeg_job *job) {                   \
        return pxi_fail(call->context, PXK_ERROR_UNSUPPORTED, "tunes are not built"); \
    }
PENDING(pxi_jpeg_analyze_cpu)
PENDING(pxi_jpeg_choose_cpu) PENDING(pxi_jpeg_analyze_cuda) PENDING(pxi_jpeg_choose_cuda)
