// Where kernels record what they write to a text stream.
//
// A thread has no buffer of its own, since the number of threads and their lifetimes are unknown. It records each
// operand as it is, and the host formats them, thread by thread. The records lie in mapped host memory, where they can
// still be read after a fault and while a kernel hangs.
#pragma once

#include <cstddef>

#include <ktest/core/value.hpp>

namespace ktest::detail::core {

// clang-format off
enum class stream_item : unsigned {
  none, value, text, precision, width,
  flush, endl, dec, hex, oct, showbase, noshowbase, showpos, noshowpos, fixed, scientific, hexfloat, defaultfloat,
};
// clang-format on

/// Followed by a core::value or by characters, up to a multiple of 8 bytes.
struct stream_record {
  unsigned long long launch;
  unsigned long long thread;
  long long amount;  // of characters, digits or columns
  unsigned bytes;    // that follow; none for a text that is too long for any thread's buffer
  stream_item item;  // written last
};

struct stream_counters {
  unsigned long long used_bytes;
  unsigned long long lost_records;
};

/// A stream as kernels see it.
struct stream_handle {
  char* records;
  std::size_t record_bytes;
  stream_counters* counters;  // in device memory
  std::size_t size;
  std::size_t work_item_buffer_size;
  void* owner;  // on the host
};

}  // namespace ktest::detail::core
