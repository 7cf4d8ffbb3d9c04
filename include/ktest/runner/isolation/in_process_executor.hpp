// Runs tests in the supervisor's own process, as --no-isolation asks, so that a debugger stops in them.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <ktest/runner/execution/case_runner.hpp>
#include <ktest/runner/isolation/test_executor.hpp>
#include <ktest/support/descriptor.hpp>

namespace ktest::detail::runner::isolation {

class in_process_executor final : public test_executor, report::event_sink {
 public:
  in_process_executor(const execution::catalog& all, const std::vector<std::size_t>& chosen, const cli::settings& run)
      : all_(all), chosen_(chosen), tests_(execution::make_case_runner(all, chosen, run, *this)) {
    std::atexit(fail_if_inside_test);
    std::at_quick_exit(fail_if_inside_test);
    // Nothing captures what tests print, and it must not become part of a report that a program reads.
    if (run.output_is_parsed()) {
      standard_output_ = support::descriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
      ::dup2(STDERR_FILENO, STDOUT_FILENO);
    }
  }

  ~in_process_executor() override {
    if (standard_output_.is_open()) ::dup2(standard_output_.number(), STDOUT_FILENO);
  }

  [[nodiscard]] report::device_report probe() override { return tests_->probe(); }

  void survey(report::result_builder& result) override {
    send_to(result);
    tests_->survey();
    send_to(between_tests_);
  }

  void run(std::size_t position, std::size_t most_failures, report::result_builder& result) override {
    const double start = monotonic_seconds();
    running_name_ = all_[chosen_[position]].doctest_case->m_name;
    send_to(result);
    tests_->run({chosen_[position], most_failures});
    send_to(between_tests_);
    running_name_ = nullptr;
    std::cout.flush();
    std::fflush(stdout);
    result.set_seconds(monotonic_seconds() - start);
  }

  void close(report::result_builder& last) override {
    const std::lock_guard lock(mutex_);
    last.append(between_tests_);
  }

 private:
  void send(const report::record& event) override {
    const std::lock_guard lock(mutex_);
    receiver_->handle(event);
  }

  void send_to(report::result_builder& receiver) {
    const std::lock_guard lock(mutex_);
    receiver_ = &receiver;
  }

  static void fail_if_inside_test() {
    if (running_name_ == nullptr) return;
    std::fflush(stdout);
    std::fprintf(stderr, "ktest: the test '%s' exited, which under --no-isolation ends the run\n", running_name_);
    ::_exit(static_cast<int>(cli::exit_status::something_failed));
  }

  static inline const char* running_name_ = nullptr;

  const execution::catalog& all_;
  const std::vector<std::size_t>& chosen_;
  std::mutex mutex_;
  report::result_builder between_tests_;
  report::result_builder* receiver_ = &between_tests_;
  std::unique_ptr<execution::case_runner> tests_;
  support::descriptor standard_output_;
};

}  // namespace ktest::detail::runner::isolation
