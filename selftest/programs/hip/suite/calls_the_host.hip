// EXPECT: compile-error
// ONLY: gfx90a
// CHECK: call to __host__ function from __global__ function
int on_host();
__global__ void call(int* x) { *x = on_host(); }
