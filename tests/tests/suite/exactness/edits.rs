//! Every kind of edit, as a change to the project in tests/data/exactness.

use itertools::Itertools;
use serde_json::json;
use wavelens_tests::altered_libraries;

use super::project::{DATABASE, MAIN, Project, TEMPLATES};

#[derive(Clone, Copy)]
pub struct Edit {
    pub kind: &'static str,
    change: Change,
}

#[derive(Clone, Copy)]
enum Change {
    /// The file has one of these texts, and gets another.
    Vary(&'static str, &'static [&'static str]),
    /// The header defines this macro as a new number.
    Define(&'static str, &'static str),
    /// As `Define` if the header is not there. If it is, the last path, which holds it, goes.
    Toggle(&'static str, &'static str, &'static str),
    /// The file's last line becomes one of these.
    Spoil(&'static str, &'static [&'static str]),
    Run(fn(&mut Project)),
}

use Change::{Define, Run, Spoil, Toggle, Vary};

const fn edit(kind: &'static str, change: Change) -> Edit {
    Edit { kind, change }
}

const PART: &str = "parts/inner/part.h";
const SETTINGS: &str = "wavelens.toml";
const NO_FAULT: &str = "// No fault.";

const STATEMENTS: &[&str] = &[
    "x += 1;",
    "x += sin(x);",
    "x = pow(fabs(x), p[2]);",
    "for (int i = 0; i < n; i++) x = x * p[i] + i;",
    "{ float table[40]; for (int i = 0; i < 40; i++) table[i] = p[i]; x += table[n]; }",
    "if (n > 2) x = scale(x + 1, 3);",
];

const PROTOTYPES: &[&str] = &[
    "static float twice(float x) { return 2 * x; }\n__attribute__((noinline)) static float twice(float x);",
    "__attribute__((noinline)) static float twice(float x);\nstatic float twice(float x) { return 2 * x; }",
];

pub const EDITS: &[Edit] = &[
    edit("a statement", Vary(MAIN, STATEMENTS)),
    edit("a neighbour's argument", Vary(MAIN, &["= scale(x, 3)", "= scale(x, n)"])),
    edit("a kernel's name", Vary(MAIN, &["first_name", "second_name"])),
    edit("a macro", Vary(MAIN, &["((a) + (b))", "((a) * (b))", "((a) / (b))"])),
    edit("a macro in #pragma GCC unroll", Vary(MAIN, &["UNROLL 2", "UNROLL 4", "UNROLL 16"])),
    edit("a macro in #pragma pack", Vary(MAIN, &["PACKING 1", "PACKING 4", "PACKING 8"])),
    edit("a pragma", Vary(MAIN, &["optimize on", "optimize off"])),
    edit("a type", Vary(MAIN, &["float real", "double real", "short4 real"])),
    edit("an attribute", Vary(MAIN, &["(64, 1, 1)", "(8, 8, 1)"])),
    edit("a moved noinline prototype", Vary(MAIN, PROTOTYPES)),
    edit(
        "a moved directive",
        Vary(MAIN, &["#define EXTRA 1\n#undef EXTRA", "#undef EXTRA\n#define EXTRA 1"]),
    ),
    edit("lines moved by a comment", Vary(MAIN, &["room.h\"\n#", "room.h\"\n// More.\n#"])),
    edit(
        "__COUNTER__ in an uncalled function",
        Vary(MAIN, &["return __COUNTER__;", "return __COUNTER__ + __COUNTER__;", "return 0;"]),
    ),
    edit("#embed's data", Vary("bytes.bin", &["A", "B", "z"])),
    edit("code under #ifdef __cplusplus", Vary(TEMPLATES, &["N * 2", "N * 3", "N + 1"])),
    edit("a header under #ifdef __cplusplus", Define("cpp_only.h", "CPP_ONLY")),
    edit("a header on disk", Define("on_disk.h", "ON_DISK")),
    edit("an unsaved header", Run(type_in_header)),
    edit("a header closed without saving", Run(close_header)),
    edit("a header that shadows from beside the file", Toggle("quoted.h", "QUOTED", "quoted.h")),
    edit("a header that shadows on the path", Toggle("first/angled.h", "ANGLED", "first")),
    edit("a file that only __has_include sees", Toggle("optional.h", "UNUSED", "optional.h")),
    edit("a generated header", Toggle("build/generated/generated.h", "GENERATED", "build")),
    edit("a folder removed", Toggle(PART, "PART", "parts")),
    edit("a folder removed and remade", Run(remake_folder)),
    edit("a header in that folder", Define(PART, "PART")),
    edit("a define in wavelens.toml", Vary(SETTINGS, &["SETTINGS=1", "SETTINGS=2", "SETTINGS=3"])),
    edit("an option in wavelens.toml", Vary(SETTINGS, &["-O3", "-Os", "-cl-fast-relaxed-math"])),
    edit("the GPU in wavelens.toml", Run(configure_gpu)),
    edit("the GPU in the editor", Run(pick_gpu)),
    edit("compile_commands.json", Run(write_database)),
    edit("a checkout", Run(check_out)),
    edit("libraries replaced in place", Run(replace_libraries)),
    edit("an error", Spoil(MAIN, &["int broken = ;", "#include \"absent.h\"", "void f(void) {"])),
    edit("an error that only clang sees", Spoil(MAIN, &["void f(const int a) { a = 2; }"])),
    edit("an #embed of no file", Spoil(MAIN, &["#embed \"absent.bin\""])),
    edit("an error in the back end", Spoil(MAIN, &["kernel void huge(int n) { ROOM(100000); }"])),
    edit("an error in a header on disk", Spoil("room.h", &["#error Not yet."])),
];

/// Follows the edits that leave a program with an error.
pub const MEND: Edit = edit("errors mended", Run(mend));

impl Edit {
    pub fn apply(&self, project: &mut Project) {
        match self.change {
            Vary(file, texts) => vary(project, file, texts),
            Toggle(header, _, holder) if project.has(header) => project.folder.remove(holder),
            Define(header, name) | Toggle(header, name, _) => define(project, header, name),
            Spoil(file, faults) => {
                let fault = project.random.choice(faults).unwrap();
                project.replace(file, &last_line(project, file), fault);
            }
            Run(run) => run(project),
        }
    }
}

fn vary(project: &mut Project, file: &str, texts: &[&str]) {
    let text = project.text(file);
    let (present, others): (Vec<&str>, Vec<&str>) =
        texts.iter().partition(|choice| text.contains(**choice));
    let old = present.into_iter().exactly_one().unwrap();
    let new = project.random.choice(others).unwrap();
    project.replace(file, old, new);
}

fn definition(project: &mut Project, name: &str) -> String {
    format!("#define {name} {}\n", project.new_number())
}

fn define(project: &mut Project, header: &str, name: &str) {
    let text = definition(project, name);
    project.write(header, text);
}

fn type_in_header(project: &mut Project) {
    if !project.client.documents.contains_key("unsaved.h") {
        project.client.open("unsaved.h");
    }
    let text = definition(project, "UNSAVED");
    project.client.set_text("unsaved.h", &text);
}

/// While it is open its text on disk counts for nothing; then only that counts.
fn close_header(project: &mut Project) {
    type_in_header(project);
    define(project, "unsaved.h", "UNSAVED");
    project.client.close("unsaved.h");
}

fn remake_folder(project: &mut Project) {
    if project.has("parts") {
        project.folder.remove("parts");
    }
    define(project, PART, "PART");
}

fn configure_gpu(project: &mut Project) {
    project.pick_gpu(None);
    vary(project, SETTINGS, &["gfx1100", "gfx906", "gfx1201"]);
}

fn pick_gpu(project: &mut Project) {
    let choices = [None, Some("gfx803"), Some("gfx1030")];
    let others = choices.into_iter().filter(|gpu| *gpu != project.picked_gpu).collect_vec();
    let gpu = project.random.choice(others).unwrap();
    project.pick_gpu(gpu);
}

fn write_database(project: &mut Project) {
    let define = format!("-DFROM_DATABASE={}", project.new_number());
    let command = json!({ "directory": "..", "file": MAIN, "arguments": ["clang", define, MAIN] });
    project.write(DATABASE, json!([command]).to_string());
}

fn check_out(project: &mut Project) {
    project.folder.commit();
    project.folder.git("checkout -");
    // An editor reloads a file unless it has unsaved changes.
    if project.random.bool() {
        project.client.set_text(MAIN, &project.folder.read(MAIN));
    }
}

fn replace_libraries(project: &mut Project) {
    let ocml = altered_libraries::ocml_with_scratch(project.new_number());
    project.write("libraries/ocml.bc", ocml);
}

fn last_line(project: &Project, file: &str) -> String {
    project.text(file).lines().last().unwrap().into()
}

pub fn has_errors(project: &Project) -> bool {
    !project.has(PART) || [MAIN, "room.h"].iter().any(|file| last_line(project, file) != NO_FAULT)
}

fn mend(project: &mut Project) {
    if !project.has(PART) {
        define(project, PART, "PART");
    }
    for file in [MAIN, "room.h"] {
        let line = last_line(project, file);
        if line != NO_FAULT {
            project.replace(file, &line, NO_FAULT);
        }
    }
}
