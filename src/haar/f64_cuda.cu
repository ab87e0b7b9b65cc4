typedef double haar_value;
#define HAAR_TYPE PXK_TYPE_F64
#define HAAR_INTEGER 0
#include "haar/kernels.cuh"

pxk_status pxi_haar_launch_f64(pxi_call *call, const haar_pass *pass) {
    return launch_pass(call, pass);
}
