// The simulator as users build it, and a look at how much it has executed.
#include <ktest/sim.hpp>

unsigned long long executed_thread_instructions() {
  return ktest::detail::sim::device::process::instance().device->state.thread_instructions;
}
