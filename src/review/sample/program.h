// A PTX kernel made ready to execute: calls are inlined, every operand is a numbered register
// (constants too), and the basic blocks are in an order in which diverged threads meet again.
#pragma once

#include "ptx/ptx.h"
#include "review/sample/recorder.h"

// Why a value may differ from the one in a real run.
enum {
  DOUBT_ASSUMED = 1, // It derives from an assumed argument.
  DOUBT_DATA = 2,    // It derives from memory, and is a stand-in.
  DOUBT_VARYING = 4, // Also, the lanes of a warp loaded it from different places.
};

typedef enum {
  OP_MOV,
  OP_ADD,
  OP_SUB,
  OP_MUL,
  OP_MAD,
  OP_DIV,
  OP_REM,
  OP_ABS,
  OP_NEG,
  OP_MIN,
  OP_MAX,
  OP_AND,
  OP_OR,
  OP_XOR,
  OP_NOT,
  OP_SHL,
  OP_SHR,
  OP_BFE,
  OP_BFI,
  OP_POPC,
  OP_CLZ,
  OP_BFIND,
  OP_BREV,
  OP_SELP,
  OP_SETP,
  OP_CVT,
  OP_SQRT,
  OP_RCP,
  OP_PACK,
  OP_LAST_ARITHMETIC = OP_PACK,
  OP_OPAQUE, // Gives stand-ins.
  OP_SHUFFLE,
  OP_VOTE,
  OP_MEMORY,
  OP_BARRIER,
  OP_OTHER_SYNC, // Orders warps in a way that is not followed.
  OP_BRANCH,
  OP_EXIT,
} Op;

// A comparison is the set of outcomes that make it true.
enum { COMPARE_LESS = 1, COMPARE_EQUAL = 2, COMPARE_GREATER = 4, COMPARE_UNORDERED = 8 };

// The first registers. REGISTER_ZERO also stands for an absent operand.
enum {
  REGISTER_ZERO,
  REGISTER_DATA,
  REGISTER_TID,
  REGISTER_CTAID = REGISTER_TID + 3,
  REGISTER_LANE = REGISTER_CTAID + 3,
  REGISTER_WARP,
  REGISTER_LANES_BELOW,
  REGISTER_FIRST_FREE,
};

// The top byte of a generic address is its space, and 0 for global memory.
enum { WINDOW_SHIFT = 56 };

typedef struct {
  uint64_t scalar; // The value in every thread, unless `is_divergent`.
  uint64_t *lanes;
  bool is_divergent;
  uint8_t doubt;
  uint8_t definitions; // 0, 1, or 2 for more.
  bool is_argument;
  float likelihood; // That a predicate in doubt is true.
  // Of a predicate: the last three differences between what was compared to give it.
  int64_t gaps[3];
} Register;

enum { MAX_RESULTS = 8, MAX_SOURCES = 4 };

typedef struct {
  Op op;
  const PtxStatement *statement;
  const PtxType *type, *source_type; // They differ only in a conversion.
  bool is_wide, is_high, negates_guard;
  unsigned compare;
  unsigned guard; // 0 for none.
  unsigned results[MAX_RESULTS], result_count;
  unsigned sources[MAX_SOURCES];
  Space space; // IN_NONE for a generic address.
  unsigned width;
  int64_t offset;
  // Of a shared access: how many like it lie right below and above, which ptxas would merge.
  unsigned neighbours_below, neighbours_above;
  unsigned target; // Of a branch: an instruction.
  Site *site;
} Instruction;

typedef struct Loop Loop;
struct Loop {
  Loop *parent;
  unsigned header; // Its first instruction.
  unsigned depth;
  bool has_barrier;
  // While it runs:
  unsigned iteration, last_iteration;
  double boost; // How many iterations the present one stands for.
  bool repeats, has_known_exit;
};

typedef struct {
  unsigned first, end; // Instructions.
  int next, taken;     // Blocks, or -1.
  Loop *loop;          // The innermost, or NULL.
} Block;

typedef struct {
  GArray *instructions, *registers;
  GArray *blocks; // The reachable ones. A block is before those that it leads to, loops aside.
  GPtrArray *loops;
} Program;

// `arguments` has an Argument for each of the kernel's parameters, or for fewer.
Program program_decode(const PtxModule *module, const PtxFunction *kernel, const Shape *shape,
                       const GArray *arguments, Recorder *recorder);
void program_find_blocks(Program *program);
void program_clear(Program *program);

bool loop_contains(const Loop *outer, const Loop *inner);

// The result in one thread of an instruction up to OP_LAST_ARITHMETIC.
uint64_t instruction_compute(const Instruction *instruction, const uint64_t sources[MAX_SOURCES]);
uint64_t value_from_real(const PtxType *type, double real);
double value_to_real(const PtxType *type, uint64_t bits);
// Extends the low bits of a register to 64, as the type's sign says.
uint64_t value_extend(const PtxType *type, uint64_t bits);
// What stands for data: 1, or 0.5 in floating point.
uint64_t value_stand_in(const PtxType *type);

// Executes a few blocks of the kernel.
Sample *sample_ptx(const PtxModule *module, const PtxFunction *kernel, const Arch *arch,
                   const Shape *shape, const GArray *arguments);
