// What nvcc emits for sm_100. One translation unit, since the headers take longer than the tests.
#include "../libraries/cub_block.cuh"
#include "arithmetic.cuh"
#include "memory.cuh"
#include "microscaling.cuh"
#include "work_stealing.cuh"
