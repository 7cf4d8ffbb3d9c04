// Runs tests in several workers at once, as --jobs asks, and returns their results in the order of the tests.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <ktest/runner/execution/catalog.hpp>
#include <ktest/runner/isolation/isolated_executor.hpp>

namespace ktest::detail::runner::isolation {

class worker_pool final : public test_executor {
 public:
  worker_pool(const std::vector<std::string>& arguments, const execution::catalog& all,
              const std::vector<std::size_t>& chosen, const cli::settings& run)
      : all_(all),
        chosen_(chosen),
        run_(run),
        job_count_(std::clamp<std::size_t>(chosen.size(), 1, static_cast<std::size_t>(run.jobs))),
        jobs_(new job[job_count_]),
        results_(new std::unique_ptr<report::result_builder>[chosen.size()]) {
    raise_file_limit();
    for (std::size_t i = 0; i < job_count_; ++i)
      jobs_[i].executor.reset(new isolated_executor(arguments, all, chosen, run));
  }

  /// Jobs are still running after --abort-after, or if the report could not be written.
  ~worker_pool() override {
    interruption::raise();
    join();
  }

  [[nodiscard]] report::device_report probe() override {
    report::device_report device = jobs_[0].executor->probe();
    // The tests that share runs of ptxas all go to the first job, whose worker runs those in parallel by itself.
    for (std::size_t position = chosen_.size(); position-- > 0;) {
      const execution::test& which = all_[chosen_[position]];
      const bool shares_ptxas = which.assembles_own_code(device.what == report::device_report::state::absent);
      if (!which.is_marked_skip(run_)) (shares_ptxas ? for_first_job_ : for_any_job_).push_back(position);
    }
    return device;
  }

  void survey(report::result_builder& result) override { jobs_[0].executor->survey(result); }

  void run(std::size_t position, std::size_t /*most_failures*/, report::result_builder& result) override {
    start();
    std::unique_lock lock(mutex_);
    while (!error_ && !results_[position]) changed_.wait(lock);
    if (error_) std::rethrow_exception(error_);
    result = std::move(*std::exchange(results_[position], nullptr));
  }

  /// All workers run the same code at exit, so only one is reported: the first that fails, if any does.
  void close(report::result_builder& last) override {
    start();
    join();
    if (error_) std::rethrow_exception(error_);
    std::size_t reported = 0;
    while (reported < job_count_ && jobs_[reported].exit.failure_count() == 0) ++reported;
    last.append(std::move(jobs_[reported % job_count_].exit));
  }

 private:
  /// A thread that has a worker of its own.
  struct job {
    std::unique_ptr<test_executor> executor;
    report::result_builder exit;
    std::thread thread;
  };

  /// The usual limit of 1,024 open files is too low for the most jobs.
  void raise_file_limit() const {
    constexpr rlim_t descriptors_per_worker = 16;
    rlimit files{};
    if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = std::clamp<rlim_t>(job_count_ * descriptors_per_worker, files.rlim_cur, files.rlim_max);
    ::setrlimit(RLIMIT_NOFILE, &files);
  }

  void start() {
    if (std::exchange(has_started_, true)) return;
    for (std::size_t i = 0; i < job_count_; ++i) {
      jobs_[i].exit = report::result_builder(execution::blank_result(all_[chosen_.back()]));
      jobs_[i].thread = std::thread([this, i] { work(jobs_[i], i == 0); });
    }
  }

  void join() {
    for (std::size_t i = 0; i < job_count_; ++i) {
      if (jobs_[i].thread.joinable()) jobs_[i].thread.join();
    }
  }

  bool take_next(bool is_first_job, std::size_t& position) {
    const std::lock_guard lock(mutex_);
    const bool takes_own = is_first_job && !for_first_job_.empty() &&
                           (for_any_job_.empty() || for_first_job_.back() < for_any_job_.back());
    std::vector<std::size_t>& queue = takes_own ? for_first_job_ : for_any_job_;
    if (queue.empty()) return false;
    position = queue.back();
    queue.pop_back();
    return true;
  }

  /// A worker is killed when the thread that started it ends, so that thread also closes it.
  void work(job& own, bool is_first_job) {
    try {
      for (std::size_t position = 0; take_next(is_first_job, position);) {
        const execution::test& which = all_[chosen_[position]];
        auto result = std::make_unique<report::result_builder>(execution::blank_result(which));
        own.executor->run(position, which.most_failures(run_, 0), *result);
        const std::lock_guard lock(mutex_);
        results_[position] = std::move(result);
        changed_.notify_one();
      }
      own.executor->close(own.exit);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      error_ = std::current_exception();
      changed_.notify_one();
    }
  }

  const execution::catalog& all_;
  const std::vector<std::size_t>& chosen_;
  const cli::settings& run_;
  std::size_t job_count_;
  std::unique_ptr<job[]> jobs_;
  bool has_started_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::size_t> for_first_job_;  // positions, with the next one at the back
  std::vector<std::size_t> for_any_job_;
  std::unique_ptr<std::unique_ptr<report::result_builder>[]> results_;  // by position
  std::exception_ptr error_;
};

}  // namespace ktest::detail::runner::isolation
