#include <ktest/sim/parts/decoding.hpp>
