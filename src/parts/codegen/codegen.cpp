#include <ktest/codegen/codegen_impl.hpp>
