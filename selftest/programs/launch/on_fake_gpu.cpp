// The portable tests, on the backend that was made for them.
#include "../../fakes/gpu/backend.hpp"

#include <ktest/ktest.hpp>

#include <unistd.h>

static void fault() { throw fake_gpu::kernel_error{fake_gpu::illegal_address}; }

static void spin() {
  for (;;) ::pause();
}

#define BOUNDED_TO_100
#include "device_tests.hpp"
#include "host_tests.hpp"

[[maybe_unused]] static const bool declared[] = {fake_gpu::declare(add),           fake_gpu::declare(store),
                                                 fake_gpu::declare(copy_one),      fake_gpu::declare(check_below),
                                                 fake_gpu::declare(require_below), fake_gpu::declare(trap_above),
                                                 fake_gpu::declare(fault_at),      fake_gpu::declare(bounded, 100)};
