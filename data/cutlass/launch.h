// Follows cutlass/device_kernel.h, so that a kernel that a file only names is compiled too.
namespace waveport_probe {

template <class K> using Parameters = const typename K::Params &;
template <class K> using Storage = typename K::SharedStorage &;

template <class K> auto entry(int, int) -> decltype(void(K::MaxThreadsPerBlock), Number<3>{});
template <class K>
auto entry(int, long)
    -> decltype(K::invoke(std::declval<Parameters<K>>(), std::declval<Storage<K>>()), Number<2>{});
template <class K>
auto entry(int, ...)
    -> decltype(K()(std::declval<Parameters<K>>(), std::declval<Storage<K>>()), Number<1>{});
template <class K> Number<0> entry(...);

template <class K> struct Launcher<K, std::void_t<typename K::Params>> {
  static auto launch() {
    using Entry = decltype(entry<K>(0, 0));
    void (*kernel)(typename K::Params) = nullptr;
    if constexpr (std::is_same_v<Entry, Number<3>>) kernel = cutlass::device_kernel<K>;
    if constexpr (std::is_same_v<Entry, Number<2>>) kernel = cutlass::Kernel2<K>;
    if constexpr (std::is_same_v<Entry, Number<1>>) kernel = cutlass::Kernel<K>;
    return kernel;
  }
};

} // namespace waveport_probe
