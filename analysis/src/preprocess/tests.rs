//! What clang's output cannot show; tests/ compares the tokens themselves with it.

use itertools::Itertools;

use crate::fixture::Fixture;
use crate::text::{ExpandedPosition, ExpandedRange};

fn classes(setup: &str, text: &str) -> Vec<String> {
    let program = Fixture::new(setup, text).program;
    let names = |unit: &crate::program::Unit| {
        program.profile.gpus.members(unit.expanded.class).map(|gpu| &gpu.name).join(" ")
    };
    program.units.iter().map(names).collect()
}

#[test]
fn gpus_share_a_run_until_a_macro_tells_them_apart() {
    let gpus = "gfx803 gfx900 gfx906 gfx1100";
    assert_eq!(classes(gpus, "#ifdef cl_khr_fp64\n#endif"), [gpus]);
    assert_eq!(classes(gpus, "#ifdef __GFX9__\n#endif"), ["gfx803 gfx1100", "gfx900 gfx906"]);
    assert_eq!(classes(gpus, "int v = __OPENCL_VERSION__;"), ["gfx803", "gfx900 gfx906 gfx1100"]);
    let dot = "#if __has_builtin(__builtin_amdgcn_sdot4)\n#endif";
    assert_eq!(classes(gpus, dot), ["gfx803 gfx900 gfx1100", "gfx906"]);
    assert_eq!(classes(gpus, "#undef __GFX9__\n#ifdef __GFX9__\n#endif"), [gpus]);
}

#[test]
fn tokens_map_back_to_written_text() {
    let program =
        Fixture::new("", "#define INNER(x) x + 1\n#define OUTER(x) INNER(x)\nint v = OUTER(a);")
            .program;
    let expanded = &program.active().expanded;
    let written = |index| {
        expanded
            .resolve(expanded.written(ExpandedRange::at(ExpandedPosition::new(index))).unwrap())
            .text()
            .to_owned()
    };
    assert_eq!(
        (0..7).map(written).collect_vec(),
        ["int", "v", "=", "a", "OUTER(a)", "OUTER(a)", ";"]
    );
}
