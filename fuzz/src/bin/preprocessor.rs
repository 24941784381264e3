//! Preprocesses any text, and reads its top-level items.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (program, _) = wavelens_fuzz::analyse(text);
    wavelens_analysis::compiler_input::files(program.active(), None, true);
});
