// The records that pass between the supervisor and a worker: a kind and a list of fields, each with its length.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <ktest/support/text.hpp>

namespace ktest::detail::runner::report {

/// A test can write anything to any file descriptor, including the worker's pipe.
struct corrupt_record : std::runtime_error {
  corrupt_record() : std::runtime_error("a corrupt record") {}
};

struct record {
  char kind = 0;
  std::vector<std::string> fields{};
};

/// Writes a value to a record's fields, or reads it from them, so that one `transfer` function describes both.
class field_cursor {
 public:
  explicit field_cursor(record& to) : to_(&to) {}
  explicit field_cursor(const record& from) : from_(&from) {}

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(*this, values), ...);
  }

  friend void transfer(field_cursor& cursor, std::string& text) {
    if (cursor.to_ != nullptr) return cursor.to_->fields.push_back(text);
    if (cursor.next_ == cursor.from_->fields.size()) throw corrupt_record();
    text = cursor.from_->fields[cursor.next_++];
  }

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>, int> = 0>
  friend void transfer(field_cursor& cursor, Integer& value) {
    value = static_cast<Integer>(cursor.transfer_integer(static_cast<long long>(value)));
  }

  template <class Element>
  friend void transfer(field_cursor& cursor, std::vector<Element>& list) {
    std::size_t size = list.size();
    cursor(size);
    for (std::size_t index = 0; index < size; ++index) {
      if (index == list.size()) list.emplace_back();
      cursor(list[index]);
    }
  }

 private:
  long long transfer_integer(long long value) {
    std::string text = std::to_string(value);
    transfer(*this, text);
    if (const auto read = support::parse_integer<long long>(text)) return *read;
    throw corrupt_record();
  }

  record* to_ = nullptr;
  const record* from_ = nullptr;
  std::size_t next_ = 0;
};

struct no_payload {};
inline void transfer(field_cursor&, no_payload&) {}

/// A kind of record, and the type of what it carries.
template <class Payload = no_payload>
struct message {
  char kind;

  [[nodiscard]] record operator()(Payload payload = {}) const {
    record made{kind};
    field_cursor{made}(payload);
    return made;
  }

  [[nodiscard]] Payload read(const record& received) const {
    Payload payload{};
    field_cursor{received}(payload);
    return payload;
  }
};

/// Both ends are the same program, so lengths are in the machine's own byte order.
using record_length = std::uint32_t;

inline constexpr char record_separator = '\x1e';

[[nodiscard]] inline std::string encode(const record& whole) {
  const auto with_length = [](const std::string& bytes) {
    const auto length = static_cast<record_length>(bytes.size());
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + bytes;
  };
  std::string body;
  for (const std::string& field : whole.fields) body += with_length(field);
  return std::string{record_separator, whole.kind} + with_length(body);
}

/// Takes records out of a stream of bytes that arrives in pieces.
class record_reader {
 public:
  /// Where to append what has arrived.
  [[nodiscard]] std::string& bytes() {
    bytes_.erase(0, std::exchange(consumed_, 0));
    return bytes_;
  }

  /// Returns false until a whole record has arrived.
  [[nodiscard]] bool next(record& into) {
    std::string_view rest = std::string_view(bytes_).substr(consumed_);
    if (!rest.empty() && rest[0] != record_separator) throw corrupt_record();
    if (rest.size() < 2) return false;
    into = {rest[1]};
    rest.remove_prefix(2);
    std::string_view body;
    if (!take_sized(rest, body)) return false;
    for (std::string_view field; !body.empty(); into.fields.emplace_back(field)) {
      if (!take_sized(body, field)) throw corrupt_record();
    }
    consumed_ = bytes_.size() - rest.size();
    return true;
  }

 private:
  static bool take_sized(std::string_view& from, std::string_view& taken) {
    record_length length = 0;
    if (from.size() < sizeof length) return false;
    std::memcpy(&length, from.data(), sizeof length);
    if (from.size() - sizeof length < length) return false;
    taken = from.substr(sizeof length, length);
    from.remove_prefix(sizeof length + length);
    return true;
  }

  std::string bytes_;
  std::size_t consumed_ = 0;
};

}  // namespace ktest::detail::runner::report
