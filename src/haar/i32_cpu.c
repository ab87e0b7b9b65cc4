#include <stdint.h>

typedef int32_t haar_value;
#define HAAR_TYPE PXK_TYPE_I32
#define HAAR_INTEGER 1
#include "haar/rows.h"

const haar_cpu PXI_ISA_NAME(pxi_haar_i32) = {run_pass};
