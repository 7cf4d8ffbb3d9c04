// Removes a temporary file or folder even if this process is killed.
#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <ktest/support/child.hpp>
#include <ktest/support/descriptor.hpp>

namespace ktest::detail::support {

/// Acts only if the process dies while this object lives; otherwise the path's owner cleans up. Construct it before the
/// file or folder is created, so that there is no gap.
class removal_on_death {
 public:
  explicit removal_on_death(const std::string& path) {
    // The shell's input ends when this process does. A tool that is being killed may add one last file.
    constexpr const char* script = R"(trap '' HUP INT TERM; read -r nothing
                                      remove() { command -p rm -rf -- "$1"; }
                                      remove "$1" 2>/dev/null || { command -p sleep 1; remove "$1"; })";
    pipe_ends input = make_pipe();
    command what{"/bin/sh", {"sh", "-c", script, "ktest-clean-up", path}};
    what.input = input.read.number();
    what.errors = STDERR_FILENO;  // so that a reader of this process's output also waits for the removal
    what.own_group = what.outlives_parent = true;
    input_ = std::move(input.write);
    try {
      remover_.emplace(what);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the work itself needs no shell
    }
  }

 private:
  descriptor input_;
  std::optional<child> remover_;  // destroyed before the pipe closes
};

}  // namespace ktest::detail::support
