// Writing files, and a temporary folder to write them in.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include <ktest/support/clean_up.hpp>
#include <ktest/support/descriptor.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::support {

namespace fs = std::filesystem;

/// Absolute, and without links as far as it exists.
[[nodiscard]] inline fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : result;
}

/// Whatever happens, the file has either its old content or all of the new. Throws std::system_error.
inline void replace_file(const fs::path& path, std::string_view content) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && ::access(path.c_str(), W_OK) != 0) throw_errno("cannot write " + path.string());
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) throw std::system_error(error, "cannot make " + path.parent_path().string());

  const fs::path draft = path.parent_path() / (".ktest-draft-" + std::to_string(::getpid()));
  const removal_on_death of_draft(draft);
  ::unlink(draft.c_str());
  const descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.is_open() && (!exists || ::fchmod(file.number(), old.st_mode & ALLPERMS) == 0) &&
      write_all(file.number(), content) && ::fsync(file.number()) == 0 && ::rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  error.assign(errno, std::generic_category());
  ::unlink(draft.c_str());
  throw std::system_error(error, "cannot write " + path.string());
}

/// Gone with all that it holds when this is, or the process. Every member throws std::system_error.
class scratch_folder {
 public:
  explicit scratch_folder(const fs::path& parent) : path_(parent / fresh_name()), when_killed_(path_) {
    if (::mkdir(path_.c_str(), 0700) != 0) throw_errno("cannot make a temporary folder in " + parent.string());
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    // A tool that has just been killed may add one last file.
    std::error_code error;
    for (int attempt = 0; attempt < 3; ++attempt) fs::remove_all(path_, error);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  /// Gives the file's whole path.
  fs::path write(const fs::path& name, std::string_view content) const {
    fs::path whole = path_ / name;
    fs::create_directories(whole.parent_path());
    const descriptor file(::open(whole.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!file.is_open() || !write_all(file.number(), content)) throw_errno("cannot write " + whole.string());
    return whole;
  }

 private:
  /// mkdtemp would tell the name only once the folder is there.
  static std::string fresh_name() {
    std::uint64_t number = 0;
    if (::getentropy(&number, sizeof number) != 0) throw_errno("cannot name a temporary folder");
    return "ktest-" + std::to_string(number);
  }

  fs::path path_;
  removal_on_death when_killed_;
};

}  // namespace ktest::detail::support
