// The changes that rules offer. Each returns false, perhaps after some edits, if the code is not
// in a form that it understands.
#pragma once

#include "review/fixes/change.h"

enum { GOOD_BLOCK_THREADS = 256 };

typedef bool Fix(const Analysis *analysis, const Fault *fault, Change *change);

Fix fix_swap_axes, fix_patch_threads;     // thread_order.c
Fix fix_share_rows;                       // share_rows.c
Fix fix_split_structs;                    // split_structs.c
Fix fix_pad_shared;                       // pad_shared.c
Fix fix_widen_accesses;                   // widen_accesses.c
Fix fix_accumulate_locally;               // accumulate_locally.c
Fix fix_share_local_array;                // share_local_array.c
Fix fix_combine_atomics;                  // combine_atomics.c
Fix fix_enlarge_blocks, fix_enlarge_grid; // launch_shape.c
Fix fix_shuffle_reduction;                // shuffle_reduction.c
Fix fix_single_precision;                 // single_precision.c
Fix fix_fuse_kernels;                     // fuse_kernels.c
Fix fix_replay_graph;                     // replay_graph.c
Fix fix_widen_to_wave;                    // widen_to_wave.c
