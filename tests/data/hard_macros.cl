// Corners of the preprocessor. Only the tokens matter; this is not a program.
#define STR(x) #x
#define XSTR(x) STR(x)
#define CAT(a, b) a ## b
#define XCAT(a, b) CAT(a, b)
#define EMPTY
#define ID(x) x

STR(  a  +  "b\n"  '\''  ) STR() STR(a/**/b) XSTR(a EMPTY b) XSTR(ID( a )b) XSTR(-ID(-))
CAT(, ) CAT(a, ) CAT(, b) CAT(1, e) CAT(<, <=) CAT(I, D)(3) XCAT(x, __LINE__) CAT(1., 0f)

#define SELF SELF + 1
#define PING(x) x PONG
#define PONG(x) x PING
#define LATE(x) x * NEXT
#define NEXT(x) LATE(x)
SELF ID(SELF) PING(1)(2)(3) LATE(2)(9) ID(ID)(4) ID EMPTY (5)

#define OPEN ID(
OPEN 6) ID((a, b)) ID(
#if 1
  chosen
#else
  other
#endif
)

#define LOG(format, ...) print(format, ## __VA_ARGS__)
#define ONLY(...) list(0, ## __VA_ARGS__)
#define NAMED(rest...) rest #rest
#define MAYBE(a, ...) a __VA_OPT__(, more(__VA_ARGS__)) #__VA_OPT__(x y) a ## __VA_OPT__(z)
LOG("a") LOG("a", 1, 2) LOG("a", ) ONLY() ONLY(1) NAMED(1, 2) MAYBE(p) MAYBE(p, q) MAYBE(p, EMPTY)

#define THREE(a, b, c) a ## b ## c
THREE(1, , 3) THREE(, , ) THREE(, 2, ) OPT(2) GONE

#define HEADER(name) XSTR(name.h)
#include HEADER(once)
#include "once.h"
#define ANGLED <next.h>
#include ANGLED

#if __has_include("once.h") && !__has_include(<gone.h>) && defined(ID) && defined ID
found
#endif
#if -1 < 0u || (2 || 1 / 0) && 'a' == 97 && 0x10 >> 2 == 4 && (1 ? -1 : 0u) > 0 && true
arithmetic
#elif this is never read
#endif
#if 0
#if garbage (
#else
#endif
don't
#elifdef ID
elifdef
#endif
#define HAS defined(ID)
#if HAS
through_a_macro
#endif

__has_builtin(__builtin_amdgcn_sdot4) __has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32)
__has_builtin(__builtin_clz) __has_builtin(nothing) __has_attribute(__packed__) __has_attribute(no)
__has_extension(c_static_assert) __has_feature(blocks) __is_identifier(kernel) __is_target_arch(amdgcn)
__COUNTER__ __COUNTER__ ID(
  __LINE__
)

#pragma push_macro("EMPTY")
#undef EMPTY
EMPTY
#pragma pop_macro("EMPTY")
EMPTY
#define UNROLL _Pragma("unroll") loop
UNROLL spl\
iced <: :> ??( 1.0e+3f 0x1p-2 .5 a$b
%:define DIGRAPH 7
DIGRAPH
#line 500 "other.cl"
__LINE__ __FILE__
