//! Checks inline assembly, which LLVM copies to its output unread.

use inkwell::targets::FileType;
use wavelens_codegen::inline_assembly::{REFUSAL, may_read_files};

use super::raw;
use super::session::{Loaded, Session};

/// Each error with its line of `assembly`, counted from 0.
pub fn check_inline_assembly(
    session: &Session,
    loaded: &Loaded,
    assembly: &str,
) -> Vec<(usize, String)> {
    let mut is_inline = false;
    let mut written = Vec::new();
    for (number, line) in assembly.lines().enumerate() {
        match line.trim() {
            ";;#ASMSTART" | "; Start of file scope inline assembly" => is_inline = true,
            ";;#ASMEND" | "; End of file scope inline assembly" => is_inline = false,
            text if is_inline && !text.is_empty() => written.push((number, text)),
            _ => {}
        }
    }
    if written.is_empty() {
        return Vec::new();
    }
    // The markers can be forged, so every line counts.
    let reads_files = |line: &str| {
        let is_location =
            [".loc\t", ".file\t"].iter().any(|own| line.trim_start().starts_with(own));
        may_read_files(line) && (!is_location || line.contains('\r'))
    };
    if let Some(number) = assembly.lines().position(reads_files) {
        return vec![(number, REFUSAL.into())];
    }

    let module = session.context.create_module("assembly");
    module.set_triple(&loaded.machine.get_triple());
    module.set_data_layout(&loaded.machine.get_target_data().get_data_layout());
    // Only what the user wrote is assembled; the lines stay, so that their numbers do.
    let mut lines = vec![""; written.last().map_or(0, |(number, _)| number + 1)];
    written.into_iter().for_each(|(number, text)| lines[number] = text);
    module.set_inline_assembly(&lines.join("\n"));
    let _ = loaded.machine.write_to_memory_buffer(&module, FileType::Object);
    let errors = raw::take_messages()
        .into_iter()
        .filter(|message| message.level == wavelens_codegen::protocol::Level::Error);
    errors
        .filter_map(|error| {
            Some((error.location?.line as usize - 1, error.text.lines().next()?.into()))
        })
        .collect()
}
