// libcu++'s <nv/target>. Each query is 0 or 1 in the preprocessor, so a branch for another target
// is never parsed. Device code answers as the compute capability that the port presents.
#pragma once

// rocThrust has a smaller version of these.
#undef NV_IS_DEVICE
#undef NV_IS_HOST
#undef NV_IF_TARGET
#undef NV_ANY_TARGET
#undef NV_NO_TARGET

#define NV_ANY_TARGET 1
#define NV_NO_TARGET 0

#ifdef __HIP_DEVICE_COMPILE__
#define NV_IS_DEVICE 1
#define NV_IS_HOST 0
#else
#define NV_IS_DEVICE 0
#define NV_IS_HOST 1
#endif

#define NV_PROVIDES_SM_35 NV_IS_DEVICE
#define NV_PROVIDES_SM_50 NV_IS_DEVICE
#define NV_PROVIDES_SM_52 NV_IS_DEVICE

#if WAVEPORT_COMPUTE_CAPABILITY >= 53
#define NV_PROVIDES_SM_53 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_53 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 60
#define NV_PROVIDES_SM_60 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_60 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 61
#define NV_PROVIDES_SM_61 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_61 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 70
#define NV_PROVIDES_SM_70 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_70 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 72
#define NV_PROVIDES_SM_72 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_72 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 75
#define NV_PROVIDES_SM_75 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_75 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 80
#define NV_PROVIDES_SM_80 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_80 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 86
#define NV_PROVIDES_SM_86 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_86 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 89
#define NV_PROVIDES_SM_89 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_89 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 90
#define NV_PROVIDES_SM_90 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_90 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 100
#define NV_PROVIDES_SM_100 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_100 0
#endif

#if WAVEPORT_COMPUTE_CAPABILITY >= 120
#define NV_PROVIDES_SM_120 NV_IS_DEVICE
#else
#define NV_PROVIDES_SM_120 0
#endif

#define NV_IS_EXACTLY_SM_53 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_60, 0, NV_PROVIDES_SM_53)
#define NV_IS_EXACTLY_SM_60 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_61, 0, NV_PROVIDES_SM_60)
#define NV_IS_EXACTLY_SM_61 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_70, 0, NV_PROVIDES_SM_61)
#define NV_IS_EXACTLY_SM_70 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_72, 0, NV_PROVIDES_SM_70)
#define NV_IS_EXACTLY_SM_72 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_75, 0, NV_PROVIDES_SM_72)
#define NV_IS_EXACTLY_SM_75 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_80, 0, NV_PROVIDES_SM_75)
#define NV_IS_EXACTLY_SM_80 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_86, 0, NV_PROVIDES_SM_80)
#define NV_IS_EXACTLY_SM_86 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_89, 0, NV_PROVIDES_SM_86)
#define NV_IS_EXACTLY_SM_89 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_90, 0, NV_PROVIDES_SM_89)
#define NV_IS_EXACTLY_SM_90 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_100, 0, NV_PROVIDES_SM_90)
#define NV_IS_EXACTLY_SM_100 WAVEPORT_NV_CHOOSE(NV_PROVIDES_SM_120, 0, NV_PROVIDES_SM_100)
#define NV_IS_EXACTLY_SM_120 NV_PROVIDES_SM_120
#define NV_HAS_FEATURE_SM_90a 0
#define NV_HAS_FEATURE_SM_100a 0

#define WAVEPORT_NV_CHOOSE(query, yes, no) WAVEPORT_NV_PASTE(query, yes, no)
#define WAVEPORT_NV_PASTE(query, yes, no) WAVEPORT_NV_CHOOSE_##query(yes, no)
#define WAVEPORT_NV_CHOOSE_0(yes, no) no
#define WAVEPORT_NV_CHOOSE_1(yes, no) yes

// Takes the parentheses, if any, off a branch.
#define WAVEPORT_NV_BLOCK(code) {WAVEPORT_NV_DROP(WAVEPORT_NV_OPEN code)}
#define WAVEPORT_NV_OPEN(...) WAVEPORT_NV_OPEN __VA_ARGS__
#define WAVEPORT_NV_DROP(...) WAVEPORT_NV_DROP_FIRST(__VA_ARGS__)
#define WAVEPORT_NV_DROP_FIRST(...) NO_##__VA_ARGS__
#define NO_WAVEPORT_NV_OPEN

#define NV_IF_ELSE_TARGET(query, yes, no) WAVEPORT_NV_BLOCK(WAVEPORT_NV_CHOOSE(query, yes, no))
#define WAVEPORT_NV_IF(query, yes, no, ...) NV_IF_ELSE_TARGET(query, yes, no)
#define NV_IF_TARGET(...) WAVEPORT_NV_IF(__VA_ARGS__, (), ())

// The first of up to six queries that holds.
#define WAVEPORT_NV_FIRST(a, A, b, B, c, C, d, D, e, E, f, F, ...)                                 \
  NV_IF_ELSE_TARGET(                                                                               \
      a, A,                                                                                        \
      WAVEPORT_NV_CHOOSE(                                                                          \
          b, B,                                                                                    \
          WAVEPORT_NV_CHOOSE(                                                                      \
              c, C,                                                                                \
              WAVEPORT_NV_CHOOSE(                                                                  \
                  d, D,                                                                            \
                  WAVEPORT_NV_CHOOSE(e, E,                                                         \
                                     WAVEPORT_NV_CHOOSE(f, F, WAVEPORT_NV_NONE(__VA_ARGS__)))))))
#define WAVEPORT_NV_NONE(seventh, ...)                                                             \
  (static_assert(!(seventh), "NV_DISPATCH_TARGET takes six branches");)
#define NV_DISPATCH_TARGET(...)                                                                    \
  WAVEPORT_NV_FIRST(__VA_ARGS__, 0, (), 0, (), 0, (), 0, (), 0, (), 0, ())
