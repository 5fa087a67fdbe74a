// The table of PTX instruction forms. It accepts some combinations that PTX does not, which is
// harmless: the code compiled for NVIDIA. It must never accept a modifier that it does not honour.
#include "port/asm/forms.h"

#define SIGNED "s16|s32|s64"
#define INTEGER SIGNED "|u16|u32|u64"
#define PAIRED INTEGER "|s16x2|u16x2"
#define WORD "s32|u32"
#define LONG WORD "|s64|u64"
#define BITS "b16|b32|b64"
#define REAL "f32|f64"
#define HALF "f16|f16x2|bf16|bf16x2"
#define FLOAT REAL "|" HALF
#define SCALAR INTEGER "|" BITS "|" REAL
#define STORED SCALAR "|s8|u8|b8|b128"
#define CONVERTED INTEGER "|s8|u8|" FLOAT "|tf32|e4m3x2|e5m2x2"
#define ATOMIC LONG "|" BITS "|" FLOAT
#define FACTOR "f16|bf16|tf32|f64|e4m3|e5m2|s8|u8|s4|u4|b1"
#define SUM "f16|f32|f64|s32"
#define VIDEO WORD " " WORD " " WORD

#define ROUND "rn rz rm rp ftz "
#define COMPARE                                                                                    \
  "eq ne lt le gt ge lo=lt ls=le hi=gt hs=ge num nan=unordered equ=eq+unordered neu=ne+unordered " \
  "ltu=lt+unordered leu=le+unordered gtu=gt+unordered geu=ge+unordered "
#define COMBINE "and=then_and or=then_or xor=then_xor "
#define SECOND "sat add=then_add min=then_min max=then_max "
#define SHARED "shared= shared::cta= "
#define SPACE SHARED "global= local= const= "
#define ORDER "relaxed acquire release acq_rel cta cluster=gpu gpu sys "
#define HINT "L1::*= L2::*= "
#define ACCESS                                                                                     \
  SPACE ORDER HINT "nc weak= mmio= ca= wb= cs=streaming lu=streaming volatile=coherent "           \
                   "cg=coherent cv=coherent wt=coherent"
#define RMW SPACE ORDER HINT "noftz= v2= v4= v8="
#define ALIGNED "sync= aligned= "
#define MBARRIER SHARED "relaxed= acquire= release= cta= cluster= noComplete="

#define RMW_OPERATION "add|min|max|inc|dec|and|or|xor|exch"
#define VIDEO_OPCODE "vadd|vsub|vabsdiff|vmin|vmax"
#define SIMD_OPCODE                                                                                \
  "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2|vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4"
#define SHAPE                                                                                      \
  "m8n8k16|m8n8k32|m8n8k128|m16n8k4|m16n8k8|m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256"

enum { CARRIES = ASM_READS_CARRY | ASM_WRITES_CARRY };

static const AsmNote synchronous_copy = {
    "hotspot", SEVERITY_NOTE, IMPACT_MEDIUM,
    "cp.async becomes a plain copy, which does not overlap with computation",
    "load the next tile into registers before computing on this one, and store it afterwards"};
static const AsmNote permuted_mma = {
    "hotspot", SEVERITY_NOTE, IMPACT_HIGH,
    "mma.sync keeps NVIDIA's register layout, which costs lane shuffles in every product; "
    "inexact sums may round differently",
    "for speed, use WMMA, or move the product to Composable Kernel or hipBLASLt"};
static const AsmNote unit_number = {
    "ptx-smid", SEVERITY_WARNING, IMPACT_NONE,
    "%smid becomes __smid(), whose values have gaps and may exceed the number of compute units",
    "do not use it to index an array that has one element for each multiprocessor"};
static const AsmNote timer_rate = {
    "ptx-globaltimer", SEVERITY_WARNING, IMPACT_NONE,
    "%globaltimer counts nanoseconds only if the GPU's constant clock runs at 100 MHz",
    "divide wall_clock64() by the device's hipDeviceAttributeWallClockRate"};

// A row leaves out the columns that it does not need.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const AsmForm moves[] = {
    {"mov", BITS "|b128", "", "dv", "pack"},
    {"mov", SCALAR "|pred|b128", "", "da"},
    {"selp", SCALAR, "", "daaa"},
    {"createpolicy", "-b64", HINT "fractional= range= global= cvt= L2=", "d?aaa"},
    {"createpolicy.range", "-b64", HINT "global=", "dmaa", "createpolicy"},
    {"trap|brkpt", "", "", ""},
    {"pmevent|setmaxnreg", "", ALIGNED "mask= inc= dec= u32=", "a", "hint"},
    // Without programmatic launch, a kernel starts only once the one before it is complete.
    {"griddepcontrol", "", "wait= launch_dependents=", "", "hint"},
    {0}};

static const AsmForm integers[] = {{"add|sub", PAIRED, "sat", "daa"},
                                   {"min|max", PAIRED, "relu", "daa"},
                                   {"abs|neg", SIGNED, "", "da"},
                                   {"div|rem", INTEGER, "", "daa"},
                                   {"mul.lo|hi|wide", INTEGER, "", "daa"},
                                   {"mad.lo|hi|wide", INTEGER, "sat", "daaa"},
                                   {"mul24.lo|hi", WORD, "", "daa"},
                                   {"mad24.lo|hi", WORD, "sat", "daaa"},
                                   {"sad", INTEGER, "", "daaa"},
                                   {"dp4a", WORD " " WORD, "", "daaa"},
                                   {"dp2a.lo|hi", WORD " " WORD, "", "daaa"},
                                   {"and|or|xor", INTEGER "|" BITS "|pred", "", "daa", "bit_$0"},
                                   {"not", INTEGER "|" BITS "|pred", "", "da", "bit_not"},
                                   {"cnot|popc|clz|brev", BITS, "", "da"},
                                   {"lop3", "-b32", "", "daaaa"},
                                   {"lop3.and|or", "-b32", "", "daaaaa"},
                                   {"shl|shr", INTEGER "|" BITS, "", "daa"},
                                   {"shf.l|r", "-b32", "clamp= wrap", "daaa"},
                                   {"bfind", LONG, "shiftamt", "da"},
                                   {"bfe", LONG, "", "daaa"},
                                   {"bfi", BITS, "", "daaaa"},
                                   {"szext", WORD, "clamp= wrap", "daa"},
                                   {"bmsk", "-b32", "clamp= wrap", "daa"},
                                   {"prmt", "-b32", "", "daaa"},
                                   {"prmt.f4e|b4e|rc8|ecl|ecr|rc16", "-b32", "", "daaa"},
                                   {"cvt.pack", "u16|s16 s32", "sat=", "daa"},
                                   {"cvt.pack", "u8|s8|u4|s4|u2|s2 s32 -b32", "sat=", "daaa"},
                                   {0}};

static const AsmForm carries[] = {{"add|sub.cc", LONG, "", "daa", NULL, ASM_WRITES_CARRY},
                                  {"addc|subc", LONG, "", "daa", NULL, ASM_READS_CARRY},
                                  {"addc|subc.cc", LONG, "", "daa", NULL, CARRIES},
                                  {"mad.lo|hi.cc", LONG, "", "daaa", NULL, ASM_WRITES_CARRY},
                                  {"madc.lo|hi", LONG, "", "daaa", NULL, ASM_READS_CARRY},
                                  {"madc.lo|hi.cc", LONG, "", "daaa", NULL, CARRIES},
                                  {0}};

static const AsmForm floats[] = {
    {"add|sub|mul", FLOAT "|f32x2", ROUND "sat", "daa", "f$0"},
    {"fma|mad", FLOAT "|f32x2", ROUND "sat relu", "daaa", "fma"},
    {"div", REAL, ROUND "approx full=", "daa", "fdiv"},
    {"abs|neg", FLOAT, "ftz", "da", "f$0"},
    {"min|max", FLOAT, "ftz NaN=keep_nan abs=magnitudes xorsign", "daa", "f$0"},
    {"copysign", REAL, "", "daa"},
    {"rcp|sqrt|rsqrt", REAL, ROUND "approx", "da"},
    {"sin|cos|lg2|ex2|tanh", "f32|" HALF, "approx ftz", "da"},
    {"testp.finite|infinite|number|notanumber|normal|subnormal", REAL, "", "da"},
    {0}};

static const AsmForm conversions[] = {
    {"cvt", CONVERTED " " CONVERTED, ROUND "rna rni rzi rmi rpi sat satfinite relu", "da?a"}, {0}};

static const AsmForm comparisons[] = {
    {"setp", SCALAR "|" HALF, COMPARE COMBINE "ftz", "daa?a"},
    {"set", SCALAR "|" HALF " " SCALAR "|" HALF, COMPARE COMBINE "ftz", "daa?a"},
    {"slct", SCALAR " s32|f32", "ftz", "daaa"},
    {0}};

static const AsmForm videos[] = {
    {VIDEO_OPCODE, VIDEO, SECOND, "daa?a", NULL, ASM_VIDEO},
    // With .min, .max or a merge, the GPU's shifts do not do what the manual says.
    {"vshl|vshr", VIDEO, "sat clamp= wrap", "daa", NULL, ASM_VIDEO},
    {"vshl|vshr.add", VIDEO, "sat clamp= wrap", "daaa", NULL, ASM_VIDEO},
    {"vmad", VIDEO, "sat po shr7 shr15", "daaa", NULL, ASM_VIDEO},
    {SIMD_OPCODE, VIDEO, SECOND, "daaa", NULL, ASM_VIDEO},
    {"vset|vset2|vset4", WORD " " WORD, COMPARE SECOND, "daa?a", NULL, ASM_VIDEO},
    {0}};

static const AsmForm accesses[] = {
    {"ld|ldu", STORED, ACCESS, "dm", "ld"},
    {"ld|ldu.v2|v4|v8", STORED, ACCESS, "dm", "ld_$1"},
    {"st", STORED, ACCESS, "ma"},
    {"st.v2|v4|v8", STORED, ACCESS, "mv"},
    {"cvta.shared|local", "-u32|u64", "", "da"},
    {"cvta.to.shared|local", "-u32|u64", "", "da"},
    {"cvta.shared::cta", "-u32|u64", "", "da", "cvta_shared"},
    {"cvta.to.shared::cta", "-u32|u64", "", "da", "cvta_to_shared"},
    {"cvta.global|const", "u64", "to=", "da", "mov"},
    {"isspacep.shared|local|global", "", "", "da"},
    {"membar", "", "cta gl=gpu sys", ""},
    {"fence", "", ORDER "sc", ""},
    // Every access goes through one proxy on AMD.
    {"fence|membar.proxy", "", SPACE "alias= async=", "", "hint"},
    {"prefetch|prefetchu|applypriority|discard", "", SPACE HINT "L1= L2=", "m?a", "hint"},
    {"cp.async", "", SPACE HINT "ca= cg=", "mma?a", NULL, 0, &synchronous_copy},
    {"cp.async.commit_group|wait_all", "", "", ""},
    {"cp.async.wait_group", "", "", "a"},
    {0}};

static const AsmForm atomics[] = {{"atom.cas", INTEGER "|" BITS, RMW, "dmaa"},
                                  {"atom." RMW_OPERATION, ATOMIC, RMW, "dma"},
                                  {"red." RMW_OPERATION, ATOMIC, RMW, "ma", "atom_$1"},
                                  {0}};

static const AsmForm warps[] = {{"shfl.up|down|bfly|idx", "-b32|u32|s32|f32", "sync=", "daaa?a"},
                                {"vote.all|any|uni|ballot", "-pred|b32", "sync=", "da?a"},
                                {"match.any|all", "b32|b64", "sync=", "daa"},
                                {"redux.add|min|max|and|or|xor", WORD "|b32", "sync=", "daa"},
                                {"activemask", "-b32", "", "d"},
                                {"elect", "", "sync=", "da"},
                                {"fns", "-b32", "", "daaa"},
                                {"nanosleep", "-u32", "", "a"},
                                {"bar.warp.sync", "", "", "a"},
                                {"bar|barrier.sync", "", "cta= aligned=", "0", "__syncthreads"},
                                {0}};

static const AsmForm barriers[] = {
    {"bar|barrier.sync|arrive", "", "cta= aligned=", "a?a", "bar_$1"},
    {"bar|barrier.red.popc|and|or", "-u32|pred", "cta= aligned=", "daa?a", "bar_red_$2"},
    {0}};

static const AsmForm mbarriers[] = {
    {"mbarrier.init", "-b64", SHARED, "ma"},
    {"mbarrier.inval", "-b64", SHARED, "m", "hint"},
    {"mbarrier.arrive|arrive_drop", "-b64", MBARRIER, "dm?a"},
    {"mbarrier.test_wait|try_wait", "-b64", MBARRIER, "dma?a", "mbarrier_test_wait"},
    {"mbarrier.test_wait|try_wait.parity", "-b64", MBARRIER, "dma?a", "mbarrier_test_wait_parity"},
    {"mbarrier.pending_count", "-b64", "", "da"},
    {"fence.mbarrier_init", "", "release cluster=gpu", "", "fence"},
    {"cp.async.mbarrier.arrive", "-b64", SHARED, "m"},
    {"cp.async.mbarrier.arrive.noinc", "-b64", SHARED, "m"},
    {0}};

static const AsmForm matrices[] = {
    {"ldmatrix.x1|x2|x4", "-b16", ALIGNED SHARED "m8n8= trans", "dm"},
    {"stmatrix.x1|x2|x4", "-b16", ALIGNED SHARED "m8n8= trans", "ma"},
    {"movmatrix.trans", "-b16", ALIGNED "m8n8=", "da"},
    {0}};

static const AsmForm products[] = {
    {"mma.m8n8k4", "row|col row|col f16 f16 f16 f16", ALIGNED, "dvvv", "mma_quad_pairs", 0,
     &permuted_mma},
    {"mma.m8n8k4", "row|col row|col f32 f16 f16 f32", ALIGNED, "dvvv", "mma_quad_pairs", 0,
     &permuted_mma},
    {"mma.m8n8k4", "-row -col f64 f64 f64 f64", ALIGNED "rn=", "dvvv", NULL, 0, &permuted_mma},
    {"mma." SHAPE, "-row -col " SUM " " FACTOR " " FACTOR " " SUM,
     ALIGNED "satfinite rn= popc= and= xor=xor_popc", "dvvv", NULL, 0, &permuted_mma},
    {"mma.sp|sp::ordered_metadata.m16n8k16|m16n8k32", "-row -col f16|f32 f16|bf16 f16|bf16 f16|f32",
     ALIGNED, "dvvvaa", "mma_sp", 0, &permuted_mma},
    {0}};

const AsmFamily asm_families[] = {{"amd/ptx_operand.h", moves},
                                  {"amd/ptx_integer.h", integers},
                                  {"amd/ptx_carry.h", carries},
                                  {"amd/ptx_float.h", floats},
                                  {"amd/ptx_convert.h", conversions},
                                  {"amd/ptx_compare.h", comparisons},
                                  {"amd/ptx_video.h", videos},
                                  {"amd/ptx_memory.h", accesses},
                                  {"amd/ptx_atomic.h", atomics},
                                  {"amd/ptx_warp.h", warps},
                                  {"amd/ptx_barrier.h", barriers},
                                  {"amd/ptx_mbarrier.h", mbarriers},
                                  {"amd/ptx_matrix.h", matrices},
                                  {"amd/ptx_mma.h", products},
                                  {0}};

const AsmRegister asm_registers[] = {
    {"%tid|%ntid|%ctaid|%nctaid|%laneid|%warpid|%nwarpid|%clock|%clock_hi|%clock64"},
    {"%lanemask_eq|%lanemask_lt|%lanemask_le|%lanemask_gt|%lanemask_ge"},
    {"WARP_SZ", "warp_size"},
    {"%smid", NULL, &unit_number},
    {"%globaltimer|%globaltimer_lo|%globaltimer_hi", NULL, &timer_rate},
    {0}};

#define USE_LIBRARY "move the product to Composable Kernel or hipBLASLt"
#define TMA                                                                                        \
  "a bulk copy by the Tensor Memory Accelerator", "copy the tile with ordinary loads and stores"
#define CLUSTERS                                                                                   \
  "a thread block cluster", "exchange the data through global memory, or merge the blocks into "   \
                            "one"

const AsmRefusal asm_refused_instructions[] = {
    {"wgmma", "a warpgroup matrix product", USE_LIBRARY},
    {"tcgen05", "tensor memory", USE_LIBRARY},
    {"wmma", "NVIDIA's private fragment layout", "use the nvcuda::wmma functions, which do port"},
    {"mma.block_scale|kind::*", "a block-scaled or sub-byte floating-point product", USE_LIBRARY},
    {"cp|st.bulk", TMA},
    {"tensormap", TMA},
    {"prefetch|fence.tensormap*", TMA},
    {"mbarrier.expect_tx|complete_tx", TMA},
    {"mapa|getctarank|clusterlaunchcontrol", CLUSTERS},
    {"barrier.cluster", CLUSTERS},
    {"st|red.async", CLUSTERS},
    {"ld|st|atom|red|cvta|isspacep|mbarrier.shared::cluster", CLUSTERS},
    {"multimem", "NVLink multicast memory", "access each GPU's buffer in turn, or use RCCL"},
    {"tex|tld4|txq|suld|sust|sured|suq|istypep", "a texture unit instruction",
     "use CUDA's texture and surface functions, which do port"},
    {"call|ret|brx|alloca|stacksave|stackrestore", "NVIDIA's calling convention",
     "write the control flow in C++"},
    {0}};

const AsmRefusal asm_refused_registers[] = {
    {"%cluster*|%nclusterid|%is_explicit_cluster", CLUSTERS},
    {"%nsmid", "a bound on %smid", "pass the device's multiProcessorCount to the kernel"},
    {"%dynamic_smem_size|%total_smem_size|%aggr_smem_size", "the size of the block's shared memory",
     "pass the size to the kernel as an argument"},
    {"%gridid|%envreg*|%pm*|%current_graph_exec|%reserved_smem*", "NVIDIA's driver state",
     "pass what is needed to the kernel as an argument"},
    {0}};
