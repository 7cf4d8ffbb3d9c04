// Lets tests that name only this one header of CUDA compile as HIP.
#include <hip/hip_fp16.h>
