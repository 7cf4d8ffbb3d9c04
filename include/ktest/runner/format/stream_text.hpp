// A stream's records become its text: each thread's operands are formatted into its own buffer, and flushed whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <ios>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/core/stream_log.hpp>
#include <ktest/data/nearness.hpp>
#include <ktest/runner/format/value_text.hpp>

namespace ktest::detail::runner::format {

struct stream_format {
  std::ios::fmtflags flags = std::ios::dec | std::ios::boolalpha;
  long long precision = 6;
  long long width = 0;

  /// Applies a manipulator. Returns false for any other record.
  bool take(const core::stream_record& record) {
    using item = core::stream_item;
    struct effect {
      item of;
      std::ios::fmtflags field, value;
    };
    static const effect effects[] = {
        {item::dec, std::ios::basefield, std::ios::dec},
        {item::hex, std::ios::basefield, std::ios::hex},
        {item::oct, std::ios::basefield, std::ios::oct},
        {item::showbase, std::ios::showbase, std::ios::showbase},
        {item::noshowbase, std::ios::showbase, {}},
        {item::showpos, std::ios::showpos, std::ios::showpos},
        {item::noshowpos, std::ios::showpos, {}},
        {item::fixed, std::ios::floatfield, std::ios::fixed},
        {item::scientific, std::ios::floatfield, std::ios::scientific},
        {item::hexfloat, std::ios::floatfield, std::ios::floatfield},
        {item::defaultfloat, std::ios::floatfield, {}},
    };
    if (record.item == item::precision) precision = record.amount;
    if (record.item == item::width) width = record.amount;
    for (const effect& each : effects) {
      if (each.of == record.item) flags = (flags & ~each.field) | each.value;
    }
    return record.item == item::precision || record.item == item::width || record.item > item::endl;
  }
};

/// Formats as std::ostream does, except that signed and unsigned char are numbers.
class stream_formatter {
 public:
  stream_formatter() { out_.imbue(std::locale::classic()); }

  [[nodiscard]] std::string text_of(const core::value& operand, const stream_format& format) {
    constexpr long long most_digits = 1 << 16;
    out_.str("");
    out_.flags(format.flags);
    out_.precision(std::min(format.precision, most_digits));
    // A stray write can corrupt the records, so even the sizes are checked.
    const unsigned size = std::clamp(operand.size, 1U, 8U);
    const unsigned count = std::clamp<unsigned>(operand.components, 1, 4);
    for (unsigned index = 0; index < count; ++index) {
      core::number each{{operand.kind, size}, 0};
      std::memcpy(&each.bits, reinterpret_cast<const char*>(operand.words) + std::size_t{index} * size, size);
      if (operand.components != 0) out_ << (index == 0 ? "(" : ", ");
      print(each);
    }
    if (operand.components != 0) out_ << ')';
    return out_.str();
  }

 private:
  void print(core::number value) {
    const bool is_decimal = (out_.flags() & std::ios::dec) != 0;
    if (value.type.kind == core::value_kind::boolean) {
      out_ << (value.bits != 0);
    } else if (value.type.kind == core::value_kind::character) {
      out_ << static_cast<char>(value.bits);
    } else if (value.type.kind == core::value_kind::pointer) {
      out_ << "0x" << hexadecimal_text(value.bits);
    } else if (data::is_floating(value.type)) {
      out_ << data::parts_of(value).high;
    } else if (data::is_signed(value.type) && is_decimal) {
      const unsigned unused = 64 - 8 * value.type.bytes;
      out_ << (static_cast<long long>(value.bits << unused) >> unused);
    } else {
      out_ << value.bits;
    }
  }

  std::ostringstream out_;
};

class stream_text {
 public:
  std::string text;
  std::size_t dropped_operands = 0;
  std::size_t dropped_flushes = 0;

  stream_text(std::size_t size, std::size_t work_item_buffer_size) : size_(size), buffer_size_(work_item_buffer_size) {}

  void clear() {
    text.clear();
    dropped_operands = dropped_flushes = 0;
  }

  /// Formats the records of finished launches, and returns their size in bytes. If some records were lost, text that
  /// its thread did not flush may be incomplete, and is dropped.
  std::size_t take(std::string_view records, bool some_were_lost) {
    constexpr unsigned long long whole_launch = ~0ULL;  // as a thread, it sorts after the others
    std::map<std::pair<unsigned long long, unsigned long long>, writer> writers;  // by launch and thread
    core::stream_record record{};
    std::size_t end = 0;
    while (read_record(records, end, record)) writers[{record.launch, whole_launch}].records_end = end;

    records = records.substr(0, end);
    for (std::size_t start = 0, next = 0; read_record(records, next, record); start = next) {
      write(writers[{record.launch, record.thread}], record, records.substr(start + sizeof record, record.bytes));
      if (writers[{record.launch, whole_launch}].records_end != next) continue;
      auto each = writers.lower_bound({record.launch, 0});
      for (; each != writers.end() && each->first.first == record.launch; each = writers.erase(each)) {
        flush(each->second, !some_were_lost);
      }
    }
    return end;
  }

 private:
  struct writer {
    std::string buffer;
    stream_format format;
    std::size_t records_end = 0;  // for a whole launch: the offset after its last record
  };

  /// Moves `offset` past the record. Returns false if there is no complete one.
  static bool read_record(std::string_view records, std::size_t& offset, core::stream_record& record) {
    if (records.size() - offset < sizeof record) return false;
    std::memcpy(&record, records.data() + offset, sizeof record);
    const std::size_t size = sizeof record + (record.bytes + std::size_t{7}) / 8 * 8;
    if (record.item == core::stream_item::none || size > records.size() - offset) return false;
    offset += size;
    return true;
  }

  void write(writer& thread, const core::stream_record& record, std::string_view payload) {
    if (thread.format.take(record)) return;
    if (record.item == core::stream_item::value && payload.size() == sizeof(core::value)) {
      core::value operand{};
      std::memcpy(&operand, payload.data(), sizeof operand);
      append(thread, formatter_.text_of(operand, thread.format), std::exchange(thread.format.width, 0));
    } else if (record.item == core::stream_item::text) {
      // One that was too long to record is as wide as it is long, and so does not fit.
      append(thread, payload, std::max(std::exchange(thread.format.width, 0), record.amount));
    } else {
      if (record.item == core::stream_item::endl) append(thread, "\n", 0);
      flush(thread, true);
    }
  }

  void append(writer& thread, std::string_view operand, long long width) {
    const std::size_t size = std::max(operand.size(), static_cast<std::size_t>(std::max(width, 0LL)));
    if (size > buffer_size_ - thread.buffer.size()) {
      ++dropped_operands;
    } else {
      thread.buffer.append(size - operand.size(), ' ').append(operand);
    }
  }

  void flush(writer& thread, bool is_whole) {
    if (thread.buffer.empty()) return;
    if (is_whole && thread.buffer.size() <= size_ - text.size()) {
      text += thread.buffer;
    } else {
      ++dropped_flushes;
    }
    thread.buffer.clear();
  }

  std::size_t size_;
  std::size_t buffer_size_;
  stream_formatter formatter_;
};

}  // namespace ktest::detail::runner::format
