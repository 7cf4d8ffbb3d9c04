#include <ktest/sim/parts/waves_impl.hpp>
