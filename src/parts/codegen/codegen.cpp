#include <ktest/codegen/implementation.hpp>
