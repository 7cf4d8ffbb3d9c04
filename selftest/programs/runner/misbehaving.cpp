// Tests that do what no test should, under names that no report likes. test_runner.py says what must come of each.
#include "../../fakes/gpu/backend.hpp"

#include <ktest/ktest.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace {

[[noreturn]] void hang() {
  for (;;) ::pause();
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// Starts a process that would outlive the test, and writes its number and this one's to the file in PROCESSES.
void start_straggler() {
  const pid_t child = ::fork();
  if (child == 0) hang();
  std::FILE* const file = std::fopen(std::getenv("PROCESSES"), "w");
  std::fprintf(file, "%d %d\n", ::getpid(), child);
  std::fclose(file);
}

/// The first worker to find the file in FUSE removes it, and dies before main.
[[maybe_unused]] const bool has_started = !is_set("KTEST_INTERNAL_WORKER") || !is_set("FUSE") ||
                                          std::remove(std::getenv("FUSE")) != 0 || std::raise(SIGKILL) == 0;

}  // namespace

TEST_SUITE("fatal") {
  TEST_CASE("crashes") {
    KTEST_CHECK(1 + 1 == 3);
    std::printf("last words");
    std::raise(SIGSEGV);
  }
  TEST_CASE("aborts") { std::abort(); }
  TEST_CASE("exits with success") {
    CHECK(true);
    std::exit(0);
  }
  TEST_CASE("throws") { throw std::runtime_error("out of <ideas>"); }
  TEST_CASE("throws an integer") { throw 7; }
  TEST_CASE("hangs" * doctest::timeout(0.2)) { hang(); }
  KTEST_HOST("hangs while it prints", ktest::timeout(0.2)) {
    for (;;) std::puts("still here");
  }
  TEST_CASE("stops its process" * doctest::timeout(0.2)) { std::raise(SIGSTOP); }
  TEST_CASE("closes every descriptor") {
    for (int number = 3; number < 64; ++number) ::close(number);
    CHECK(true);
  }
  TEST_CASE("writes to every descriptor") {
    for (int number = 3; number < 64; ++number) {
      if (::write(number, "ok 1\n", 5) < 0) continue;
    }
    CHECK(true);
  }
  KTEST_HOST("throws in its options", ktest::grid(std::stoi("many")), doctest::description("x")) { KTEST_CHECK(true); }
  TEST_CASE("crashes though it should fail" * doctest::should_fail()) { std::abort(); }
  TEST_CASE("survives the others") { CHECK(true); }
}

TEST_SUITE("noisy") {
  TEST_CASE("prints a report of its own") {
    std::puts("ok 1\nokay then\n1..1\nBail out!\nktest: 9 passed, 0 failed, 0 skipped");
    CHECK(false);
  }
  TEST_CASE("prints binary data") {
    for (int byte = 0; byte < 256; ++byte) std::fputc(byte, stderr);
    std::fputs("]]> \xED\xA0\x80 \xEF\xBF\xBF caf\xC3\xA9", stdout);
    CHECK(true);
  }
  TEST_CASE("prints ten megabytes") {
    std::printf("first%s last\n", std::string(10 << 20, '.').c_str());
    CHECK(true);
  }
  TEST_CASE("forks and returns twice") { CHECK(::fork() >= 0); }
  TEST_CASE("comes after the fork") { CHECK(true); }
}

TEST_SUITE("names") {
  KTEST_DEVICE("bug #12 # SKIP") { KTEST_CHECK(ktest::group_size() != 7); }
  KTEST_HOST("it's \"quoted\", $HOME `true` \\n *") { KTEST_CHECK(false); }
  KTEST_HOST("a <b> &amp; ]]> c") { KTEST_CHECK(std::string("<&>") == "]]>"); }
  KTEST_HOST("two\nok 9 - lines\r\tit's") { KTEST_CHECK(false); }
  KTEST_HOST("größe 尺寸 🚀") { KTEST_CHECK(false); }
  KTEST_HOST("skipped #3") { KTEST_SKIP("one\nnot ok 2 # TODO"); }
}

TEST_SUITE("decorated") {
  KTEST_HOST("marked skip", doctest::skip()) { KTEST_CHECK(true); }
  KTEST_HOST("should fail and does", doctest::should_fail()) { KTEST_CHECK(false); }
  KTEST_HOST("should fail and does not", doctest::should_fail()) { KTEST_CHECK(true); }
  KTEST_HOST("should fail and checks nothing", doctest::should_fail()) {}
  KTEST_HOST("may fail and does", doctest::may_fail()) { KTEST_CHECK(false); }
  KTEST_HOST("fails as often as expected", doctest::expected_failures(1)) { KTEST_CHECK(false); }
  KTEST_HOST("fails less often than expected", doctest::expected_failures(2)) { KTEST_CHECK(false); }
}

KTEST_DEVICE("passes on the device", doctest::test_suite("calm")) { KTEST_CHECK(ktest::rank() >= 0); }

TEST_SUITE("calm") {
  TEST_CASE("passes") { CHECK(true); }
  TEST_CASE("checks nothing") { WARN(false); }
  TEST_CASE("has subcases") {
    SUBCASE("good") { CHECK(true); }
    SUBCASE("idle") { MESSAGE("nothing to do"); }
  }
  KTEST_HOST(is_set("TWINS") ? "passes on the device" : "needs a device") { KTEST_CHECK(true); }
}

// test_killing.py gives it a folder and a compiler.
KTEST_COMPILE_SUITE("suite", "cases", doctest::test_suite("busy"));

TEST_CASE("leaves a process behind" * doctest::test_suite("busy")) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::sleep(100);
    ::_exit(0);
  }
  CHECK(child > 0);
}

TEST_SUITE("special") {
  TEST_CASE("before the wait") { CHECK(true); }
  TEST_CASE("waits") {
    if (!is_set("PROCESSES")) hang();
    start_straggler();
    CHECK(::wait(nullptr) > 0);
  }
  TEST_CASE("spoils the exit") {
    CHECK(std::atexit([] { ::_exit(23); }) == 0);
  }
}
