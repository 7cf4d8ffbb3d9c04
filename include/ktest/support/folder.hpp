// Listing folders, writing files, and temporary folders.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/clean_up.hpp>
#include <ktest/support/descriptor.hpp>
#include <ktest/support/path.hpp>

namespace ktest::detail::support {

/// The names in a folder, sorted by their bytes. Throws std::system_error.
[[nodiscard]] inline std::vector<std::string> list_folder(const std::string& folder) {
  dirent** entries = nullptr;
  const auto by_bytes = [](const dirent** left, const dirent** right) {
    return std::strcmp((*left)->d_name, (*right)->d_name);
  };
  const int count = ::scandir(folder.c_str(), &entries, nullptr, by_bytes);
  if (count < 0) throw_errno(folder);
  std::vector<std::string> names;
  for (int index = 0; index < count; ++index) {
    names.push_back(entries[index]->d_name);
    std::free(entries[index]);
  }
  std::free(static_cast<void*>(entries));
  return names;
}

/// As `mkdir -p`. Throws std::system_error.
inline void make_folders(const std::string& folder) {
  if (folder.empty() || is_folder(folder)) return;
  make_folders(parent_of(folder));
  if (::mkdir(folder.c_str(), 0777) != 0 && !is_folder(folder)) throw_errno("cannot make " + folder);
}

/// Replaces a file atomically: it has either its old content or all of the new. Throws std::system_error.
inline void replace_file(const std::string& path, std::string_view content) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && ::access(path.c_str(), W_OK) != 0) throw_errno("cannot write " + path);
  make_folders(parent_of(path));
  const std::string draft = join_paths(parent_of(path), ".ktest-draft-" + std::to_string(::getpid()));
  const removal_on_death of_draft(draft);
  ::unlink(draft.c_str());
  const descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.is_open() && (!exists || ::fchmod(file.number(), old.st_mode & ALLPERMS) == 0) &&
      write_all(file.number(), content) && ::fsync(file.number()) == 0 && ::rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  const int error = errno;
  ::unlink(draft.c_str());
  errno = error;
  throw_errno("cannot write " + path);
}

/// A temporary folder, which is removed when this is destroyed or the process dies. Members throw std::system_error.
class scratch_folder {
 public:
  explicit scratch_folder(const std::string& parent) : path_(join_paths(parent, fresh_name())), when_killed_(path_) {
    if (::mkdir(path_.c_str(), 0700) != 0) throw_errno("cannot make a temporary folder in " + parent);
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    const auto remove = [](const char* path, const struct stat*, int, FTW*) {
      return static_cast<void>(std::remove(path)), 0;
    };
    // A tool that has just been killed may add one last file.
    for (int attempt = 0; attempt < 3; ++attempt) ::nftw(path_.c_str(), remove, 16, FTW_DEPTH | FTW_PHYS);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Returns the file's full path.
  std::string write(const std::string& name, std::string_view content) const {
    std::string whole = join_paths(path_, name);
    make_folders(parent_of(whole));
    const descriptor file(::open(whole.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!file.is_open() || !write_all(file.number(), content)) throw_errno("cannot write " + whole);
    return whole;
  }

 private:
  /// The name is needed before the folder exists, which rules out mkdtemp.
  static std::string fresh_name() {
    std::uint64_t number = 0;
    if (::getentropy(&number, sizeof number) != 0) throw_errno("cannot name a temporary folder");
    return "ktest-" + std::to_string(number);
  }

  std::string path_;
  removal_on_death when_killed_;
};

}  // namespace ktest::detail::support
