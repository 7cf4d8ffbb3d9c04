// Runs external tools, with limits on their time and their output.
#pragma once

#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <ktest/support/child.hpp>
#include <ktest/support/descriptor.hpp>
#include <ktest/support/number.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::support {

/// A tool finds its input at this path. It is an in-memory file, so the tool can seek in it and reopen it, and nothing
/// is left behind if the tool is killed.
inline constexpr const char* tool_input_path = "/proc/self/fd/0";

/// A tool writes its product, such as a cubin, to this in-memory file.
inline constexpr const char* tool_product_path = "/proc/self/fd/1";
inline constexpr std::int64_t most_product_bytes = std::int64_t{4} << 30;

struct tool_call {
  std::string program;                 // a path; PATH is not searched
  std::vector<std::string> arguments;  // from argv[1] on
  std::string input{};
  double seconds = 60;
  std::size_t output_limit = std::size_t{16} << 20;
  bool has_product = false;                // standard output is the product, and is kept apart from the messages
  std::string folder{};                    // the working directory, if not this process's
  std::vector<std::string> environment{};  // NAME=value
};

struct tool_result {
  enum class kind { succeeded, failed, overran, not_started };  // overran: killed at a limit

  kind outcome = kind::not_started;
  std::string summary{};  // "/usr/bin/ptxas exited with status 255"
  std::string output{};   // both streams, up to the limit
  std::string product{};  // if the call has one, and succeeded
  bool was_signalled = false;
  bool is_cut = false;  // it printed more than the limit
};

/// One run of a tool.
class running_tool {
 public:
  explicit running_tool(tool_call call) : call_(std::move(call)) {}

  void start() {
    start_ = now();
    is_started_ = true;
    try {
      const descriptor input(::memfd_create("ktest-input", MFD_CLOEXEC));
      if (!input.is_open() || !write_all(input.number(), call_.input) || ::lseek(input.number(), 0, SEEK_SET) != 0) {
        throw_errno("cannot hold the input of " + call_.program);
      }
      pipe_ends output = make_pipe();
      command what{call_.program, call_.arguments};
      what.arguments.insert(what.arguments.begin(), call_.program);
      what.input = input.number();
      what.output = what.errors = output.write.number();
      if (call_.has_product) {
        product_ = descriptor(::memfd_create("ktest-product", MFD_CLOEXEC));
        if (!product_.is_open()) throw_errno("cannot hold the product of " + call_.program);
        what.output = product_.number();
      }
      what.own_group = true;
      what.folder = call_.folder;
      what.environment = call_.environment;
      process_.emplace(what);
      output_ = std::move(output.read);
    } catch (const std::system_error& error) {
      result_.summary = error.what();
    }
  }

  [[nodiscard]] bool is_started() const { return is_started_; }
  [[nodiscard]] bool is_running() const { return process_.has_value(); }
  [[nodiscard]] int output_descriptor() const { return output_.number(); }
  [[nodiscard]] tool_result& result() { return result_; }

  /// Reads the available output, and checks whether the tool has ended or reached a limit. Never blocks.
  void advance() {
    const bool ended = process_->has_ended();  // checked first, so that all its output is in the pipe by now
    const bool has_more = read_available();
    if (result_.output.size() > call_.output_limit) {
      result_.output.resize(call_.output_limit);
      cut_off(call_.output_limit);
    } else if (struct stat product{};
               ::fstat(product_.number(), &product) == 0 && product.st_size > most_product_bytes) {
      cut_off(most_product_bytes);
    } else if (!has_more && ended) {
      const ending how = process_->wait();
      result_.was_signalled = how.signal != 0;
      if (how.succeeded() && call_.has_product &&
          (::lseek(product_.number(), 0, SEEK_SET) != 0 || !read_all(product_.number(), result_.product))) {
        return finish(tool_result::kind::failed, "left a product that cannot be read");
      }
      finish(how.succeeded() ? tool_result::kind::succeeded : tool_result::kind::failed, how.describe());
    } else if (now() - start_ > call_.seconds) {
      const std::string seconds = shortest_text(static_cast<float>(call_.seconds));  // 0.3, for three times 0.1
      finish(tool_result::kind::overran, "did not finish in " + seconds + " s and was killed");
    }
  }

 private:
  static double now() {
    timespec time{};
    ::clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  bool read_available() {
    pollfd request{output_.number(), POLLIN, 0};
    if (::poll(&request, 1, 0) <= 0) return false;
    if (!read_some(output_.number(), result_.output)) output_.close();
    return output_.is_open();
  }

  void cut_off(std::uint64_t limit) {
    result_.is_cut = true;
    finish(tool_result::kind::overran, "printed more than the limit of " + size_text(limit));
  }

  void finish(tool_result::kind outcome, const std::string& how) {
    process_.reset();
    output_.close();
    product_.close();
    result_.outcome = outcome;
    result_.summary = call_.program + " " + how;
  }

  tool_call call_;
  bool is_started_ = false;
  double start_ = 0;
  std::optional<child> process_;
  descriptor output_;
  descriptor product_;
  tool_result result_;
};

using tool_runs = stable_list<running_tool>;

/// Runs the tools to their end, at most `at_once` in parallel.
inline void run_tools(tool_runs& tools, std::size_t at_once = SIZE_MAX) {
  for (;;) {
    std::vector<pollfd> outputs;
    int pause_milliseconds = 20;
    for (std::size_t index = 0; index < tools.size() && outputs.size() < at_once; ++index) {
      running_tool& tool = tools[index];
      if (!tool.is_started()) tool.start();
      if (tool.is_running()) tool.advance();
      if (!tool.is_running()) continue;
      outputs.push_back({tool.output_descriptor(), POLLIN, 0});
      if (tool.output_descriptor() < 0) pause_milliseconds = 1;  // it is about to exit, which poll would not notice
    }
    if (outputs.empty()) return;
    ::poll(outputs.data(), outputs.size(), pause_milliseconds);
  }
}

[[nodiscard]] inline tool_result run_tool(tool_call call) {
  tool_runs one;
  one.emplace(std::move(call));
  run_tools(one);
  return std::move(one[0].result());
}

}  // namespace ktest::detail::support
