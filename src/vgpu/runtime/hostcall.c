// The host's side of the protocol in ROCm's ockl.bc. A wave pops a packet from the free stack,
// fills one slot for each active lane, pushes the packet on the ready stack and rings a signal,
// which ends in s_sendmsg. The machine then calls hostcall_serve on that wave's thread, so the
// answer is there by the time that the wave looks for it.
#include "vgpu/runtime/hostcall.h"

#include "base/vgpu_settings.h"
#include "vgpu/runtime/allocation.h"
#include "vgpu/runtime/format.h"
#include "vgpu/runtime/notice.h"
#include "vgpu/runtime/util.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
  // A wave cannot wait for a packet, so there is one for each that can be resident: 304 units
  // of 32.
  PACKETS = 16384,
  SLOT_WORDS = 8,
  HEAP_STATE_BYTES = 128 * 1024,
  // Device free finds a block's slab by rounding its address down to this.
  SLAB_BYTES = 2 << 20,
  OUTPUT_HELD_LIMIT = 1 << 20,
};

enum { SERVICE_PRINTF = 2, SERVICE_MEMORY = 3 };

// The first word of a printf slot. The message's id is above these.
enum { MESSAGE_BEGIN = 1, MESSAGE_END = 2, MESSAGE_LENGTH_SHIFT = 5, MESSAGE_ID_SHIFT = 8 };

typedef struct {
  uint64_t next, active_lanes;
  uint32_t service;
  _Atomic uint32_t waiting;
} PacketHeader;

typedef uint64_t Payload[MACHINE_LANES][SLOT_WORDS];

typedef struct {
  uint64_t kind, value;
  uint64_t *mailbox; // the device only sends its message if there is one
  uint64_t event, unused[4];
} Signal;

typedef struct {
  PacketHeader *headers;
  Payload *payloads;
  Signal *doorbell;
  _Atomic uint64_t free_stack, ready_stack;
  uint64_t index_mask;
  // The device knows the fields above, and reaches the rest through them.
  _Alignas(64) Signal signal;
  uint64_t mailbox;
  PacketHeader header_store[PACKETS];
  _Alignas(64) Payload payload_store[PACKETS];
} Buffer;

// A printf that arrives in several calls.
typedef struct {
  uint64_t *words;
  size_t count, capacity;
  bool open;
} Message;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer *buffer;
static Allocation *heaps[VGPU_DEVICE_LIMIT];
static List messages, free_ids;
static FILE *held_output;
static char *held_text;
static size_t held_size;

void *hostcall_buffer(void) {
  LOCK_SCOPE(&lock);
  if (buffer) return buffer;
  Allocation *memory = must_have(allocation_new(ALLOCATION_INTERNAL, 0, sizeof *buffer, 0));
  buffer = (Buffer *)memory->base;
  buffer->headers = buffer->header_store;
  buffer->payloads = buffer->payload_store;
  buffer->doorbell = &buffer->signal;
  buffer->signal.mailbox = &buffer->mailbox;
  buffer->index_mask = PACKETS - 1;
  // A link is an index under a tag that the device counts up. It must not be 0, which ends a stack.
  buffer->free_stack = PACKETS;
  for (size_t i = 0; i + 1 < PACKETS; i++) buffer->headers[i].next = i + 1;
  return buffer;
}

void *hostcall_heap(int device) {
  LOCK_SCOPE(&lock);
  if (!heaps[device])
    heaps[device] = must_have(allocation_new(ALLOCATION_INTERNAL, device, HEAP_STATE_BYTES, 0));
  return heaps[device]->base;
}

void hostcall_reset(int device) {
  LOCK_SCOPE(&lock);
  if (heaps[device]) allocation_free(heaps[device]);
  heaps[device] = NULL;
}

static void release_output(void) {
  if (!held_output) return;
  fclose(held_output);
  fwrite(held_text, 1, held_size, stdout);
  fflush(stdout);
  free(held_text);
  held_output = NULL;
}

void hostcall_flush_output(void) {
  LOCK_SCOPE(&lock);
  release_output();
}

static _Noreturn void refuse(const char *problem, uint64_t number) {
  release_output();
  notice(NOTICE_ERROR, "hostcall", NULL, "a kernel called the host with %s %lu", problem, number);
  notice_end_program();
}

// The first word chooses stdout or stderr. The format and the arguments follow it.
static int print_message(const Message *message) {
  if (message->count < 2) return -1;
  if (message->words[0] & 1) return format_print(stderr, message->words + 1, message->count - 1);
  if (!held_output) held_output = must_have(open_memstream(&held_text, &held_size));
  int printed = format_print(held_output, message->words + 1, message->count - 1);
  if (ftell(held_output) > OUTPUT_HELD_LIMIT) release_output();
  return printed;
}

static uint64_t open_message(void) {
  uint64_t id = free_ids.count ? (uintptr_t)free_ids.items[--free_ids.count] : messages.count;
  if (id == messages.count) list_add(&messages, must_allocate(sizeof(Message)));
  Message *message = messages.items[id];
  message->open = true;
  message->count = 0;
  return id;
}

static void serve_printf(uint64_t *slot) {
  if (slot[0] & MESSAGE_BEGIN)
    slot[0] = (uint8_t)(slot[0] & ~MESSAGE_BEGIN) | open_message() << MESSAGE_ID_SHIFT;
  uint64_t id = slot[0] >> MESSAGE_ID_SHIFT, length = slot[0] >> MESSAGE_LENGTH_SHIFT & 7;
  Message *message = id < messages.count ? messages.items[id] : NULL;
  if (!message || !message->open) refuse("the unknown printf message", id);
  if (message->count + SLOT_WORDS > message->capacity) {
    message->capacity = 2 * message->capacity + SLOT_WORDS;
    message->words = must_have(reallocarray(message->words, message->capacity, sizeof(uint64_t)));
  }
  memcpy(message->words + message->count, slot + 1, length * sizeof *slot);
  message->count += length;
  if (!(slot[0] & MESSAGE_END)) return;
  slot[0] = print_message(message);
  message->open = false;
  list_add(&free_ids, (void *)(uintptr_t)id);
}

// The slot holds an address to free, or else 0 and a size to allocate.
static void serve_memory(int device, uint64_t *slot) {
  if (slot[0]) {
    Allocation *block = allocation_at((void *)slot[0]);
    if (!block || block->kind != ALLOCATION_HEAP) refuse("free of the unknown address", slot[0]);
    allocation_free(block);
    return;
  }
  // Device free takes an address on a page boundary for a block that is not in a slab.
  size_t alignment = slot[1] == SLAB_BYTES ? SLAB_BYTES : 4096;
  Allocation *block = allocation_new(ALLOCATION_HEAP, device, slot[1], alignment);
  slot[0] = block ? (uintptr_t)block->base : 0;
}

void hostcall_serve(int device) {
  LOCK_SCOPE(&lock);
  if (!buffer) return;
  for (uint64_t link = atomic_exchange(&buffer->ready_stack, 0); link;) {
    PacketHeader *header = &buffer->header_store[link % PACKETS];
    for (uint64_t lanes = header->active_lanes; lanes; lanes &= lanes - 1) {
      uint64_t *slot = buffer->payload_store[link % PACKETS][__builtin_ctzll(lanes)];
      switch (header->service) {
      case SERVICE_PRINTF: serve_printf(slot); break;
      case SERVICE_MEMORY: serve_memory(device, slot); break;
      default: refuse("the unimplemented service", header->service);
      }
    }
    link = header->next; // the wave reuses the packet as soon as it is answered
    header->waiting = 0;
  }
}
