//! A cancelled analysis stops soon, and leaves nothing partial behind. Work is counted in the
//! times that the analysis asks whether to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::text::MemorySources;
use wavelens_analysis::{Cache, Cancellation, Cancelled, Profile, Program};

const HEADER: &str = r#"#define SCALE(x) ((x) * 2)
#define JOIN(a, b) a##b
#ifdef cl_khr_fp64
typedef double real;
#else
typedef float real;
#endif
typedef struct { real a, c[2]; union { int4 b; int bits : 3; }; } pair;
enum { N = 4, M };
constant double wide = 1;
static real twice(real x) { return SCALE(SCALE(x)); }
"#;
const MAIN: &str = r#"#include "a.h"
#pragma OPENCL EXTENSION cl_khr_fp46 : enable
#if defined(HAS_FMAF) || SCALE(0)
#endif
constant int table[N] = { 1, [2] = 2 };
int (^constant block)(int) = ^(int x) { return x ? 1 : sizeof(real); };
float first(pair p, float JOIN(f, 1)) { return f1 * 0.1 + p.a + p.b.w + table[1] + p.q + widht; }
void broken(int n) { if (n > ) { n = (int2)(1, 2).x } unknown_t y; }
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(global pair *p) {
    int i = get_global_id(0), (*rows)[N];
    for (int j = 0; j < N; j++) switch (j) { case 1 ... 2: goto end; default: break; }
    if (i < N) barrier(CLK_LOCAL_MEM_FENCE); else p[i].a = twice(first((pair){ .a = 1 }, 2));
    __asm__("" : "=v"(i) : "v"(({ __typeof__(i) z = _Generic(i, int: 1); z; })));
    end: ;
}
"#;

/// The diagnostics of a run that is cancelled after `allowed` questions, and how many it asked.
fn run(main: &str, cache: &Arc<Cache>, allowed: usize) -> (Result<Vec<String>, Cancelled>, usize) {
    let mut sources = MemorySources::default();
    sources.add("/p/a.h", HEADER);
    let main = sources.add("/p/k.cl", main);
    let gpus = Gpus::choose(&["gfx1100", "cedar"]).unwrap();
    let profile = Arc::new(Profile::new(gpus, Default::default()));
    let asked = AtomicUsize::new(0);
    let is_cancelled = || asked.fetch_add(1, Ordering::Relaxed) >= allowed;
    let cancellation = Cancellation::new(&is_cancelled);
    let result = Program::analyse(main, profile, &sources, cache, cancellation)
        .and_then(|program| program.diagnostics(&program.main.path, &sources, cancellation))
        .map(|diagnostics| diagnostics.iter().map(|found| format!("{found:?}")).collect());
    (result, asked.into_inner())
}

/// A cache that has the predefined macros, which would otherwise be most of the work.
fn warm_cache() -> Arc<Cache> {
    let cache = Cache::new(16 << 20);
    run("", &cache, usize::MAX).0.unwrap();
    cache
}

/// The rules that are open when the answer changes each ask once more as they unwind.
const MOST_WHILE_UNWINDING: usize = 40;

#[test]
fn wherever_it_is_cancelled_the_next_run_gives_the_fresh_result() {
    let (fresh, total) = run(MAIN, &warm_cache(), usize::MAX);
    assert!(fresh.as_ref().unwrap().len() >= 8 && total > 400, "{total} {fresh:#?}");
    for allowed in 0..total {
        let cache = warm_cache();
        let (result, asked) = run(MAIN, &cache, allowed);
        assert_eq!(result, Err(Cancelled), "after {allowed}");
        assert!(asked <= allowed + MOST_WHILE_UNWINDING, "{asked} after {allowed}");
        assert_eq!(run(MAIN, &cache, usize::MAX).0, fresh, "after {allowed}");
    }
}

#[test]
fn a_run_cancelled_among_the_predefined_macros_leaves_no_checkpoint() {
    let (fresh, total) = run(MAIN, &Cache::new(16 << 20), usize::MAX);
    for allowed in (0..total).step_by(97) {
        let cache = Cache::new(16 << 20);
        assert_eq!(run(MAIN, &cache, allowed).0, Err(Cancelled));
        assert_eq!(run(MAIN, &cache, usize::MAX).0, fresh, "after {allowed}");
    }
}

#[test]
fn every_kind_of_long_input_is_stopped_in_its_middle() {
    const LENGTH: usize = 2000;
    let shapes = [
        ("", "#define M@ 1\n", ""),
        ("", "#include \"none@.h\"\n", ""),
        ("#define E(x)\n#define I(x) x\nI(", "E(@) ", ")"),
        ("", "constant int v@ = 1;\n", ""),
        ("enum {", "E@,", "};"),
        ("constant int table[] = {", "@,", "};"),
        ("", "void f@(void) {}\n", ""),
        ("void f(void) {", ";", "}"),
        ("void f(void) { int a", ", a@", "; }"),
        ("void f(int a) { a", " + a", "; }"),
        ("kernel void k(void) {", "if (get_local_id(0)) barrier(0);", "}"),
    ];
    for (opening, repeated, closing) in shapes {
        let middle: String = (0..LENGTH).map(|n| repeated.replace('@', &n.to_string())).collect();
        let text = [opening, &middle, closing].concat();
        let (_, total) = run(&text, &warm_cache(), usize::MAX);
        assert!(total >= 2 * LENGTH, "`{repeated}` asks {total} times for two units");
        let (result, asked) = run(&text, &warm_cache(), total / 4);
        assert_eq!(result, Err(Cancelled));
        assert!(asked <= total / 4 + MOST_WHILE_UNWINDING, "`{repeated}`: {asked} of {total}");
    }
}
