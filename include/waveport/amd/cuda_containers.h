// cuda::std's array, pair, tuple and span. The first three extend the host library's with the
// members that are not constexpr before C++20, which device code could not call.
#pragma once

#include "cuda_std.h"
#include <array>
#include <iterator>
#include <tuple>

namespace waveport {

template <class To, class From, size_t... I>
constexpr void assign_each(To &to, const From &from, std::index_sequence<I...>) {
  const int in_order[] = {0, (std::get<I>(to) = std::get<I>(from), 0)...};
  (void)in_order;
}

} // namespace waveport

namespace cuda {
namespace std {

#if __cplusplus == 201703L

template <class T, size_t N> struct array {
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using reference = T &;
  using const_reference = const T &;
  using iterator = T *;
  using const_iterator = const T *;

  T elements[N ? N : 1];

  constexpr size_t size() const noexcept { return N; }
  constexpr size_t max_size() const noexcept { return N; }
  constexpr bool empty() const noexcept { return N == 0; }

#define WAVEPORT_ACCESSORS(qualifier)                                                              \
  constexpr qualifier T *data() qualifier noexcept { return elements; }                            \
  constexpr qualifier T *begin() qualifier noexcept { return elements; }                           \
  constexpr qualifier T *end() qualifier noexcept { return elements + N; }                         \
  constexpr auto rbegin() qualifier noexcept { return ::std::make_reverse_iterator(end()); }       \
  constexpr auto rend() qualifier noexcept { return ::std::make_reverse_iterator(begin()); }       \
  constexpr qualifier T &front() qualifier { return elements[0]; }                                 \
  constexpr qualifier T &back() qualifier { return elements[N - 1]; }                              \
  constexpr qualifier T &operator[](size_t i) qualifier { return elements[i]; }                    \
  constexpr qualifier T &at(size_t i) qualifier {                                                  \
    if (i >= N) __builtin_trap();                                                                  \
    return elements[i];                                                                            \
  }                                                                                                \
  template <size_t I> constexpr qualifier T &get() qualifier { return elements[I]; }
  WAVEPORT_ACCESSORS()
  WAVEPORT_ACCESSORS(const)
#undef WAVEPORT_ACCESSORS
  constexpr const T *cbegin() const noexcept { return begin(); }
  constexpr const T *cend() const noexcept { return end(); }

  constexpr void fill(const T &value) {
    for (T &element : *this) element = value;
  }
  constexpr void swap(array &other) noexcept { cuda::std::swap(*this, other); }

  constexpr bool operator==(const array &other) const {
    for (size_t i = 0; i != N; i++)
      if (!(elements[i] == other[i])) return false;
    return true;
  }
  constexpr bool operator!=(const array &other) const { return !(*this == other); }
};
template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

using ::std::get;
template <size_t I, class T, size_t N> constexpr T &get(array<T, N> &from) { return from[I]; }
template <size_t I, class T, size_t N> constexpr const T &get(const array<T, N> &from) {
  return from[I];
}

template <class A, class B> struct pair : ::std::pair<A, B> {
  constexpr pair(const A &a, const B &b) : ::std::pair<A, B>(a, b) {}
  template <class U, class V>
  constexpr pair(const ::std::pair<U, V> &other) : ::std::pair<A, B>(other) {}
  pair() = default;
  pair(const pair &) = default;
  constexpr pair &operator=(const pair &other) {
    waveport::assign_each(*this, other, ::std::make_index_sequence<2>());
    return *this;
  }
};
template <class A, class B> pair(A, B) -> pair<A, B>;
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class... T> struct tuple : ::std::tuple<T...> {
  // Inherited constructors would be for the host alone.
  template <class... U, class = decltype(::std::tuple<T...>(::std::declval<U>()...))>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the three below take precedence.
  constexpr tuple(U &&...values) : ::std::tuple<T...>(::std::forward<U>(values)...) {}
  tuple() = default;
  tuple(const tuple &) = default;
  constexpr tuple(tuple &other) : tuple(static_cast<const tuple &>(other)) {}
  tuple(tuple &&) = default;
  constexpr tuple &operator=(const tuple &other) { return operator= <tuple>(other); }
  template <class Other> constexpr tuple &operator=(const Other &other) {
    waveport::assign_each(*this, other, ::std::index_sequence_for<T...>());
    return *this;
  }
};
template <class... T> tuple(T...) -> tuple<T...>;
template <class... T> constexpr tuple<T...> make_tuple(T... values) { return {values...}; }
template <class... T> constexpr tuple<T &...> tie(T &...places) { return {places...}; }

#endif

constexpr size_t dynamic_extent = ~size_t(0);

template <class T, size_t Extent = dynamic_extent> class span {
public:
  using element_type = T;
  using value_type = typename ::std::remove_cv<T>::type;
  using size_type = size_t;
  using iterator = T *;
  static constexpr size_t extent = Extent;

  constexpr span() = default;
  template <class Count, class = typename ::std::enable_if<::std::is_integral<Count>::value>::type>
  constexpr span(T *first, Count count) : start(first), count(count) {}
  constexpr span(T *first, T *last) : start(first), count(last - first) {}
  template <size_t N> constexpr span(T (&elements)[N]) : start(elements), count(N) {}
  template <class Range, class = decltype(static_cast<T *>(::std::declval<Range &>().data()))>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): for a span, it makes the same copy.
  constexpr span(Range &&range) : start(range.data()), count(range.size()) {}

  constexpr T *data() const { return start; }
  constexpr T *begin() const { return start; }
  constexpr T *end() const { return start + size(); }
  constexpr size_t size() const { return Extent == dynamic_extent ? count : Extent; }
  constexpr size_t size_bytes() const { return size() * sizeof(T); }
  constexpr bool empty() const { return size() == 0; }
  constexpr T &operator[](size_t i) const { return start[i]; }
  constexpr T &front() const { return *start; }
  constexpr T &back() const { return end()[-1]; }

  constexpr span<T> subspan(size_t offset, size_t n = dynamic_extent) const {
    return {start + offset, n == dynamic_extent ? size() - offset : n};
  }
  constexpr span<T> first(size_t n) const { return subspan(0, n); }
  constexpr span<T> last(size_t n) const { return subspan(size() - n); }
  template <size_t N> constexpr span<T, N> first() const { return {start, N}; }
  template <size_t N> constexpr span<T, N> last() const { return {end() - N, N}; }

private:
  T *start = nullptr;
  size_t count = 0;
};

#if __cplusplus >= 201703L
template <class T, size_t N> span(T (&)[N]) -> span<T, N>;
template <class Range>
span(Range &&) -> span<::std::remove_pointer_t<decltype(::std::declval<Range &>().data())>>;
#endif

} // namespace std
} // namespace cuda

#if __cplusplus == 201703L
// NOLINTBEGIN(bugprone-std-namespace-modification): structured bindings look here.
namespace std {

template <class T, size_t N>
struct tuple_size<cuda::std::array<T, N>> : integral_constant<size_t, N> {};
template <size_t I, class T, size_t N>
struct tuple_element<I, cuda::std::array<T, N>> : tuple_element<I, array<T, N>> {};

template <class A, class B> struct tuple_size<cuda::std::pair<A, B>> : tuple_size<pair<A, B>> {};
template <size_t I, class A, class B>
struct tuple_element<I, cuda::std::pair<A, B>> : tuple_element<I, pair<A, B>> {};

template <class... T> struct tuple_size<cuda::std::tuple<T...>> : tuple_size<tuple<T...>> {};
template <size_t I, class... T>
struct tuple_element<I, cuda::std::tuple<T...>> : tuple_element<I, tuple<T...>> {};

} // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
#endif
