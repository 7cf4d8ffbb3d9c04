// A child process, which is started without a shell and never left running.
#pragma once

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <string>
#include <vector>

#include <ktest/support/descriptor.hpp>

namespace ktest::detail::support {

struct command {
  std::string program;                     // a path; PATH is not searched
  std::vector<std::string> arguments;      // from argv[0] on
  std::vector<std::string> environment{};  // NAME=value; these add to or replace this process's variables
  int input = -1;                          // descriptors for the standard streams; -1 is /dev/null
  int output = -1;
  int errors = -1;
  std::vector<int> inherited{};  // further descriptors to pass on, under the same numbers
  bool own_group = false;        // a process group of its own: Ctrl-C misses it, and its descendants die with it
  std::string folder{};          // the working directory, if not this process's
  bool outlives_parent = false;  // survives if the parent is killed, but not if `child` is destroyed
};

/// How a process ended.
struct ending {
  int status = 0;  // if it exited
  int signal = 0;  // if it was killed

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0; }

  /// "exited with status 3", "was killed by signal 11 (Segmentation fault)".
  [[nodiscard]] std::string describe() const {
    if (signal == 0) return "exited with status " + std::to_string(status);
    return "was killed by signal " + std::to_string(signal) + " (" + ::strsignal(signal) + ")";
  }
};

class child {
 public:
  /// Throws std::system_error when the program cannot be started.
  explicit child(const command& what) : own_group_(what.own_group) {
    const std::vector<char*> arguments = pointers(what.arguments, nullptr);
    const std::vector<char*> environment = pointers(what.environment, environ);
    const descriptor null(::open("/dev/null", O_RDWR | O_CLOEXEC));
    pipe_ends exec_error = make_pipe();
    if (what.own_group && !what.outlives_parent) parent_pipe_ = make_pipe();
    const pid_t parent = ::getpid();

    id_ = ::fork();
    if (id_ < 0) throw_errno("cannot start " + what.program);
    if (id_ == 0) {
      prepare(what, null.number(), parent);
      if (what.folder.empty() || ::chdir(what.folder.c_str()) == 0) {
        ::execve(what.program.c_str(), arguments.data(), environment.data());
      }
      const char error = static_cast<char>(errno);
      ::_exit(write_all(exec_error.write.number(), {&error, 1}) ? 127 : 126);
    }
    exec_error.write.close();
    if (std::string error; read_some(exec_error.read.number(), error)) {
      kill();
      errno = static_cast<unsigned char>(error[0]);
      throw_errno("cannot start " + what.program);
    }
  }
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child() { kill(); }

  [[nodiscard]] bool has_ended() const { return is_reaped_ || peek(WNOHANG); }

  ending wait() {
    if (!is_reaped_) peek(0);
    return kill();
  }

  /// Kills it if it is still running, and returns how it ended.
  ending kill() {
    if (is_reaped_) return ending_;
    // Until it is reaped, its id cannot be reused, and neither can that of its group.
    ::kill(own_group_ ? -id_ : id_, SIGKILL);
    int state = 0;
    while (::waitpid(id_, &state, 0) < 0 && errno == EINTR) {
    }
    ending_ = WIFSIGNALED(state) ? ending{0, WTERMSIG(state)} : ending{WEXITSTATUS(state), 0};
    is_reaped_ = true;
    return ending_;
  }

 private:
  /// Whether it has ended, without reaping it.
  bool peek(int flags) const {
    siginfo_t info{};
    while (::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOWAIT | flags) != 0) {
      if (errno != EINTR) return true;
    }
    return info.si_pid != 0;
  }

  static std::vector<char*> pointers(const std::vector<std::string>& first, char** rest) {
    std::vector<char*> result;
    result.reserve(first.size() + 1);
    for (const std::string& text : first) result.push_back(const_cast<char*>(text.c_str()));
    for (; rest != nullptr && *rest != nullptr; ++rest) {
      bool is_replaced = false;
      for (const std::string& own : first) is_replaced |= std::strncmp(own.c_str(), *rest, own.find('=') + 1) == 0;
      if (!is_replaced) result.push_back(*rest);
    }
    result.push_back(nullptr);
    return result;
  }

  /// Runs between fork and exec, so it makes only async-signal-safe calls.
  void prepare(const command& what, int null, pid_t parent) const {
    if (what.own_group) ::setpgid(0, 0);
    if (!what.outlives_parent) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (parent_pipe_.read.is_open()) kill_group_with_parent();
    if (::getppid() != parent) ::_exit(127);
    std::signal(SIGPIPE, SIG_DFL);
    int target = 0;
    for (const int source : {what.input, what.output, what.errors}) ::dup2(source < 0 ? null : source, target++);
    for (const int number : what.inherited) ::fcntl(number, F_SETFD, 0);
  }

  /// PR_SET_PDEATHSIG does not reach grandchildren. But when one end of a pipe closes, the kernel signals the owner of
  /// the other end, which may be a process group. Only the parent holds the two ends, so they close however it dies.
  void kill_group_with_parent() const {
    for (const int end : {parent_pipe_.read.number(), parent_pipe_.write.number()}) {
      ::fcntl(end, F_SETOWN, -::getpid());
      ::fcntl(end, F_SETSIG, SIGKILL);
      ::fcntl(end, F_SETFL, O_ASYNC);
    }
  }

  pid_t id_ = -1;
  bool own_group_;
  pipe_ends parent_pipe_;
  bool is_reaped_ = false;
  ending ending_;
};

}  // namespace ktest::detail::support
