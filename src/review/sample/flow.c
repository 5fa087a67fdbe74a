// Finds a program's basic blocks and loops, and orders the blocks. The executor always runs the
// earliest block that has threads waiting, so with every block before its successors, and a loop's
// body before its exits, threads reconverge where they do on a GPU.
#include "review/sample/program.h"

#define BLOCK(blocks, i) (&g_array_index(blocks, Block, i))

bool loop_contains(const Loop *outer, const Loop *inner) {
  while (inner && inner != outer) inner = inner->parent;
  return inner == outer;
}

static GArray *split_blocks(const GArray *code) {
  const Instruction *instructions = (const Instruction *)code->data;
  g_autofree bool *starts = g_new0(bool, code->len + 1);
  g_autofree int *block_at = g_new0(int, code->len + 1);
  for (unsigned i = 0; i < code->len; i++) {
    if (instructions[i].op == OP_BRANCH) starts[instructions[i].target] = true;
    if (instructions[i].op >= OP_BRANCH) starts[i + 1] = true;
  }
  GArray *blocks = g_array_new(false, false, sizeof(Block));
  for (unsigned i = 0; i < code->len; i++) {
    if (i == 0 || starts[i]) g_array_append_val(blocks, ((Block){.first = i}));
    BLOCK(blocks, blocks->len - 1)->end = i + 1;
    block_at[i] = (int)blocks->len - 1;
  }
  block_at[code->len] = -1;
  for (unsigned i = 0; i < blocks->len; i++) {
    Block *block = BLOCK(blocks, i);
    const Instruction *last = &instructions[block->end - 1];
    block->taken = last->op == OP_BRANCH ? block_at[last->target] : -1;
    block->next = last->op < OP_BRANCH || last->guard ? block_at[block->end] : -1;
  }
  return blocks;
}

static unsigned depth_of(GArray *blocks, int index) {
  return index >= 0 && BLOCK(blocks, index)->loop ? BLOCK(blocks, index)->loop->depth : 0;
}

// Sorts the reachable blocks into reverse postorder. A successor outside the loop is searched
// first, which puts it last.
static GArray *sort_blocks(GArray *blocks) {
  g_autofree uint8_t *visits = g_new0(uint8_t, blocks->len);
  g_autofree int *stack = g_new0(int, blocks->len), *rank = g_new(int, blocks->len);
  int top = 0, finished = 0;
  visits[0] = 1;
  while (top >= 0) {
    const Block *block = BLOCK(blocks, stack[top]);
    unsigned visit = visits[stack[top]]++;
    bool next_first = depth_of(blocks, block->next) < depth_of(blocks, block->taken);
    int successor = (visit == 1) == next_first ? block->next : block->taken;
    if (visit > 2)
      rank[stack[top--]] = finished++;
    else if (successor >= 0 && !visits[successor])
      visits[stack[++top] = successor] = 1;
  }
  GArray *sorted = g_array_set_size(g_array_new(false, false, sizeof(Block)), finished);
  for (unsigned i = 0; i < blocks->len; i++) {
    if (!visits[i]) continue;
    Block block = *BLOCK(blocks, i);
    if (block.next >= 0) block.next = finished - 1 - rank[block.next];
    if (block.taken >= 0) block.taken = finished - 1 - rank[block.taken];
    *BLOCK(sorted, finished - 1 - rank[i]) = block;
  }
  g_array_unref(blocks);
  return sorted;
}

// Puts in `loop` the blocks that reach a branch back to `header` without passing it.
static void claim_body(GArray *blocks, GArray *const *predecessors, unsigned header, Loop *loop) {
  g_autoptr(GArray) work = g_array_copy(predecessors[header]);
  BLOCK(blocks, header)->loop = loop;
  while (work->len > 0) {
    unsigned index = g_array_index(work, unsigned, work->len - 1);
    g_array_set_size(work, work->len - 1);
    if (index <= header || BLOCK(blocks, index)->loop == loop) continue;
    BLOCK(blocks, index)->loop = loop;
    g_array_append_vals(work, predecessors[index]->data, predecessors[index]->len);
  }
}

// Outer loops have earlier headers, so an inner loop takes its blocks over from them.
static void find_loops(Program *program) {
  GArray *blocks = program->blocks;
  g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  g_autofree bool *is_header = g_new0(bool, blocks->len);
  for (unsigned i = 0; i < blocks->len; i++)
    g_ptr_array_add(lists, g_array_new(false, false, sizeof(unsigned)));
  GArray **predecessors = (GArray **)lists->pdata;
  for (unsigned i = 0; i < blocks->len; i++)
    for (int side = 0; side < 2; side++) {
      int successor = side ? BLOCK(blocks, i)->taken : BLOCK(blocks, i)->next;
      if (successor < 0) continue;
      g_array_append_val(predecessors[successor], i);
      is_header[successor] |= successor <= (int)i;
    }
  for (unsigned i = 0; i < blocks->len; i++) {
    if (!is_header[i]) continue;
    Loop loop = {BLOCK(blocks, i)->loop, BLOCK(blocks, i)->first, .depth = depth_of(blocks, i) + 1,
                 .boost = 1};
    g_ptr_array_add(program->loops, g_memdup2(&loop, sizeof loop));
    claim_body(blocks, predecessors, i, program->loops->pdata[program->loops->len - 1]);
  }
}

static void *access_key(const Instruction *instruction, int64_t offset) {
  return (void *)((uint64_t)instruction->sources[0] << 32 | (uint32_t)offset << 4 |
                  instruction->width);
}

static bool can_merge(const Instruction *instruction) {
  return instruction->space == IN_SHARED && instruction->site->kind != SITE_ATOMIC &&
         !instruction->guard && (instruction->width == 4 || instruction->width == 8) &&
         !ptx_has_modifier(instruction->statement, "volatile");
}

static unsigned count_neighbours(GHashTable *accesses, const Instruction *instruction, int way) {
  unsigned count = 0;
  while (count < 3 &&
         g_hash_table_contains(
             accesses, access_key(instruction, instruction->offset + (int64_t)instruction->width *
                                                                         way * (count + 1))))
    count++;
  return count;
}

// Finds the neighbours in a run of shared loads, or of shared stores, and returns where it ends.
static unsigned link_neighbours(Instruction *code, unsigned first, unsigned limit) {
  g_autoptr(GHashTable) accesses = g_hash_table_new(NULL, NULL);
  unsigned end = first;
  for (; end < limit && code[end].op != OP_BARRIER; end++) {
    if (code[end].space == IN_SHARED && code[end].site->kind != code[first].site->kind) break;
    if (can_merge(&code[end])) g_hash_table_add(accesses, access_key(&code[end], code[end].offset));
  }
  for (unsigned i = first; i < end; i++) {
    if (!can_merge(&code[i])) continue;
    code[i].neighbours_below = count_neighbours(accesses, &code[i], -1);
    code[i].neighbours_above = count_neighbours(accesses, &code[i], 1);
  }
  return end;
}

void program_find_blocks(Program *program) {
  Instruction *code = (Instruction *)program->instructions->data;
  program->loops = g_ptr_array_new_with_free_func(g_free);
  program->blocks = sort_blocks(split_blocks(program->instructions));
  find_loops(program);
  program->blocks = sort_blocks(program->blocks);
  for (unsigned i = 0; i < program->blocks->len; i++) {
    const Block *block = BLOCK(program->blocks, i);
    for (unsigned at = block->first; at < block->end;) {
      for (Loop *loop = block->loop; loop && code[at].op == OP_BARRIER; loop = loop->parent)
        loop->has_barrier = true;
      at = can_merge(&code[at]) ? link_neighbours(code, at, block->end) : at + 1;
    }
  }
}

void program_clear(Program *program) {
  for (unsigned i = 0; i < program->registers->len; i++)
    g_free(g_array_index(program->registers, Register, i).lanes);
  g_array_unref(program->registers);
  g_array_unref(program->instructions);
  g_array_unref(program->blocks);
  g_ptr_array_unref(program->loops);
}
