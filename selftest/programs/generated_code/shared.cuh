// What one fixture defines and another uses.
#pragma once

__global__ void foreign(int* value);
__global__ void linked_foreign(int* value);
__device__ int far_away(int value);
