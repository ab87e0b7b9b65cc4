#include <stdint.h>

typedef int32_t haar_value;
#define HAAR_TYPE PXK_TYPE_I32
#define HAAR_INTEGER 1
#include "haar/kernels.cuh"

pxk_status pxi_haar_launch_i32(pxi_call *call, const haar_pass *pass) {
    return launch_pass(call, pass);
}
