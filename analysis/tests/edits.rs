//! Whatever the edits, an analysis that reuses its cache equals a fresh one.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::text::MemorySources;
use wavelens_analysis::{Cache, Cancellation, Profile, Program};

const HEADER: &str = "#define SCALE(x) ((x) * 2)\n#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\ntypedef struct { real a; int4 b; } pair;\nenum { N = 4 };\nstatic real twice(real x) { return SCALE(x); }\n";
const MAIN: &str = "#include \"a.h\"\nconstant int table[N] = { 1, 2 };\nreal first(pair p) { return p.a + p.b.w + table[1]; }\nkernel void k(global pair *p) { int i = get_global_id(0); if (i < N) p[i].a = twice(first(p[0])); }\n";
const TYPED: [&str; 20] = [
    "",
    "",
    "{",
    "}",
    "(",
    ";",
    "\n",
    "/*",
    "*/",
    "x",
    " real ",
    " double ",
    ".b",
    "int N;",
    "\n#define N 0\n",
    "\n#undef SCALE\n",
    "\n#if 0\n",
    "\n#endif\n",
    "typedef int i;",
    "barrier(0);",
];

fn analyse(texts: &[String; 2], cache: &Arc<Cache>) -> (Program, Vec<String>) {
    let mut sources = MemorySources::default();
    sources.add("/p/a.h", &texts[0]);
    let profile = Profile::new(Gpus::choose(&["gfx1100", "cedar"]).unwrap(), Default::default());
    let program = Program::analyse(
        sources.add("/p/k.cl", &texts[1]),
        profile.into(),
        &sources,
        cache,
        Cancellation::NEVER,
    )
    .unwrap();
    let (view, gpus) = (program.view(&program.main.path).unwrap(), &program.profile.gpus);
    let diagnostics =
        program.diagnostics(&program.main.path, &sources, Cancellation::NEVER).unwrap();
    let diagnostics = diagnostics.iter().map(|diagnostic| {
        format!("{}..{} {}", diagnostic.range.start, diagnostic.range.end, diagnostic.text(gpus))
    });
    let meanings = (0..texts[1].len() as u32).step_by(3).map(|offset| {
        let starts: Vec<u32> = view.definition(offset).iter().map(|range| range.start).collect();
        format!("{starts:?} {:?}", view.hover(offset).map(|(_, markup)| markup.to_plain_text()))
    });
    let result = diagnostics.chain(meanings).collect();
    (program, result)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_give_the_result_of_a_fresh_analysis(edits in prop::collection::vec((0..2usize, any::<Index>(), 0..6usize, select(&TYPED[..])), 1..8)) {
        let (mut texts, cache) = ([HEADER, MAIN].map(String::from), Cache::new(16 << 20));
        analyse(&texts, &cache);
        for (file, at, removed, typed) in edits {
            let start = at.index(texts[file].len() + 1);
            let end = (start + removed).min(texts[file].len());
            texts[file].replace_range(start..end, typed);
            prop_assert_eq!(analyse(&texts, &cache).1, analyse(&texts, &Cache::new(16 << 20)).1);
        }
    }
}

#[test]
fn an_edit_in_one_body_lowers_that_body_alone() {
    let cache = Cache::new(16 << 20);
    analyse(&[HEADER, MAIN].map(String::from), &cache);
    let (program, _) = analyse(&[HEADER.into(), MAIN.replace("table[1]", "table[2] + 1")], &cache);
    assert_eq!(program.active().bodies_parsed(), 1);
}

#[test]
fn the_rules_do_not_parse_again_what_a_feature_has_parsed() {
    let mut sources = MemorySources::default();
    sources.add("/p/a.h", HEADER);
    let main = sources.add("/p/k.cl", &MAIN.replace("table[1]", "missing(0.1)"));
    let cache = Cache::new(16 << 20);
    let analyse = || {
        Program::analyse(main.clone(), Arc::default(), &sources, &cache, Cancellation::NEVER)
            .unwrap()
    };
    let (browsed, checked) = (analyse(), analyse());
    for function in browsed.active().functions() {
        browsed.active().body(function.item);
    }
    assert_eq!(browsed.active().bodies_parsed(), 3);
    assert!(!checked.diagnostics(&main.path, &sources, Cancellation::NEVER).unwrap().is_empty());
    assert_eq!(checked.active().bodies_parsed(), 0);
}
