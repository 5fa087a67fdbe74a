// The log of a program's device-to-host copies. The virtual GPU and the recorder for NVIDIA GPUs
// both write it, to the file that WAVEPORT_TRANSFERS names, so its writer uses no GLib.
//
// Each record is a TransferHeader and then `stored` bytes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  // Of a larger copy the first and last halves of this are stored.
  TRANSFER_COPY_LIMIT = 16 << 20,
  // A process stores this much in all. Later copies have a header alone.
  TRANSFER_TOTAL_LIMIT = 128 << 20,
  // Copies after this many are not logged.
  TRANSFER_COUNT_LIMIT = 10000,
};

// The launch that a copy's data most likely came from. Whatever is not known is empty.
typedef struct {
  char kernel[200];
  char file[260];
  uint32_t line;
  char element[48]; // The type that the kernel's parameter points to, in C++.
} TransferOrigin;

typedef struct {
  uint64_t size, stored;
  TransferOrigin origin;
} TransferHeader;

bool transfer_log_is_on(void);

// Logs `height` rows of `width` bytes, which lie `pitch` apart. `origin` may be NULL.
void transfer_log_add(const void *data, size_t width, size_t height, size_t pitch,
                      const TransferOrigin *origin);

// Where the stored byte `index` was in the whole copy.
uint64_t transfer_offset(const TransferHeader *header, uint64_t index);
