// ktest::sweep, each and seeds: ranges whose current value is added to every failure inside a loop over them.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include <ktest/core/doctest.hpp>
#include <ktest/core/harness.hpp>
#include <ktest/dsl/options.hpp>
#include <ktest/dsl/show.hpp>
#include <ktest/launch/config.hpp>

namespace ktest {
namespace detail::dsl {

struct loop_end {};

/// Tells the runner where each iteration begins and ends, however the loop is left.
template <class Range>
class loop_iterator {
 public:
  explicit loop_iterator(const Range& range) : range_(range) { enter(); }
  loop_iterator(const loop_iterator&) = delete;
  loop_iterator& operator=(const loop_iterator&) = delete;
  // The end of an iteration synchronises, which can end the test. The runner does not throw during unwinding.
  ~loop_iterator() noexcept(false) { leave(); }

  decltype(auto) operator*() const { return range_[index_]; }
  bool operator!=(loop_end) const { return inside_; }

  loop_iterator& operator++() {
    leave();
    ++index_;
    enter();
    return *this;
  }

 private:
  void enter() {
    while (index_ < range_.size() && !range_.enter(index_)) ++index_;
    inside_ = index_ < range_.size();
  }

  void leave() {
    if (!inside_) return;
    inside_ = false;
    core::leave_iteration();
  }

  const Range& range_;
  std::size_t index_ = 0;
  bool inside_ = false;
};

class sweep_range {
 public:
  explicit sweep_range(core::sweep_plan* plan) : plan_(plan) {}
  sweep_range(const sweep_range&) = delete;
  sweep_range& operator=(const sweep_range&) = delete;
  ~sweep_range() { core::close_sweep(plan_); }

  [[nodiscard]] std::size_t size() const { return core::sweep_size(*plan_); }
  config operator[](std::size_t index) const { return launch::to_config(core::sweep_shape(*plan_, index)); }
  [[nodiscard]] loop_iterator<sweep_range> begin() const { return loop_iterator<sweep_range>(*this); }
  [[nodiscard]] loop_end end() const { return {}; }

 private:
  friend loop_iterator<sweep_range>;
  [[nodiscard]] bool enter(std::size_t index) const { return core::enter_configuration(*plan_, index); }

  core::sweep_plan* plan_;
};

template <class T>
class value_range {
 public:
  template <class Iterator>
  value_range(const doctest::String& label, Iterator first, Iterator last) : label_(label), values_(first, last) {}

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  decltype(auto) operator[](std::size_t index) const { return values_[index]; }
  [[nodiscard]] loop_iterator<value_range> begin() const {
    if (values_.empty()) core::note_empty_loop(label_);
    return loop_iterator<value_range>(*this);
  }
  [[nodiscard]] loop_end end() const { return {}; }

 private:
  friend loop_iterator<value_range>;
  [[nodiscard]] bool enter(std::size_t index) const {
    if constexpr (std::is_same_v<T, const char*>) {
      return core::enter_value(label_, values_[index], values_[index], index, size());
    } else {
      // An address or a struct's padding differs from run to run, so the index seeds the data instead.
      constexpr core::value_kind kind = device::kind_of<T>();
      constexpr bool is_stable = (kind != core::value_kind::pointer && kind != core::value_kind::bytes) ||
                                 device::is_valid<holds_characters, T>;
      const doctest::String text = show<T, purpose::loop_value>(values_[index]);
      return core::enter_value(label_, text, is_stable ? text : show(index), index, size());
    }
  }

  doctest::String label_;
  std::vector<T> values_;
};

struct seed_range {
  unsigned long long first;
  std::size_t count;

  [[nodiscard]] std::size_t size() const { return count; }
  unsigned long long operator[](std::size_t index) const { return first + index; }
  [[nodiscard]] loop_iterator<seed_range> begin() const { return loop_iterator<seed_range>(*this); }
  [[nodiscard]] loop_end end() const { return {}; }
  [[nodiscard]] bool enter(std::size_t index) const { return core::enter_seed(first + index, index, count); }
};

template <class T>
constexpr std::size_t count_options() {
  if constexpr (is_option<T>) {
    return T::count;
  } else {
    return 0;
  }
}

template <class T>
void add_sweep_option(core::option* all, std::size_t& count, const T& given) {
  if constexpr (is_option<T>) {
    for (const core::option& item : given.items) all[count++] = item;
  } else if constexpr (!explain_wrong_option<T>()) {
    static_assert(device::never<T>, "after its kernel ktest::sweep takes options, such as ktest::group_sizes(32)");
  }
}

}  // namespace detail::dsl

/// The configurations that the options ask for, and that both the device and the kernel allow.
template <class... Parameters, class... Options>
[[nodiscard]] detail::dsl::sweep_range sweep(void (*kernel)(Parameters...), const Options&... options) {
  detail::core::option all[(detail::dsl::count_options<Options>() + ... + 1)];
  std::size_t count = 0;
  (detail::dsl::add_sweep_option(all, count, options), ...);
  return detail::dsl::sweep_range(detail::core::open_sweep(detail::launch::address_of(kernel), all, count));
}

/// These values, under this label.
template <class Text, class T>
[[nodiscard]] detail::dsl::value_range<T> each(const Text& label, std::initializer_list<T> values) {
  return {detail::dsl::text_of(label), values.begin(), values.end()};
}

template <class Text, class Container>
[[nodiscard]] auto each(const Text& label, const Container& values) {
  using element = typename std::iterator_traits<decltype(std::begin(values))>::value_type;
  return detail::dsl::value_range<element>(detail::dsl::text_of(label), std::begin(values), std::end(values));
}

/// `count` seeds, starting at the run's. Each iteration generates its random data from its own seed.
[[nodiscard]] inline detail::dsl::seed_range seeds(long long count,
                                                   detail::core::location where = detail::core::location::here()) {
  return {detail::core::first_seed(count, where), static_cast<std::size_t>(count)};
}

}  // namespace ktest
