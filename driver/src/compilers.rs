//! The compilers that a user chose, which stand side by side as the chosen GPUs do.

use std::sync::Arc;

use itertools::Itertools;
use wavelens_codegen::{Compiler, without_home};

/// With none, a file can only be analysed, by the tables of LLVM 22.
#[derive(Clone, Default)]
pub struct ChosenCompilers {
    all: Arc<[Arc<dyn Compiler>]>,
    /// The one that the analysis and the figures are for.
    active: usize,
    /// Whether the others have runs of their own, and need not check this one's program.
    is_alone: bool,
}

impl ChosenCompilers {
    pub fn new(compilers: impl IntoIterator<Item = Arc<dyn Compiler>>) -> Self {
        let all =
            compilers.into_iter().unique_by(|compiler| Arc::as_ptr(compiler).addr()).collect();
        Self { all, ..Self::default() }
    }

    pub fn active(&self) -> Option<&dyn Compiler> {
        self.all.get(self.active).map(Arc::as_ref)
    }

    /// Each by itself.
    pub fn each(&self) -> impl Iterator<Item = Self> + Clone + '_ {
        (0..self.all.len()).map(|active| Self { all: self.all.clone(), active, is_alone: true })
    }

    /// Whether their diagnostics are to be shown together.
    pub fn are_together(&self) -> bool {
        self.are_several() && !self.is_alone
    }

    pub fn are_several(&self) -> bool {
        self.all.len() > 1
    }

    /// The active one's name, with its path if that is needed to tell it from another's.
    pub fn label(&self) -> String {
        let name = |compiler: &dyn Compiler| compiler.identity().ok().map(|identity| identity.name);
        let active = self.active();
        let path = active.and_then(|compiler| compiler.path().ok());
        let path = path
            .map_or("a missing compiler".into(), |path| without_home(path).display().to_string());
        let Some(wanted) = active.and_then(name) else { return path };
        match self.all.iter().filter(|other| name(other.as_ref()).as_ref() == Some(&wanted)).count()
        {
            1 => wanted,
            _ => format!("{wanted} at {path}"),
        }
    }

    /// `label`, where there is a choice to tell.
    pub fn label_among_several(&self) -> Option<String> {
        self.are_several().then(|| self.label())
    }
}
