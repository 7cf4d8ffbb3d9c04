// The worker: the program, started again by its supervisor, running one test after another as it is told.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <ktest/runner/execution/case_runner.hpp>
#include <ktest/runner/execution/registry.hpp>
#include <ktest/runner/isolation/abort_watch.hpp>
#include <ktest/runner/isolation/commands.hpp>
#include <ktest/runner/isolation/fork_watch.hpp>
#include <ktest/support/descriptor.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::isolation {

/// The worker's ends of its two pipes.
struct worker_channel {
  int commands;
  int events;
};

/// The channel, if this process was started as a worker. No program that a test starts will see it.
[[nodiscard]] inline std::optional<worker_channel> take_worker_channel() {
  const char* const value = std::getenv(worker_variable);
  if (value == nullptr) return std::nullopt;
  const std::vector<std::string_view> numbers = support::split(value, ',');
  const worker_channel channel{support::parse_integer<int>(numbers.front()).value_or(-1),
                               support::parse_integer<int>(numbers.back()).value_or(-1)};
  ::unsetenv(worker_variable);
  if (::fcntl(channel.commands, F_SETFD, FD_CLOEXEC) != 0 || ::fcntl(channel.events, F_SETFD, FD_CLOEXEC) != 0) {
    throw cli::usage_error(std::string(worker_variable) + " is set, which only ktest itself may do");
  }
  return channel;
}

class worker final : report::event_sink {
 public:
  explicit worker(worker_channel channel) : channel_(channel) {}

  /// Exits instead of returning, so that what a user's main does after ktest::run happens once.
  [[noreturn]] void serve(cli::settings (*read_settings)(const std::vector<std::string>& arguments)) {
    // Buffered output would be lost when a test crashes.
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    const worker_setup setup = set_up.read(receive());
    const cli::settings run = read_settings(setup.arguments);
    const execution::catalog& all = execution::program_catalog(run);
    tests_ = execution::make_case_runner(all, setup.upcoming, run, *this);
    const core::backend* const backend = execution::program_registry().backend;
    if (backend != nullptr && backend->explain_abort != nullptr) {
      abort_watch::start([this, backend] { explain_abort(*backend); });
    }
    const report::device_report device = tests_->probe();
    std::thread([this] { await_hangup(); }).detach();
    send(ready({device, execution::digest_of(all)}));

    for (;;) {
      const report::record command = receive();
      command.kind == list_kernels.kind ? tests_->survey() : tests_->run(run_test.read(command));
      if (forks_.is_in_child()) ::_exit(0);  // a child that the test forked, and that has also reached the test's end
      std::cout.flush();
      forks_.note_finished_test();
      send(finished());
    }
  }

 private:
  void send(const report::record& message) override {
    const std::lock_guard lock(sending_);
    if (!forks_.is_in_child()) return write(message);
    forks_.send_from_child([&](bool is_late) {
      if (!is_late) return write(message);
      if (message.kind == report::failed.kind) write(report::failed_outside_test(report::failed.read(message)));
    });
  }

  void write(const report::record& message) const {
    if (support::write_all(channel_.events, report::encode(message))) return;
    std::perror("ktest: the worker cannot reach its supervisor");
    ::_exit(EXIT_FAILURE);
  }

  /// Exits when the supervisor hangs up.
  [[nodiscard]] report::record receive() {
    const std::lock_guard lock(receiving_);
    report::record message;
    while (!reader_.next(message)) {
      if (!support::read_some(channel_.commands, reader_.bytes())) std::exit(EXIT_SUCCESS);
    }
    return message;
  }

  /// The supervisor hangs up during a test that has timed out. If a kernel hangs, its failed assertions may say why.
  void await_hangup() const {
    block_signals();
    pollfd commands{channel_.commands, 0, 0};
    while (::poll(&commands, 1, -1) < 0) {
    }
    if ((commands.revents & POLLHUP) != 0 && tests_->report_partial_results()) ::_exit(EXIT_FAILURE);
  }

  /// Returns only if the abort is not the runtime's, and so is an ordinary crash.
  void explain_abort(const core::backend& backend) {
    const std::unique_lock is_running_test(receiving_, std::try_to_lock);
    if (!is_running_test) return;
    send(aborting());
    std::string output = recent_output.read(receive());
    std::replace(output.begin(), output.end(), '\0', ' ');
    const core::status cause = backend.explain_abort(output.c_str());
    if (cause.ok()) return;
    tests_->report_abort(cause);
    ::_exit(EXIT_FAILURE);
  }

  worker_channel channel_;
  fork_watch forks_{channel_.events};
  std::mutex sending_;
  std::recursive_mutex receiving_;
  report::record_reader reader_;
  std::unique_ptr<execution::case_runner> tests_;
};

}  // namespace ktest::detail::runner::isolation
