// As many small host tests as TESTS says. They are registered as KTEST_HOST does it, but in a loop, so that one
// program serves every count.
#include "../fakes/gpu/backend.hpp"

#include <ktest/ktest.hpp>

#include <cstdlib>
#include <string>

namespace {

bool register_tests() noexcept {
  namespace core = ktest::detail::core;
  const char* const count = std::getenv("TESTS");
  for (int i = 0; count != nullptr && i < std::stoi(count); ++i) {
    const core::test_entry entry{core::test_kind::host,
                                 {__FILE__, i + 1},
                                 &ktest::detail::dsl::this_file,
                                 false,
                                 [](core::description&) {},
                                 [] { KTEST_CHECK(ktest::device().warp_size > 0); },
                                 nullptr};
    core::register_test(entry, ("test " + std::to_string(i)).c_str(),
                        doctest_detail_test_suite_ns::getCurrentTestSuite());
  }
  return true;
}

[[maybe_unused]] const bool registered = register_tests();

}  // namespace
