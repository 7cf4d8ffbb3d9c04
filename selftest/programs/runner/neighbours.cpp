// Tests that leave something behind for the next one, on the fake GPU. test_neighbours.py runs them in pairs.
#include "../../fakes/gpu/backend.hpp"

#include <ktest/ktest.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>

namespace {

/// A thread that lives as long as the process, and runs one job at a time.
class pool {
 public:
  static void run(void (*job)()) {
    static const bool started = (std::thread(work).detach(), true);
    job_ = started ? job : nullptr;
    while (job_ != nullptr) ::usleep(100);
  }

 private:
  [[noreturn]] static void work() {
    for (;; ::usleep(100)) {
      if (job_ == nullptr) continue;
      job_.load()();
      job_ = nullptr;
    }
  }

  static inline std::atomic<void (*)()> job_{nullptr};
};

std::atomic<int> stage{0};

/// Starts a thread that makes its check only during the next test.
void check_later(bool holds) {
  stage = 1;
  std::thread([holds] {
    while (stage != 2) ::usleep(100);
    KTEST_CHECK(holds);
    stage = 0;
  }).detach();
}

void let_earlier_thread_finish() {
  int waiting = 1;
  if (!stage.compare_exchange_strong(waiting, 2)) return;
  while (stage != 0) ::usleep(100);
}

void leak(double share) {
  static auto& kept = *new std::vector<ktest::buffer<char>>;
  kept.emplace_back(static_cast<std::size_t>(share * static_cast<double>(ktest::device().memory_bytes)));
}

__global__ void store(int* to, int index) { to[index] = 1; }
[[maybe_unused]] const bool declared = fake_gpu::declare(store);

}  // namespace

TEST_CASE("leaves a thread that passes") {
  CHECK(true);
  check_later(true);
}

TEST_CASE("leaves a thread that fails") {
  CHECK(true);
  check_later(false);
}

TEST_CASE("checks nothing") { let_earlier_thread_finish(); }

TEST_CASE("checks something") {
  CHECK(true);
  let_earlier_thread_finish();
}

static int child_pipe[2];

/// The child makes its check once `finish_child` is called.
static void start_child(bool holds) {
  if (::pipe(child_pipe) != 0 || ::fork() != 0) return;
  char signal = 0;
  if (::read(child_pipe[0], &signal, 1) == 1) KTEST_CHECK(holds);
  ::_exit(0);
}

static void finish_child() {
  if (::write(child_pipe[1], "x", 1) != 1 || ::wait(nullptr) < 0) FAIL("there is no child");
}

TEST_CASE("leaves a child that passes") {
  start_child(true);
  CHECK(true);
}

TEST_CASE("leaves a child that fails") {
  start_child(false);
  CHECK(true);
}

TEST_CASE("lets the child go on") { finish_child(); }

TEST_CASE("waits for a child that passes") {
  start_child(true);
  finish_child();
}

TEST_CASE("waits for a child that fails") {
  start_child(false);
  finish_child();
}

TEST_CASE("starts the pool") {
  pool::run([] { KTEST_CHECK(true); });
}
TEST_CASE("passes in the pool") {
  pool::run([] { KTEST_CHECK(true); });
}
TEST_CASE("fails in the pool") {
  pool::run([] { CHECK(1 == 2); });
}

KTEST_HOST("leaks a little") {
  leak(0.2);
  std::printf("process %d\n", ::getpid());
  KTEST_CHECK(true);
}

KTEST_HOST("leaks much") {
  leak(0.5);
  std::printf("process %d\n", ::getpid());
  KTEST_CHECK(true);
}

KTEST_HOST("needs a little") {
  std::printf("process %d\n", ::getpid());
  KTEST_CHECK(ktest::buffer<char>(10).size() == 10);
}

KTEST_HOST("needs nearly all") { KTEST_CHECK(ktest::buffer<char>(ktest::device().memory_bytes / 10 * 9).size() > 0); }
KTEST_HOST("needs too much") { KTEST_CHECK(ktest::buffer<char>(ktest::device().memory_bytes * 2).size() > 0); }

KTEST_HOST("overruns two of many buffers") {
  static auto& all = *new std::vector<ktest::buffer<int>>;
  for (std::size_t size = 1; size <= 100; ++size) all.emplace_back(size, 0);
  for (int round : ktest::each("round", {0, 1, 2})) ktest::launch(store, {1, 1}, all[4], round == 1 ? 5 : 0);
  ktest::launch(store, {1, 1}, all[49].data(), 50);
}
