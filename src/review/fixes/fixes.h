// The changes that rules offer.
#pragma once

#include "review/fixes/change.h"

enum { GOOD_BLOCK_THREADS = 256 };

Fix fix_swap_axes, fix_patch_threads;           // thread_order.c
Fix fix_turn_grid, fix_turn_flat_index;         // thread_order.c
Fix fix_tile_grid;                              // thread_order.c
Fix fix_share_rows;                             // share_rows.c
Fix fix_split_structs;                          // split_structs.c
Fix fix_pad_shared;                             // pad_shared.c
Fix fix_widen_accesses;                         // widen_accesses.c
Fix fix_accumulate_locally, fix_accumulate_few; // accumulate_locally.c
Fix fix_sum_before_atomic;                      // accumulate_locally.c
Fix fix_restrict_pointers;                      // restrict_pointers.c
Fix fix_share_local_array;                      // share_local_array.c
Fix fix_combine_atomics;                        // combine_atomics.c
Fix fix_combine_in_warps;                       // combine_in_warps.c
Fix fix_enlarge_blocks, fix_regroup_blocks;     // launch_shape.c
Fix fix_enlarge_grid;                           // launch_shape.c
Fix fix_shuffle_reduction;                      // shuffle_reduction.c
Fix fix_single_precision;                       // single_precision.c
Fix fix_fuse_elements, fix_fuse_threads;        // fuse_kernels.c
Fix fix_replay_graph, fix_wait_once;            // replay_graph.c
Fix fix_widen_to_wave;                          // widen_to_wave.c
Fix fix_widen_block;                            // widen_block.c
Fix fix_merge_launches;                         // merge_launches.c

// sketches.c
Fix sketch_remove_barrier, sketch_add_barrier, sketch_guard, sketch_launch_bounds;
Fix sketch_read_only, sketch_pooled_memory, sketch_streams;

// Marks the kernel's pointers __restrict__. Returns false if a launch shows that two overlap.
bool change_restrict(Change *change, const Analysis *analysis, const Kernel *kernel);
