//! Bank conflicts and cache lines, and the fix that pads an array.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;
use wavelens_tests::Folder;

fn notes(text: &str, gpu: &str) -> Vec<Value> {
    let output = Folder::with(&[("k.cl", text)])
        .run(&format!("check --format json --depth frontend --gpu {gpu} k.cl"));
    assert_eq!(output.status, 0, "{}", output.stdout);
    output.rows()
}

/// An element's index from a work-item's.
struct Index {
    times: u32,
    shift: u32,
    flip: u32,
}

impl Index {
    fn at(&self, lane: u32) -> u32 {
        ((lane >> self.shift) ^ self.flip) * self.times % 1024
    }

    fn text(&self) -> String {
        format!("((i >> {}) ^ {}) * {} % 1024", self.shift, self.flip, self.times)
    }

    /// Serves each cycle's lanes word by word, one word of each bank a pass.
    fn passes(&self, words: u32, cycles: &[Vec<u32>], banks: u32) -> usize {
        let serve = |lanes: &Vec<u32>| {
            let wanted = lanes
                .iter()
                .flat_map(|lane| (0..words).map(move |word| self.at(*lane) * words + word));
            let (mut waiting, mut passes): (BTreeSet<u32>, _) = (wanted.collect(), 0);
            while !waiting.is_empty() {
                let mut busy = BTreeSet::new();
                waiting.retain(|word| !busy.insert(word % banks));
                passes += 1;
            }
            passes
        };
        cycles.iter().map(serve).max().unwrap()
    }
}

#[test]
fn counts_agree_with_brute_force_on_random_indices() {
    let mut random = fastrand::Rng::with_seed(19);
    for (gpu, wave, banks, line) in
        [("gfx906", 64, 32, 64), ("gfx1201", 32, 32, 128), ("gfx950", 64, 64, 128)]
    {
        let mut case = || {
            let times = random.u32(1..6) << random.u32(0..6);
            (Index { times, shift: random.u32(0..5) / 4, flip: random.u32(0..8) }, random.u32(1..3))
        };
        let cases = std::iter::repeat_with(&mut case).take(60).collect_vec();
        let kernel = |(number, (index, words)): (usize, &(Index, u32))| {
            let (ty, index) = (if *words == 1 { "int" } else { "long" }, index.text());
            format!(
                "kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k{number}(global {ty} *in, global {ty} *out) {{ \
                 local {ty} t[1024]; uint i = get_local_id(0); for (uint j = i; j < 1024; j += 64) t[j] = j; \
                 barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = t[{index}] + in[{index}]; }}\n"
            )
        };
        let found = notes(&cases.iter().enumerate().map(kernel).join(""), gpu);
        let mut reported = [0, 0];
        for (number, (index, words)) in (1..).zip(&cases) {
            let said = |code: &str| {
                let note = found.iter().find(|note| note["line"] == number && note["code"] == code);
                note.map(|note| note["message"].as_str().unwrap())
            };
            let lanes = (0..wave).collect_vec();
            let cycles = lanes.chunks((banks / words) as usize).map(<[u32]>::to_vec).collect_vec();
            let ways = index.passes(*words, &cycles, banks);
            let conflict = said("bank-conflict");
            assert_eq!(conflict.is_some(), ways >= 4, "{gpu} {}", index.text());
            assert!(
                conflict.is_none_or(|text| text.contains(&format!(" {ways}-way"))),
                "{ways} {conflict:?}"
            );

            let bytes: BTreeSet<u32> = lanes
                .iter()
                .flat_map(|lane| (0..4 * words).map(move |byte| index.at(*lane) * 4 * words + byte))
                .collect();
            let (touched, needed) = (
                bytes.iter().map(|byte| byte / line).dedup().count(),
                bytes.len().div_ceil(line as usize),
            );
            let scatter = said("uncoalesced-access");
            assert_eq!(
                scatter.is_some(),
                2 * touched > lanes.len() && touched >= 4 * needed,
                "{gpu} {}",
                index.text()
            );
            let counts = format!("{touched} cache lines of {line} bytes, where {needed} would");
            assert!(scatter.is_none_or(|text| text.contains(&counts)), "{counts} {scatter:?}");
            reported = [reported[0] + conflict.iter().len(), reported[1] + scatter.iter().len()];
        }
        assert!(reported.iter().all(|count| (3..55).contains(count)), "{gpu}: {reported:?}");
    }
}

fn around(statements: &str) -> String {
    format!(
        "typedef struct {{ int cells[64]; }} Record;\n\
         kernel __attribute__((reqd_work_group_size(32, 1, 1)))\n\
         void k(global int *out, global int *in, global Record *records, int pitch) {{\n\
         local int tile[32][32]; local int4 quads[32]; int i = get_local_id(0), sum = 0;\n\
         for (int row = 0; row < 32; row++) tile[row][i] = in[i];\n\
         quads[i].x = 1; quads[i].y = 2; quads[i].z = 3; quads[i].w = 4;\n\
         barrier(CLK_LOCAL_MEM_FENCE);\n{statements}\nout[get_global_id(0)] = sum;\n}}\n"
    )
}

#[test]
fn what_is_unknown_rare_or_joined_by_the_compiler_is_silent() {
    for statements in [
        "sum = tile[in[i] & 31][0] + in[in[i] * 64];",
        "sum = in[i * pitch];",
        "if (i < 8) sum = tile[i][1] + in[i * 64];",
        "if (in[i] > 0) sum = tile[i][1];",
        "sum = tile[1][1] + records[i].cells[0];",
        "sum = quads[i].x + quads[i].y;",
    ] {
        assert_eq!(notes(&around(statements), "gfx1100"), [Value::Null; 0], "{statements}");
    }
}

#[test]
fn an_array_is_padded_only_where_nothing_counts_on_its_layout() {
    for (also, has_fix) in [
        ("", true),
        ("sum += ((local int *)tile)[40];", false),
        ("sum += vload4(9, &tile[1][0]).x;", false),
        ("sum += tile[0][i + 32];", false),
        ("sum += sizeof tile;", false),
        ("#ifdef FLAT\nsum += **tile;\n#endif", false),
    ] {
        let [note] = &notes(&around(&format!("sum = tile[i][1];\n{also}")), "gfx1100")[..] else {
            panic!("{also}")
        };
        assert_eq!(note["fixes"].is_array(), has_fix, "{also}");
    }
}

#[test]
fn padding_says_when_it_costs_a_wave_and_is_withheld_where_it_does_not_fit() {
    let fix = |rows: u32, head: &str| {
        let text =
            around("sum = tile[i][1];").replace("tile[32][32]", &format!("tile[{rows}][ROW]"));
        notes(&format!("{head}\n{text}"), "gfx906")[0]["fixes"][0].as_str().map(String::from)
    };
    let plain = "#define ROW 32";
    assert!(
        fix(32, plain).unwrap().ends_with("has room for 3 waves, not 4"),
        "{:?}",
        fix(32, plain)
    );
    assert_eq!(fix(508, plain), None);
    assert_eq!(fix(32, "#ifdef BIG\n#define ROW 1 << 6\n#else\n#define ROW 32\n#endif"), None);
}
