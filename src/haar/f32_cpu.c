typedef float haar_value;
#define HAAR_TYPE PXK_TYPE_F32
#define HAAR_INTEGER 0
#include "haar/rows.h"

const haar_cpu PXI_ISA_NAME(pxi_haar_f32) = {run_pass};
