// Here kernels reach a tensor's padding, as they do on a GPU.
#include "../../fakes/gpu/backend.hpp"

#include "tensor_tests.hpp"

[[maybe_unused]] static const bool declared[] = {fake_gpu::declare(copy_rows), fake_gpu::declare(check_alignment)};
