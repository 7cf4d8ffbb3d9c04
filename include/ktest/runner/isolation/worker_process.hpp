// The supervisor's side of one worker: starts it, exchanges records with it, and reads what it prints.
#pragma once

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include <ktest/runner/isolation/commands.hpp>
#include <ktest/support/child.hpp>
#include <ktest/support/descriptor.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::runner::isolation {

/// This program, under its own name if that name still refers to this file, so that `ps` and debuggers show it.
[[nodiscard]] inline std::string own_executable() {
  const std::string link = "/proc/self/exe";
  const std::string path = support::real_path(link);
  struct stat running{};
  struct stat named{};
  const bool same = ::stat(link.c_str(), &running) == 0 && ::stat(path.c_str(), &named) == 0 &&
                    running.st_dev == named.st_dev && running.st_ino == named.st_ino;
  return same ? path : link;
}

/// A plain fork would not do: a static initialiser may have started the GPU's runtime, which does not survive one.
class worker_process {
 public:
  worker_process() : process_(command()) {
    commands_.read.close();
    events_.write.close();
    output_.write.close();
  }

  /// If the worker is gone, receive() will say so.
  void send(const report::record& message) const {
    static_cast<void>(support::write_all(commands_.write.number(), report::encode(message)));
  }

  /// Tells an idle worker to exit, and a busy one to report what it has so far and then exit.
  void hang_up() { commands_.write.close(); }

  /// Returns false if no record has come after a short wait. What was printed before a record is read before it.
  [[nodiscard]] bool receive(report::record& into) {
    if (next_record(into)) return true;
    // The pipes cannot tell of the worker's end, since a child of the test may hold them open.
    const bool had_ended = process_.has_ended();
    const int milliseconds = had_ended ? 0 : events_.read.is_open() ? 50 : 1;
    std::array<pollfd, 2> pipes{{{events_.read.number(), POLLIN, 0}, {output_.read.number(), POLLIN, 0}}};
    ::poll(pipes.data(), pipes.size(), milliseconds);

    const bool has_events = pipes[0].revents != 0;
    if (has_events && !support::read_some(events_.read.number(), reader_.bytes())) events_.read.close();
    drain_output();
    gone_ = had_ended && !has_events;
    return next_record(into);
  }

  [[nodiscard]] std::string take_output() { return std::exchange(new_output_, {}); }

  /// Whether it has ended, and all that it sent has been received.
  [[nodiscard]] bool is_gone() const { return gone_; }

  /// Ends it, and whatever it started, and says how it ended.
  support::ending kill() {
    const support::ending how = process_.kill();
    // The shell that removes its temporary folders keeps the output open until it is done. A daemon may never close it.
    constexpr int most_milliseconds = 3000;
    pollfd output{output_.read.number(), 0, 0};
    if (!how.succeeded() && output_.read.is_open()) ::poll(&output, 1, most_milliseconds);
    return how;
  }

 private:
  [[nodiscard]] support::command command() const {
    const int commands = commands_.read.number();
    const int events = events_.write.number();
    // The arguments as they were before a user's main took out its own, which it will want again in the worker.
    support::command worker{own_executable(), support::words_at_start("cmdline")};
    worker.environment = {std::string(worker_variable) + "=" + std::to_string(commands) + "," + std::to_string(events)};
    worker.output = worker.errors = output_.write.number();
    worker.inherited = {commands, events};
    worker.own_group = true;
    return worker;
  }

  /// Only the runtime's message tells why it is aborting a worker, and the worker cannot read its own output.
  [[nodiscard]] bool next_record(report::record& into) {
    if (!reader_.next(into)) return false;
    if (into.kind != aborting.kind) return true;
    send(recent_output(recent_output_));
    return reader_.next(into);
  }

  /// One read empties a pipe of the usual size, and a test that never stops printing must not stop the clock.
  void drain_output() {
    pollfd output{output_.read.number(), POLLIN, 0};
    if (::poll(&output, 1, 0) <= 0) return;
    std::string bytes;
    if (!support::read_some(output.fd, bytes)) output_.read.close();
    new_output_ += bytes;
    recent_output_ += bytes;
    recent_output_.erase(0, recent_output_.size() - std::min(recent_output_.size(), most_recent_bytes));
  }

  static constexpr std::size_t most_recent_bytes = 1 << 14;

  support::pipe_ends commands_ = support::make_pipe();
  support::pipe_ends events_ = support::make_pipe();
  support::pipe_ends output_ = support::make_pipe();
  support::child process_;
  report::record_reader reader_;
  std::string new_output_;
  std::string recent_output_;
  bool gone_ = false;
};

}  // namespace ktest::detail::runner::isolation
