//! Which GPUs take each branch of a conditional directive.

use std::path::Path;

use itertools::Itertools;

use super::wording::shortened;
use super::{Block, FileView};
use crate::gpu::GpuSet;
use crate::program::{Program, Unit};
use crate::text::{FileRange, Token, sym};

impl FileView<'_> {
    /// The directives that open each branch of the conditional whose `#if`, `#else` or the like is at `offset`.
    pub fn branches_at(&self, offset: u32) -> Option<Vec<FileRange>> {
        let (source, lexed) = (self.source(), self.source().lexed());
        let name = self.token_at(offset).filter(|_| {
            source.line_before(offset).contains('#') || source.slice(offset..offset + 1) == "#"
        })?;
        let lines = lexed.tokens.chunk_by(|_, next| !next.starts_line());
        let mut open: Vec<Vec<&[Token]>> = Vec::new();
        let is_asked = |line: &&[Token]| line[..2].iter().any(|token| token.offset == name.offset);
        for line in lines.filter(|line| line[0].symbol == sym::HASH && line.len() > 1) {
            match line[1].symbol {
                sym::IF | sym::IFDEF | sym::IFNDEF => open.push(vec![line]),
                sym::ELIF | sym::ELIFDEF | sym::ELIFNDEF | sym::ELSE => open.last_mut()?.push(line),
                sym::ENDIF => {
                    let branches = open.pop()?;
                    if branches.iter().chain([&line]).any(is_asked) {
                        let range = |line: &&[Token]| {
                            source.range(line[0].offset..lexed.end_of(&line[line.len() - 1]))
                        };
                        return Some(branches.iter().map(range).collect());
                    }
                }
                _ => {}
            }
        }
        None
    }
}

impl Program {
    fn taking(&self, path: &Path, directive: &FileRange) -> String {
        let takes = |unit: &&Unit| {
            let mut inclusions =
                unit.expanded.file_ids().filter(|file| unit.expanded.source(*file).path == path);
            inclusions.any(|file| {
                let mut skipped = unit.expanded.inactive.iter();
                !skipped.any(|span| {
                    span.file == file && (span.start..span.end).contains(&directive.end)
                })
            })
        };
        let (gpus, units) = (&self.profile.gpus, self.units.iter().filter(takes));
        match units.fold(GpuSet::NONE, |all, unit| all | unit.expanded.class) {
            GpuSet::NONE => "none".into(),
            all if all == gpus.all() && gpus.len() > 4 => "all".into(),
            some => gpus.describe(some).join(", "),
        }
    }

    /// `everywhere` is the same program for every GPU.
    pub fn branch_table(&self, everywhere: &Self, branches: &[FileRange]) -> Block {
        let row = |directive: &FileRange| {
            let text = shortened(
                directive.text().split_whitespace().filter(|word| *word != "\\").join(" "),
            );
            let path = &directive.file.path;
            vec![text, self.taking(path, directive), everywhere.taking(path, directive)]
        };
        let heading = ["Branch", "Chosen GPUs", "Of all GPUs"].map(String::from).to_vec();
        Block::Table([heading].into_iter().chain(branches.iter().map(row)).collect())
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::Fixture;
    use crate::ide::Markup;

    #[test]
    fn each_branch_names_its_gpus() {
        let text = "#ifdef __gfx906__\n#if 0\n#endif\n#$0elif defined(cl_khr_fp64) // Most.\nint a;\n#elif 0\n#else\n#endif\n";
        let (chosen, all) =
            (Fixture::new("gfx1100 gfx906 cayman", text), Fixture::new("all", text));
        let branches = chosen.view().branches_at(chosen.cursor).unwrap();
        let table = chosen.program.branch_table(&all.program, &branches);
        expect![[r#"
            Branch                      Chosen GPUs  Of all GPUs
            #ifdef __gfx906__           gfx906       gfx906
            #elif defined(cl_khr_fp64)  gfx1100      GCN 1, GCN 2, GCN 3, gfx900, gfx902, gfx904, CDNA, gfx909, gfx90c, RDNA, GFX12.5, gfx9-generic
            #elif 0                     none         none
            #else                       cayman       the R600 family"#]].assert_eq(&Markup(vec![table]).to_plain_text());
        assert!(chosen.view().branches_at(chosen.cursor + 8).is_none());
    }
}
