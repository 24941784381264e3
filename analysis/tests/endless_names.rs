//! Endless new names take bounded memory, and those still in use keep their text.
//!
//! The tables belong to the process, so this is one test in a program of its own.

use std::path::Path;
use std::sync::Arc;

use wavelens_analysis::support::limits::PERMANENT_SYMBOL_BYTES;
use wavelens_analysis::text::{MemorySources, OwnedSymbol, SourceFile, interned_symbol_bytes};
use wavelens_analysis::types::interned_type_bytes;
use wavelens_analysis::{Cache, Cancellation, Program};

/// Makes a name with `##` and a pragma from a string, both before a checkpoint.
const HEADER: &str = "#define JOIN(a, b) a##b\ntypedef struct { int JOIN(pasted_, field); } record;
    _Pragma(\"OPENCL EXTENSION cl_from_a_string : enable\")\nconstant int last = 0;\n";

fn text(version: usize) -> String {
    let declarations: String = (0..100)
        .map(|n| {
            format!("typedef int t{version}_{n}; t{version}_{n} **JOIN(f{version}_, {n})(void);\n")
        })
        .collect();
    format!(
        "#include \"a.h\"\n{declarations}int kept(record *r) {{ return r->pasted_feild + gone_{version}; }}
        extern constant int unchanged;\n"
    )
}

fn analyse(main: &Arc<SourceFile>, cache: &Arc<Cache>) -> Program {
    let mut sources = MemorySources::default();
    sources.add("/p/a.h", HEADER);
    Program::analyse(main.clone(), Arc::default(), &sources, cache, Cancellation::NEVER).unwrap()
}

#[track_caller]
fn check_names(program: &Program, version: usize) {
    let (path, sources) = (Path::new("/p/k.cl"), MemorySources::default());
    let diagnostics = program.diagnostics(path, &sources, Cancellation::NEVER).unwrap();
    let messages: Vec<_> =
        diagnostics.iter().map(|found| found.text(&program.profile.gpus)).collect();
    assert_eq!(
        messages,
        [
            "clang knows no extension `cl_from_a_string`, and ignores the pragma",
            "`record` has no member `pasted_feild`; did you mean `pasted_field`?",
            &format!("undeclared name `gone_{version}`"),
        ]
    );
    let declarations = program.active().globals.decls.iter().rev();
    let written: Vec<_> = declarations.map(|decl| decl.ty.declare(&decl.name_text())).collect();
    assert_eq!(written[0], "constant int unchanged");
    assert!(written.contains(&format!("t{version}_99 **f{version}_99(void)")), "{written:?}");
}

#[test]
fn memory_is_bounded_and_live_names_are_kept() {
    for n in 0.. {
        OwnedSymbol::new(&format!("{n:0>100}"));
        if interned_symbol_bytes() >= PERMANENT_SYMBOL_BYTES {
            break;
        }
    }
    let (owned, let_go) = (OwnedSymbol::new("owned"), OwnedSymbol::new("let_go").symbol());
    let cache = Cache::new(1 << 20);
    let mut main = SourceFile::new("/p/k.cl", text(0));
    let first = analyse(&main, &cache);

    // Kept for ever, these would take 20 MB for symbols and 25 MB for types.
    const MOST_TEMPORARY_BYTES: usize = 3 << 20;
    for version in 1..1000 {
        main = main.edited(text(version));
        check_names(&analyse(&main, &cache), version);
        assert!(interned_symbol_bytes() < PERMANENT_SYMBOL_BYTES + MOST_TEMPORARY_BYTES);
        assert!(interned_type_bytes() < 4 * MOST_TEMPORARY_BYTES, "{}", interned_type_bytes());
    }
    check_names(&first, 0);
    assert_eq!(owned.symbol().text(), "owned");
    assert_eq!(OwnedSymbol::new("owned"), owned);
    assert_ne!(OwnedSymbol::new("let_go").symbol(), let_go, "a dropped id is never given again");
}
