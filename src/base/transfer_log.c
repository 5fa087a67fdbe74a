// Each record is written with one call to a file opened for appending, so that the processes of one
// run can share the log.
#include "base/transfer_log.h"

#include "base/vgpu_settings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic size_t logged_count, logged_bytes;

bool transfer_log_is_on(void) {
  return logged_count < TRANSFER_COUNT_LIMIT && getenv(VGPU_TRANSFERS_VARIABLE);
}

// The last part starts on a multiple of 16, so that it holds whole elements.
uint64_t transfer_offset(const TransferHeader *header, uint64_t index) {
  uint64_t gap = (header->size - header->stored) / 16 * 16;
  return index < header->stored / 2 ? index : index + gap;
}

static void gather(char *to, const char *rows, size_t width, size_t pitch, size_t from,
                   size_t size) {
  while (size) {
    size_t column = from % width, count = width - column < size ? width - column : size;
    memcpy(to, rows + from / width * pitch + column, count);
    to += count, from += count, size -= count;
  }
}

void transfer_log_add(const void *data, size_t width, size_t height, size_t pitch,
                      const TransferOrigin *origin) {
  const char *path = getenv(VGPU_TRANSFERS_VARIABLE);
  TransferHeader header = {.size = width * height};
  if (!path || !header.size || logged_count++ >= TRANSFER_COUNT_LIMIT) return;
  if (origin) header.origin = *origin;
  header.stored = header.size < TRANSFER_COPY_LIMIT ? header.size : TRANSFER_COPY_LIMIT;
  if (logged_bytes + header.stored > TRANSFER_TOTAL_LIMIT) header.stored = 0;
  logged_bytes += header.stored;

  size_t total = sizeof header + header.stored, half = header.stored / 2;
  char *record = malloc(total);
  int log = record ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
  if (log >= 0) {
    char *bytes = (char *)memcpy(record, &header, sizeof header) + sizeof header;
    gather(bytes, data, width, pitch, 0, half);
    gather(bytes + half, data, width, pitch, transfer_offset(&header, half), header.stored - half);
  }
  if (log < 0 || write(log, record, total) != (ssize_t)total)
    fprintf(stderr, "waveport: warning: cannot log a copy to %s: %m\n", path);
  if (log >= 0) close(log);
  free(record);
}
