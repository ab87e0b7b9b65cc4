typedef float haar_value;
#define HAAR_TYPE PXK_TYPE_F32
#define HAAR_INTEGER 0
#include "haar/kernels.cuh"

pxk_status pxi_haar_launch_f32(pxi_call *call, const haar_pass *pass) {
    return launch_pass(call, pass);
}
