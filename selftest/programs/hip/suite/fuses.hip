// EXPECT: amdgcn
// ONLY: gfx1030
// CHECK: v_fma{{c?}}_f32
__global__ void fuse(float* x) { x[0] = x[1] * x[2] + x[3]; }
