// Where kernels record their assertions. Fixed in size, however many threads fail.
//
// The counters, which every failing thread updates, lie in device memory. The records, which few threads write, lie in
// mapped host memory, where they can still be read after a fault and while a kernel hangs.
#pragma once

#include <ktest/core/either_side.hpp>
#include <ktest/core/number.hpp>
#include <ktest/core/stream_log.hpp>
#include <ktest/core/value.hpp>

namespace ktest::detail::core {

inline constexpr unsigned log_sites = 64;                // failing assertions between two synchronisations
inline constexpr unsigned log_samples = 32;              // for each of them
inline constexpr unsigned log_site_bytes = 1024;         // of its file name and text
inline constexpr unsigned log_known_threads = 1U << 16;  // threads of a lower global rank are counted only once

/// The site under which ktest::random refuses its bounds. It has no line, since a kernel cannot know its caller's.
KTEST_DETAIL_EITHER_SIDE constexpr const char* bounds_site() {
  return "0\n\nktest::random needs bounds that are in order, and values of the element type";
}

struct thread_identity {
  unsigned long long global_rank;
  unsigned group[3];
  unsigned thread[3];
};

/// A failure in a thread that was, at that moment, the lowest to have failed the assertion.
struct log_sample {
  thread_identity by;
  value left;
  value right;
  tolerance allowed;  // KTEST_CHECK_NEAR
  relation compared;  // the others
  unsigned complete;
};

struct log_record {
  char site[log_site_bytes];
  unsigned required;  // KTEST_REQUIRE
  unsigned complete;
  log_sample samples[log_samples];
};

struct log_counter {
  unsigned long long site;         // the address of its text; 0 while the slot is free
  unsigned long long lowest_rank;  // complemented, so that 0 stands for none
  unsigned long long failures;
  unsigned long long lanes;  // a bit for each that failed, in whichever warp
  unsigned samples;
  unsigned threads;
  unsigned beyond_known_threads;
};

struct log_header {
  log_record* records;
  stream_handle stream;     // ktest::test_stream()
  unsigned long long seed;  // of ktest::random
  unsigned poison_sizes;    // a mask of the sizes in bytes at which KTEST_CHECK_NEAR treats poison as unwritten
  unsigned used_seed;       // ktest::random was called
  unsigned checked;         // an assertion was executed
  unsigned failed;          // the counters are in use
  unsigned stopped;         // a KTEST_REQUIRE failed
  unsigned overflowed;      // an assertion found no slot
};

struct assertion_log {
  log_header header;
  log_counter counters[log_sites];
  unsigned seen_threads[log_sites][log_known_threads / 32];
};

}  // namespace ktest::detail::core
