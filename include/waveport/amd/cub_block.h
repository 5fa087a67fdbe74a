// The block-wide parts of CUB whose results depend on the warp's width: the warp-striped
// arrangement, in which thread t's item i is element (t - t % 32) * ITEMS + t % 32 + 32 * i.
#pragma once
#ifdef __HIP__

#include "lanes.h"

#include <hipcub/block/block_exchange.hpp>
#include <hipcub/block/block_load.hpp>
#include <hipcub/block/block_store.hpp>

namespace waveport {

template <int Items> WAVEPORT_DEVICE int warp_striped(int thread, int item, int lanes = warp_size) {
  const int lane = thread % warp_size;
  return (thread - lane) * Items + lane + item * lanes;
}

// hipCUB transposes by waves, which needs whole ones. Transposing the block gives the same result.
template <class Algorithm>
constexpr Algorithm for_block(int threads, Algorithm wanted, Algorithm by_warp,
                              Algorithm by_block) {
  return wanted == by_warp && threads % (2 * warp_size) != 0 ? by_block : wanted;
}

} // namespace waveport

namespace cub {

template <class T, int ITEMS, class Iterator>
WAVEPORT_DEVICE void LoadDirectWarpStriped(int thread, Iterator tile, T (&items)[ITEMS],
                                           int valid = __INT_MAX__) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const int place = waveport::warp_striped<ITEMS>(thread, i);
    if (place < valid) items[i] = tile[place];
  }
}

template <class T, class Default, int ITEMS, class Iterator>
WAVEPORT_DEVICE void LoadDirectWarpStriped(int thread, Iterator tile, T (&items)[ITEMS], int valid,
                                           Default beyond) {
  for (T &item : items) item = beyond;
  ::cub::LoadDirectWarpStriped(thread, tile, items, valid);
}

template <class T, int ITEMS, class Iterator>
WAVEPORT_DEVICE void StoreDirectWarpStriped(int thread, Iterator tile, T (&items)[ITEMS],
                                            int valid = __INT_MAX__) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const int place = waveport::warp_striped<ITEMS>(thread, i);
    if (place < valid) tile[place] = items[i];
  }
}

template <class T, int X, int ITEMS,
          ::hipcub::BlockLoadAlgorithm ALGORITHM = ::hipcub::BLOCK_LOAD_DIRECT, int Y = 1,
          int Z = 1, int = 0>
using BlockLoad = ::hipcub::BlockLoad<T, X, ITEMS,
                                      waveport::for_block(X * Y * Z, ALGORITHM,
                                                          ::hipcub::BLOCK_LOAD_WARP_TRANSPOSE,
                                                          ::hipcub::BLOCK_LOAD_TRANSPOSE),
                                      Y, Z>;

template <class T, int X, int ITEMS,
          ::hipcub::BlockStoreAlgorithm ALGORITHM = ::hipcub::BLOCK_STORE_DIRECT, int Y = 1,
          int Z = 1, int = 0>
using BlockStore = ::hipcub::BlockStore<T, X, ITEMS,
                                        waveport::for_block(X * Y * Z, ALGORITHM,
                                                            ::hipcub::BLOCK_STORE_WARP_TRANSPOSE,
                                                            ::hipcub::BLOCK_STORE_TRANSPOSE),
                                        Y, Z>;

template <class T, int X, int ITEMS, bool TIME_SLICING = false, int Y = 1, int Z = 1, int = 0>
class BlockExchange : public ::hipcub::BlockExchange<T, X, ITEMS, TIME_SLICING, Y, Z> {
  using Base = ::hipcub::BlockExchange<T, X, ITEMS, TIME_SLICING, Y, Z>;
  static constexpr int lanes = X * Y * Z < waveport::warp_size ? X * Y * Z : waveport::warp_size;

  // Each warp works in its own part of the storage, so no block barrier is needed.
  template <bool ToStriped, class Output>
  WAVEPORT_DEVICE void exchange(const T (&input)[ITEMS], Output (&output)[ITEMS]) {
    static_assert(sizeof(TempStorage) >= sizeof(T) * X * Y * Z * ITEMS, "the tile must fit");
    const int thread = ::hipcub::RowMajorTid(X, Y, Z);
    const auto place = [thread](bool striped, int i) {
      return striped ? waveport::warp_striped<ITEMS>(thread, i, lanes) : thread * ITEMS + i;
    };
#pragma unroll
    for (int i = 0; i < ITEMS; i++) tile[place(!ToStriped, i)] = input[i];
    waveport::sync_warp();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) output[i] = tile[place(ToStriped, i)];
  }

  T *tile;

public:
  using TempStorage = typename Base::TempStorage;

  WAVEPORT_DEVICE BlockExchange() : BlockExchange(private_storage()) {}
  WAVEPORT_DEVICE BlockExchange(TempStorage &storage)
      : Base(storage), tile(reinterpret_cast<T *>(&storage)) {}

  template <class Output>
  WAVEPORT_DEVICE void BlockedToWarpStriped(const T (&input)[ITEMS], Output (&output)[ITEMS]) {
    exchange<true>(input, output);
  }
  template <class Output>
  WAVEPORT_DEVICE void WarpStripedToBlocked(const T (&input)[ITEMS], Output (&output)[ITEMS]) {
    exchange<false>(input, output);
  }
  WAVEPORT_DEVICE void BlockedToWarpStriped(T (&items)[ITEMS]) { exchange<true>(items, items); }
  WAVEPORT_DEVICE void WarpStripedToBlocked(T (&items)[ITEMS]) { exchange<false>(items, items); }

private:
  static WAVEPORT_DEVICE TempStorage &private_storage() {
    __shared__ TempStorage storage;
    return storage;
  }
};

} // namespace cub

#endif
