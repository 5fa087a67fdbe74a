// Nsight Compute's counters as Metrics. Each lookup lists the raw page's names, which differ
// between versions and architectures, and then the details page's label.
#include "profile/readers.h"

#include <string.h>

#define ELAPSED ".avg.pct_of_peak_sustained_elapsed"
#define ACTIVE ".avg.pct_of_peak_sustained_active"
#define GET(names) counter_get(profile, kernel, names)

enum { SECTOR_BYTES = 32, WARP_LANES = 32, WIDEST_ACCESS = 16 };

static void derive_device(Profile *profile, const ProfileKernel *kernel) {
  ProfileDevice *device = &profile->device;
  device->units = either(device->units, GET("device__attribute_multiprocessor_count|"
                                            "launch__sm_count|# SMs"));
  device->hertz = either(device->hertz, GET("sm__cycles_elapsed.avg.per_second|"
                                            "gpc__cycles_elapsed.avg.per_second|SM Frequency"));
  device->l2_bytes = either(device->l2_bytes, GET("device__attribute_l2_cache_size"));

  double bus = GET("dram__bytes.sum.peak_sustained") * GET("dram__cycles_elapsed.avg.per_second");
  double implied = ratio(GET("dram__bytes.sum.per_second"), kernel->metrics.dram_busy);
  device->bandwidth = either(device->bandwidth, either(bus, implied));

  double lanes = !device->arch ? NAN : device->arch == arch_find("sm_80") ? 64 : 128;
  double fmas = either(GET("sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained"),
                       lanes * device->units);
  device->fp32_peak = either(device->fp32_peak, 2 * fmas * device->hertz);
  double slowdown = GET("device__attribute_single_to_double_precision_perf_ratio|FP32 To FP64");
  device->fp64_peak = either(device->fp64_peak, ratio(device->fp32_peak, slowdown));
}

static void derive_occupancy(Profile *profile, ProfileKernel *kernel) {
  // On a tie the first wins: the driver sizes shared memory to fit the other limits.
  static const char *const limits[][2] = {
      {"warps", "launch__occupancy_limit_warps|Block Limit Warps"},
      {"blocks", "launch__occupancy_limit_blocks|Block Limit SM"},
      {"registers", "launch__occupancy_limit_registers|Block Limit Registers"},
      {"shared memory", "launch__occupancy_limit_shared_mem|Block Limit Shared Mem"},
  };
  double fewest = INFINITY;
  for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
    double blocks = GET(limits[i][1]);
    if (blocks < fewest) kernel->limiter = limits[i][0];
    fewest = fmin(fewest, blocks);
  }
  Metrics *m = &kernel->metrics;
  kernel->threads = either(kernel->threads, GET("launch__block_size|Block Size"));
  kernel->blocks = either(kernel->blocks, GET("launch__grid_size|Grid Size"));
  m->registers = GET("launch__registers_per_thread|Registers Per Thread");
  m->shared_bytes =
      known_sum(GET("launch__shared_mem_per_block_static|Static Shared Memory Per Block"),
                GET("launch__shared_mem_per_block_dynamic|Dynamic Shared Memory Per Block"));
  m->cluster_blocks = GET("launch__cluster_size|Cluster Size");
  m->rounds = GET("launch__waves_per_multiprocessor|Waves Per SM");
  m->occupancy = GET("sm__warps_active" ACTIVE "|Achieved Occupancy");
  m->occupancy_limit = GET("sm__maximum_warps_per_active_cycle_pct|Theoretical Occupancy");
}

static void derive_throughput(Profile *profile, ProfileKernel *kernel) {
  Metrics *m = &kernel->metrics;
  m->seconds = GET("gpu__time_duration.sum|gpu__time_duration.avg|Duration");
  m->instructions = GET("smsp__inst_executed.sum|sm__inst_executed.sum|Executed Instructions");
  m->compute_busy = GET("sm__throughput" ELAPSED "|Compute (SM) Throughput|Compute (SM) [%]");
  m->memory_busy = GET("gpu__compute_memory_throughput" ELAPSED "|Memory Throughput|Memory [%]");
  m->dram_busy = GET("gpu__dram_throughput" ELAPSED "|dram__throughput" ELAPSED "|DRAM Throughput");
  m->l1_busy =
      GET("l1tex__throughput" ELAPSED "|l1tex__throughput" ACTIVE "|L1/TEX Cache Throughput");
  m->l2_busy = GET("lts__throughput" ELAPSED "|L2 Cache Throughput");
  m->shared_busy = GET("l1tex__data_pipe_lsu_wavefronts_mem_shared.sum."
                       "pct_of_peak_sustained_elapsed");
  m->fma_busy = GET("sm__pipe_fma_cycles_active" ELAPSED "|sm__pipe_fma_cycles_active" ACTIVE);
  m->fp64_busy = GET("sm__pipe_fp64_cycles_active" ELAPSED "|sm__pipe_fp64_cycles_active" ACTIVE
                     "|sm__inst_executed_pipe_fp64" ACTIVE "|FP64 Pipe");
  m->tensor_busy = GET("sm__pipe_tensor_cycles_active" ELAPSED
                       "|sm__pipe_tensor_cycles_active" ACTIVE "|Tensor Pipe");
  m->active_lanes = GET("smsp__thread_inst_executed_pred_on_per_inst_executed.ratio|"
                        "Avg. Not Predicated Off Threads Per Warp|"
                        "smsp__thread_inst_executed_per_inst_executed.ratio") /
                    WARP_LANES;
  stall_find_top(profile, kernel, "smsp__average_warps_issue_stalled_", "_per_issue_active.ratio",
                 GET("smsp__average_warp_latency_per_inst_issued.ratio|"
                     "Warp Cycles Per Issued Instruction|"
                     "smsp__average_warps_issue_stalled_*_per_issue_active.ratio"));
}

// The share of moved bytes that no lane used. Lanes that share an address use few bytes of one
// sector and lose nothing, so a request that fits one cache line counts as whole.
static double waste(double used_per_sector, double bytes, double requests) {
  double per_request = ratio(bytes, requests);
  if (per_request <= 4 * SECTOR_BYTES) return 0;
  double at_least = 1 - WARP_LANES * WIDEST_ACCESS / per_request;
  return either(1 - used_per_sector / SECTOR_BYTES, at_least > 0 ? at_least : NAN);
}

static void derive_global_memory(Profile *profile, ProfileKernel *kernel) {
  Metrics *m = &kernel->metrics;
  m->dram_written = GET("dram__bytes_write.sum|dram__bytes_op_write.sum");
  m->dram_bytes =
      either(GET("dram__bytes_read.sum|dram__bytes_op_read.sum") + m->dram_written,
             either(GET("dram__bytes.sum"), GET("dram__bytes.sum.per_second") * m->seconds));
  m->l1_hits = GET("l1tex__t_sector_hit_rate.pct|L1/TEX Hit Rate");
  m->l2_hits = GET("lts__t_sector_hit_rate.pct|L2 Hit Rate");
  m->loads = GET("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum");
  m->stores = GET("l1tex__t_requests_pipe_lsu_mem_global_op_st.sum");
  m->atomics = known_sum(GET("l1tex__t_requests_pipe_lsu_mem_global_op_red.sum"),
                         GET("l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum"));
  m->load_bytes = GET("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum") * SECTOR_BYTES;
  m->store_bytes = GET("l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum") * SECTOR_BYTES;
  m->load_waste = waste(GET("smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio"),
                        m->load_bytes, m->loads);
  m->store_waste = waste(GET("smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio"),
                         m->store_bytes, m->stores);
  m->access_waste = either(1 - ratio(GET("memory_l2_theoretical_sectors_global_ideal"),
                                     GET("memory_l2_theoretical_sectors_global")),
                           GET("Excessive Sectors"));

  double local = GET("l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum") +
                 GET("l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum");
  m->local_share = either(ratio(local, local + (m->load_bytes + m->store_bytes) / SECTOR_BYTES),
                          either(GET("Local Sectors"), 1 - GET("Local Bytes Per Sector") / 32));
  m->spills = GET("derived__local_spilling_requests|Local Memory Spilling Requests");
}

// The bank-conflict counters also count stalls that no layout avoids, so they are the last resort.
static void derive_shared_memory(Profile *profile, ProfileKernel *kernel) {
  double exact =
      1 - ratio(GET("memory_l1_wavefronts_shared_ideal"), GET("memory_l1_wavefronts_shared"));
  double conflicts = known_sum(GET("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"),
                               GET("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"));
  double wavefronts = known_sum(GET("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"),
                                GET("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum"));
  kernel->metrics.shared_waste =
      either(exact, either(GET("Excessive Wavefronts"), ratio(conflicts, wavefronts)));
}

// Counts of each operation come as totals or, from the roofline section, as rates.
static double float_operations(Profile *profile, const ProfileKernel *kernel, char type) {
  static const char *const operations[] = {"fma", "fma", "add", "mul"};
  double cycles = GET("smsp__cycles_elapsed.avg|sm__cycles_elapsed.avg"), sum = NAN;
  for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
    g_autofree char *total =
        g_strdup_printf("smsp__sass_thread_inst_executed_op_%c%s_pred_on.sum", type, operations[i]);
    g_autofree char *rate = g_strconcat(total, ".per_cycle_elapsed", NULL);
    g_autofree char *names = g_strconcat(total, "|sm", total + strlen("smsp"), NULL);
    sum = known_sum(sum, either(GET(names), GET(rate) * cycles));
  }
  return sum;
}

static void derive_arithmetic(Profile *profile, ProfileKernel *kernel) {
  Metrics *m = &kernel->metrics;
  ProfileDevice *device = &profile->device;
  double singles = either(float_operations(profile, kernel, 'f'),
                          GET("FP32 Peak Share") * device->fp32_peak * m->seconds);
  m->fp64_flops = either(float_operations(profile, kernel, 'd'),
                         GET("FP64 Peak Share") * device->fp64_peak * m->seconds);
  m->fp64_flops = either(m->fp64_flops, GET("smsp__inst_executed_pipe_fp64.sum") * WARP_LANES);
  m->tensor_flops = GET("sm__ops_path_tensor_op_*_sparsity_off.sum|sm__ops_path_tensor_src_*.sum");
  double halves = 2 * float_operations(profile, kernel, 'h');
  m->flops = known_sum(known_sum(singles, halves), known_sum(m->fp64_flops, m->tensor_flops));
  if (m->tensor_flops > 0 && m->tensor_busy > 0.01)
    device->tensor_peak = fmax(device->tensor_peak, m->tensor_flops / m->seconds / m->tensor_busy);

  m->async_copies = GET("smsp__inst_executed_op_ldgsts.sum");
  m->tma = GET("smsp__inst_executed_op_tma_ld.sum|smsp__sass_inst_executed_op_tma_ld.sum|"
               "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum");
  m->wgmma =
      GET("sm__inst_executed_pipe_tensor_op_gmma" ACTIVE "|sm__ops_path_tensor_op_*gmma*.sum");
  m->tcgen05 = GET("smsp__sass_inst_executed_op_utcmma.sum|sm__ops_path_tensor_op_utc*.sum|"
                   "sm__pipe_tc_cycles_active" ACTIVE "|sm__mem_tensor_cycles_active" ELAPSED);
}

void ncu_derive(Profile *profile, ProfileKernel *kernel) {
  derive_occupancy(profile, kernel);
  derive_throughput(profile, kernel);
  derive_device(profile, kernel);
  derive_global_memory(profile, kernel);
  derive_shared_memory(profile, kernel);
  derive_arithmetic(profile, kernel);
}
