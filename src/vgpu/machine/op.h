// The form that code runs in. An instruction is translated once into a few ops, each of which does
// one simple thing to whole registers and then jumps to the next. The last op of a basic block
// returns the first op of the next block, or NULL when the wave must stop.
#pragma once

#include "vgpu/machine/wave.h"

#include <stdatomic.h>

typedef const Op *Handler(Wave *wave, const Op *op);

// Where an operand is: an offset into the wave, or else the address of a constant.
typedef uintptr_t Place;

#define WAVE_PLACE(member) ((Place)offsetof(Wave, member))

static inline Place sgpr_place(unsigned index) { return WAVE_PLACE(sgpr) + 4 * index; }
static inline Place vgpr_place(unsigned index) { return WAVE_PLACE(vgpr) + sizeof(Row) * index; }

struct Op {
  alignas(64) Handler *run;
  uint64_t pc; // of the instruction that it is a part of
  union {
    struct {
      Place src[3];
      uint32_t dst;                      // an offset into the wave, as the next two are
      uint16_t lanes;                    // the mask of the lanes that are written
      uint16_t mask_dst;                 // for a comparison or a carry
      const IsaInstruction *instruction; // kept only where a handler needs it
      int32_t immediate;
      uint8_t variant; // which mover or atomic operation
      uint8_t bytes;   // that each lane moves
      uint8_t slot;    // in the core's caches
    };
    struct {
      uint64_t target[2];               // to fall through to, and to branch to
      _Atomic(const Op *) successor[2]; // the same, once they are translated
      uint32_t instructions;            // in the block that this op ends
    };
  };
};

static inline const Op *op_next(Wave *wave, const Op *op) { return op[1].run(wave, op + 1); }

static inline const void *op_source(const Wave *wave, const Op *op, int index) {
  Place place = op->src[index];
  return (const void *)(place < sizeof(Wave) ? place + (uintptr_t)wave : place);
}

static inline void *op_result(Wave *wave, const Op *op) { return (char *)wave + op->dst; }

static inline uint64_t op_lanes(const Wave *wave, const Op *op) {
  return load_u64((const char *)wave + op->lanes);
}

// Tables of these end with an empty row.
typedef struct {
  const char *name;
  Handler *run;
} NamedHandler;

// The handler of an operation, built for the best instruction set that the host has. Returns NULL
// if there is none.
Handler *handler_find(const char *name);
