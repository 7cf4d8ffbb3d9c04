// A deadlock or a hang in words: who waits where, and for whom.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <string>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/tools/report/backtraces.hpp>

namespace ktest::detail::sim::tools::report {

/// "threads 0-7, 32", by their linear index in the block.
[[nodiscard]] inline std::string threads_text(const thread_set& threads) {
  constexpr std::size_t most_runs = 8;
  constexpr unsigned most_threads = 32 * 32;
  const auto has = [&](unsigned rank) { return rank < most_threads && (threads[rank / 32] >> rank % 32 & 1) != 0; };
  std::string text;
  std::size_t runs = 0;
  unsigned count = 0;
  for (unsigned first = 0; first < most_threads; ++first) {
    if (!has(first)) continue;
    unsigned last = first;
    while (has(last + 1)) ++last;
    if (runs < most_runs)
      text += (runs != 0 ? ", " : "") + std::to_string(first) + (last != first ? "-" + std::to_string(last) : "");
    if (runs++ == most_runs) text += ", ...";
    count += last - first + 1;
    first = last;
  }
  return (count == 1 ? "thread " : "threads ") + text;
}

[[nodiscard]] inline std::string activity_text(const waiting_threads& waiting, bool is_still_running) {
  switch (waiting.why) {
    case waiting_threads::reason::barrier: return "at barrier " + std::to_string(waiting.barrier_or_mask);
    case waiting_threads::reason::warp_sync:
      return "at a warp-level sync with the mask " + binary::hexadecimal(waiting.barrier_or_mask);
    case waiting_threads::reason::whole_warp: return "at an instruction that needs the whole warp";
    case waiting_threads::reason::lockstep: return "held up in lockstep";
    case waiting_threads::reason::cluster_barrier: return "at the barrier of their cluster";
    case waiting_threads::reason::mbarrier:
      return "at the mbarrier at offset " + std::to_string(waiting.mbarrier_place.offset) + " of " +
             waiting.mbarrier_place.name;
    default: return is_still_running ? "running" : "in a loop that changes nothing";
  }
}

/// Empty unless a count of bytes may be the cause.
[[nodiscard]] inline std::string transactions_text(const waiting_threads& waiting) {
  if (waiting.pending_bytes == 0 || (waiting.pending_bytes > 0 && waiting.pending_arrivals != 0)) return "";
  const auto difference = static_cast<unsigned>(std::abs(waiting.pending_bytes));
  return "  expect_tx has announced " + support::counted(difference, "byte") +
         (waiting.pending_bytes > 0 ? " more" : " fewer") + " than the copies have delivered to this mbarrier\n";
}

[[nodiscard]] inline std::string awaited_in_cluster(const waiting_threads& waiting) {
  std::string ranks;
  for (unsigned rank = 0; rank < 32; ++rank) {
    if ((waiting.awaited_blocks >> rank & 1) != 0) ranks += (ranks.empty() ? "" : ", ") + std::to_string(rank);
  }
  std::string own = waiting.awaited != thread_set{} ? threads_text(waiting.awaited) : "";
  if (ranks.empty()) return own;
  return own + (own.empty() ? "" : " and ") + (ranks.find(',') == std::string::npos ? "rank " : "ranks ") + ranks +
         " of the cluster";
}

[[nodiscard]] inline std::string awaited_text(const waiting_threads& waiting) {
  if (waiting.why == waiting_threads::reason::loop) return "";
  if (waiting.why == waiting_threads::reason::lockstep) return ", waiting for lanes of their wave to catch up";
  if (waiting.why == waiting_threads::reason::mbarrier) {
    return ", waiting for the end of a phase with parity " + std::to_string(waiting.phase) + ", with " +
           std::to_string(waiting.pending_arrivals) + " of " + support::counted(waiting.expected_threads, "arrival") +
           " and " + std::to_string(waiting.pending_bytes) + " bytes pending";
  }
  if (waiting.why == waiting_threads::reason::cluster_barrier)
    return ", waiting for the arrival of " + awaited_in_cluster(waiting);
  if (waiting.expected_threads == 0) return ", waiting for " + threads_text(waiting.awaited);
  return ", waiting for " + std::to_string(waiting.expected_threads) + " threads, of which " +
         std::to_string(waiting.arrived_threads) + " have arrived";
}

[[nodiscard]] inline std::string deadlock_text(const finding& found) {
  std::string text;
  for (const waiting_threads& each : found.waits) {
    text += support::counted(each.threads, "thread") + " " + activity_text(each, found.is_still_running) +
            ", the first in " + thread_text(each.first);
    text += indented(each.first.where) + "  " + threads_text(each.present) + " of that group" + awaited_text(each);
    text += each.blocks > 1 ? "; likewise in " + support::counted(each.blocks - 1, "more group") + "\n" : "\n";
    text += transactions_text(each);
  }
  if (found.unlisted_waits != 0)
    text += "and threads at " + support::counted(found.unlisted_waits, "more place") + "\n";
  if (found.blocks_not_started != 0 && found.is_still_running) {
    text += support::counted(found.blocks_not_started, "group") + " had not started\n";
  } else if (found.blocks_not_started != 0) {
    text += support::counted(found.blocks_not_started, "group") + " cannot start, since the device holds only " +
            std::to_string(found.resident_blocks) + " at a time\n";
  }
  return text;
}

}  // namespace ktest::detail::sim::tools::report
