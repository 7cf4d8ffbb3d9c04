// Owning containers whose elements never move.
//
// Each std::map, std::deque or std::vector<std::unique_ptr<T>> instantiates over a hundred functions for every element
// type, which is most of the time that ktest takes to compile. These are thin, typed views of one vector and one map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ktest::detail::support {

/// What a search for a position returns when there is none.
inline constexpr std::size_t not_found = std::string_view::npos;

/// Maps names to positions in a list, in the order of the names. A name may have several positions.
class name_index {
 public:
  void add(std::string_view name, std::size_t position) { positions_.insert({std::string(name), position}); }

  /// Returns the first position that was added for the name, or `not_found`.
  [[nodiscard]] std::size_t find(std::string_view name) const {
    const auto found = positions_.lower_bound(name);
    return found != positions_.end() && found->first == name ? found->second : not_found;
  }
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != not_found; }
  [[nodiscard]] std::size_t size() const { return positions_.size(); }

  /// Calls visit(name, position) for each name that starts with the prefix, for as long as it returns true.
  template <class Visit>
  void visit_from(std::string_view prefix, const Visit& visit) const {
    auto next = positions_.lower_bound(prefix);
    while (next != positions_.end() && next->first.compare(0, prefix.size(), prefix) == 0 &&
           visit(next->first, next->second))
      ++next;
  }

  [[nodiscard]] std::vector<std::size_t> find_all(std::string_view name) const {
    std::vector<std::size_t> all;
    visit_from(name, [&](const std::string& found, std::size_t position) {
      if (found == name) all.push_back(position);
      return found == name;
    });
    return all;
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    visit_from("", [&](const std::string& name, std::size_t) { return all.push_back(name), true; });
    return all;
  }

 private:
  std::multimap<std::string, std::size_t, std::less<>> positions_;
};

/// Maps numbers or addresses to positions in a list. It also serves as a set.
using number_index = std::map<std::uint64_t, std::size_t>;

[[nodiscard]] inline std::uint64_t address_of(const void* object) { return reinterpret_cast<std::uintptr_t>(object); }

/// Adds a number that is not there yet, and returns whether it did.
inline bool add_new(number_index& to, std::uint64_t number, std::size_t position = 0) {
  return to.insert({number, position}).second;
}

/// Returns the number's position, or `not_found`.
[[nodiscard]] inline std::size_t position_of(const number_index& in, std::uint64_t number) {
  const auto found = in.find(number);
  return found != in.end() ? found->second : not_found;
}

template <class T>
class stable_list {
 public:
  template <class Element>
  struct iterator {
    void* const* at;

    Element& operator*() const { return *static_cast<Element*>(*at); }
    void operator++() { ++at; }
    bool operator!=(iterator other) const { return at != other.at; }
  };

  stable_list() = default;
  stable_list(stable_list&&) noexcept = default;
  stable_list& operator=(stable_list&& other) noexcept {
    items_.swap(other.items_);
    return *this;
  }
  ~stable_list() {
    for (void* const item : items_) delete static_cast<T*>(item);
  }

  T& add(T&& item) { return adopt(new T(static_cast<T&&>(item))); }

  /// Constructs an element in place, with braces. `Derived` is T or a class derived from it.
  template <class Derived = T, class... Arguments>
  T& emplace(Arguments&&... arguments) {
    return adopt(new Derived{static_cast<Arguments&&>(arguments)...});
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  T& operator[](std::size_t position) { return *static_cast<T*>(items_[position]); }
  const T& operator[](std::size_t position) const { return *static_cast<const T*>(items_[position]); }
  [[nodiscard]] T& back() { return *static_cast<T*>(items_.back()); }
  [[nodiscard]] iterator<T> begin() { return {items_.data()}; }
  [[nodiscard]] iterator<T> end() { return {items_.data() + items_.size()}; }
  [[nodiscard]] iterator<const T> begin() const { return {items_.data()}; }
  [[nodiscard]] iterator<const T> end() const { return {items_.data() + items_.size()}; }

 private:
  T& adopt(T* item) {
    items_.push_back(static_cast<void*>(item));
    return *item;
  }

  std::vector<void*> items_;
};

/// A stable_list whose elements have names.
template <class T>
class stable_map {
 public:
  /// Returns null if there is no such element.
  [[nodiscard]] T* find(std::string_view name) {
    const std::size_t position = index_.find(name);
    return position != not_found ? &values_[position] : nullptr;
  }
  [[nodiscard]] const T* find(std::string_view name) const { return const_cast<stable_map*>(this)->find(name); }

  /// Returns the element of that name. If there is none, it is constructed from the arguments.
  template <class... Arguments>
  T& find_or_add(std::string_view name, Arguments&&... arguments) {
    if (T* const known = find(name)) return *known;
    T& added = values_.emplace(static_cast<Arguments&&>(arguments)...);
    index_.add(name, values_.size() - 1);
    return added;
  }

  /// In the order in which they were added.
  [[nodiscard]] stable_list<T>& values() { return values_; }
  [[nodiscard]] const stable_list<T>& values() const { return values_; }
  [[nodiscard]] const name_index& index() const { return index_; }

 private:
  name_index index_;
  stable_list<T> values_;
};

}  // namespace ktest::detail::support
