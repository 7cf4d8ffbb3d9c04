// Keeps the beginning and the end of what a test prints.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/support/text.hpp>

namespace ktest::detail::runner::report {

inline constexpr std::size_t most_output_bytes = 1 << 16;

class captured_output {
 public:
  void append(std::string_view bytes) {
    text_.append(bytes);
    if (text_.size() > 2 * most_output_bytes) shorten();
  }

  [[nodiscard]] std::string take() {
    if (text_.size() > most_output_bytes) shorten();
    if (dropped_ > 0) text_.insert(most_output_bytes / 2, "\n[" + support::counted(dropped_, "byte") + " left out]\n");
    return std::move(text_);
  }

 private:
  void shorten() {
    dropped_ += text_.size() - most_output_bytes;
    text_.erase(most_output_bytes / 2, text_.size() - most_output_bytes);
  }

  std::string text_;
  std::size_t dropped_ = 0;
};

}  // namespace ktest::detail::runner::report
