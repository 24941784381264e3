//! Runs clang-format, under the limits of a compile.

use std::io::{Read, Write};
use std::ops::RangeInclusive;

use wavelens_analysis::text::SourceFile;

use super::Process;
use super::{Cancel, Failure, Limits, Programs, launcher};

/// The project's style, without the options that rewrite code. `adopt_layout` would drop their
/// changes, and with them the layout of the lines around.
const STYLE: &str = "--style={BasedOnStyle: InheritParentConfig, SortIncludes: false, \
    SortUsingDeclarations: false, BreakStringLiterals: false, InsertBraces: false, \
    RemoveBracesLLVM: false, RemoveParentheses: Leave, RemoveSemicolon: false, \
    QualifierAlignment: Leave, EnumTrailingComma: Leave, RawStringFormats: []}";

impl Programs {
    /// The text in the project's style, in all lines or in those given, which count from 1.
    /// `None` for a file that .clang-format-ignore names. Its tokens may differ from the source's.
    pub fn format(
        &self,
        source: &SourceFile,
        lines: Option<RangeInclusive<u32>>,
        limits: Limits,
    ) -> Result<Option<String>, Failure> {
        let program = self.find("clang-format", "WAVELENS_CLANG_FORMAT").ok_or_else(|| {
            Failure::Unavailable("formatting needs clang-format; install clang-format-22".into())
        })?;
        let mut command = launcher::command(&program);
        // The extension decides the language, and not every one of ours says C.
        command
            .args([STYLE, "--fallback-style=LLVM", "--Wno-error=unknown"])
            .arg(format!("--assume-filename={}", source.path.with_extension("cl").display()))
            .args(lines.map(|lines| format!("--lines={}:{}", lines.start(), lines.end())));
        let mut process = Process::spawn("clang-format", command)
            .map_err(|error| Failure::io("run clang-format", &error))?;
        let (code, text) = process.supervise(limits, &Cancel::default(), |process| {
            // It reads all of its input before it writes.
            process.stdin.take().map(|mut input| input.write_all(source.text.as_bytes()));
            let mut text = String::new();
            process.stdout.read_to_string(&mut text)?;
            Ok((process.exit_code().ok_or(std::io::ErrorKind::Other)?, text))
        })?;
        if code != 0 {
            let said = process.stderr.text().unwrap_or_default();
            return Err(Failure::Unavailable(format!("clang-format failed: {}", said.trim())));
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }
}
