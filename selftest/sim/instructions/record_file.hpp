// The text in which a device's results are kept. docs/hardware.md describes it.
#pragma once

#include <charconv>
#include <cstddef>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "form.hpp"
#include "judge.hpp"

namespace instructions {

struct record {
  bool is_from_hardware = false;
  std::string device;
  std::map<std::string, std::vector<word>> operands;  // by signature
  std::vector<const form*> forms;
  std::map<const form*, std::vector<word>> results;

  /// `device` ends in it, as in ", sm_90". 0 if not.
  [[nodiscard]] int architecture() const {
    const std::size_t start = device.rfind("sm_");
    int found = 0;
    if (start != std::string::npos) std::from_chars(device.data() + start + 3, device.data() + device.size(), found);
    return found;
  }

  void add(const form& which, const std::vector<word>& its_results) {
    forms.push_back(&which);
    results[&which] = its_results;
  }
};

inline constexpr std::string_view record_heading = "ktest instruction record ";
inline constexpr std::string_view record_version = "1";

/// FNV-1a. It shows damage and careless edits, not forgery.
class checksum {
 public:
  void add_line(std::string_view line) {
    for (const char each : line) add(each);
    add('\n');
  }

  [[nodiscard]] std::string text() const { return hexadecimal(state_); }

 private:
  void add(char byte) { state_ = (state_ ^ static_cast<unsigned char>(byte)) * 0x100000001b3; }

  word state_ = 0xcbf29ce484222325;
};

/// A form's text can be long, so the record has its first instruction for the reader, and a checksum of its name.
inline std::string key_of(const form& of) {
  checksum sum;
  sum.add_line(of.name());
  const std::size_t matrix = std::min(of.text.rfind("mma."), of.text.find("matrix."));
  const std::size_t start = matrix == std::string::npos ? 0 : of.text.rfind(' ', matrix) + 1;
  return of.text.substr(start, of.text.find(' ', start) - start) + "#" + sum.text().substr(0, 8);
}

inline std::string write_record(const record& made) {
  std::string text;
  checksum sum;
  const auto add_line = [&](std::string line, const std::vector<word>& words = {}) {
    for (const word each : words) line += " " + hexadecimal(each);
    sum.add_line(line);
    text += line + "\n";
  };
  add_line(std::string(record_heading) + std::string(record_version));
  add_line((made.is_from_hardware ? "hardware: " : "simulator: ") + made.device);
  for (const auto& [signature, words] : made.operands) add_line("operands " + signature + ":", words);
  for (const form* each : made.forms) add_line(key_of(*each) + ":", made.results.at(each));
  return text + "end: " + sum.text() + "\n";
}

/// Throws std::runtime_error, which names the cause.
class record_reader {
 public:
  explicit record_reader(std::string_view text) : rest_(text) {
    for (const form& each : all_forms()) forms_.emplace(key_of(each), &each);
  }

  record read() {
    take_line();
    if (line_.substr(0, record_heading.size()) != record_heading) fail("this is no instruction record");
    if (const std::string version(line_.substr(record_heading.size())); version != record_version) {
      fail("its version is '" + version + "', not " + std::string(record_version) + "; record it again");
    }
    take_field();
    if (key_ != "hardware" && key_ != "simulator") fail("it does not say what made it");
    made_.is_from_hardware = key_ == "hardware";
    made_.device = value_;
    for (take_field(); key_ != "end"; take_field()) key_.substr(0, 9) == "operands " ? read_operands() : read_results();
    if (value_ != sum_before_line_.text()) fail("the checksum is wrong: the record was changed after it was made");
    if (rest_.find_first_not_of(" \t\r\n") != std::string_view::npos) fail("something follows the end");
    if (made_.forms.empty()) fail("it holds no results");
    return made_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error("line " + std::to_string(number_) + ": " + cause);
  }

  /// What git or an editor may change does not count: line ends, blank lines and trailing blanks.
  void take_line() {
    do {
      ++number_;
      if (rest_.empty()) fail("the record is cut short");
      line_ = rest_.substr(0, rest_.find_first_of("\r\n"));
      rest_.remove_prefix(line_.size());
      rest_.remove_prefix(rest_.substr(0, 2) == "\r\n" ? 2 : rest_.substr(0, 1).size());
      line_ = line_.substr(0, line_.find_last_not_of(" \t") + 1);
    } while (line_.empty());
    sum_before_line_ = sum_;
    sum_.add_line(line_);
  }

  void take_field() {
    take_line();
    const std::size_t colon = line_.find(": ");
    key_ = line_.substr(0, colon);
    if (rest_.empty() && key_ != "end") fail("the record is cut short");
    if (colon == std::string_view::npos) fail("it is not of the form 'name: values'");
    if (!keys_.insert(key_).second) fail("it repeats an earlier line's name");
    value_ = line_.substr(colon + 2);
  }

  [[nodiscard]] std::vector<word> words() const {
    std::vector<word> all;
    for (const char* next = value_.begin();; ++next) {
      const auto [stop, error] = std::from_chars(next, value_.end(), all.emplace_back(), 16);
      if (error == std::errc{} && stop == value_.end()) return all;
      if (error != std::errc{} || *stop != ' ')
        fail("value " + std::to_string(all.size()) + " is no hexadecimal number");
      next = stop;
    }
  }

  void read_operands() { made_.operands[std::string(key_.substr(9))] = words(); }

  void read_results() {
    const auto found = forms_.find(std::string(key_));
    if (found == forms_.end())
      fail("the record is stale: the tests have no form " + std::string(key_) + "; record it again");
    const form& of = *found->second;
    made_.add(of, words());
    const std::size_t operands = made_.operands[of.signature()].size();
    if (operands % (of.lanes * of.operands.size()) != 0 ||
        operands * of.results.size() != made_.results[&of].size() * of.operands.size()) {
      fail("its results do not match the operands '" + of.signature() + "' in number");
    }
  }

  std::map<std::string, const form*> forms_;
  std::set<std::string_view> keys_;
  std::string_view rest_, line_, key_, value_;
  int number_ = 0;
  checksum sum_, sum_before_line_;
  record made_;
};

}  // namespace instructions
