#include <ktest/sim/amdgcn/translate_impl.hpp>
