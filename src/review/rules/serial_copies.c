// A loop copies a chunk in, runs a kernel on it and copies it out, one thing at a time. On several
// streams, the two copy engines and the GPU could all work at once.
//
//   for (c ...) { cudaMemcpy(d, in + c * n, ...); kernel<<<g, b>>>(d); cudaMemcpy(out + c * n,
//   ...); }
#include "review/fixes/fixes.h"
#include "review/host/query.h"

enum { SMALLEST_CHUNK = 1 << 18 };

static bool moves_with_loop(const Code *code, Span address, Span loop) {
  bool has_base = false, has_offset = false;
  EACH_TOKEN(token, address) {
    const Variable *variable = code_variable(code, token);
    if (variable) *(span_holds(loop, variable->token) ? &has_offset : &has_base) = true;
  }
  return has_base && has_offset;
}

static void check_loop(Analysis *analysis, Span loop, LoopLoad load) {
  const Token *first = NULL;
  unsigned directions = 0;
  EACH_TOKEN(token, loop) {
    Span arguments[4];
    if (!token_in(token, "cudaMemcpy hipMemcpy") || token_arguments(token + 1, arguments, 4) != 4)
      continue;
    bool is_upload = span_find_any(arguments[3], "cudaMemcpyHostToDevice hipMemcpyHostToDevice");
    Value bytes = value_of(analysis->code, arguments[2]);
    if ((!is_upload &&
         !span_find_any(arguments[3], "cudaMemcpyDeviceToHost hipMemcpyDeviceToHost")) ||
        !moves_with_loop(analysis->code, arguments[is_upload], loop) ||
        (bytes.kind && bytes.certainty != ASSUMED && bytes.parts[0] < SMALLEST_CHUNK))
      continue;
    directions |= 1U << is_upload;
    if (!first) first = token;
  }
  if (!first || load.trips < 3) return;
  Fault fault =
      fault_with_gain(&rule_serial_copies, load.cycles * load.trips, directions == 3 ? 1.7 : 1.2);
  fault.statement = loop.begin;
  fault.place = code_place(analysis->code, first);
  analysis_add(analysis, fault,
               "each chunk's copy blocks until it is done, so copies and kernels never overlap");
}

static void check(Analysis *analysis) { analysis_each_launching_loop(analysis, check_loop); }

const Rule rule_serial_copies = {
    "serial-copies",
    "Pin the host memory, and send the chunks down two or three streams with cudaMemcpyAsync.",
    .check_host = check, .sketch = sketch_streams};
