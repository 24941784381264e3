//! What a compiler other than LLVM 22 says of itself. It takes the place of the generated tables.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;

use super::macro_definitions;

/// For one GPU and one set of options.
#[derive(Debug)]
pub struct CompilerFacts {
    /// Each predefined macro's whole definition, as it follows `#define`, by its name.
    macros: BTreeMap<String, String>,
    /// By the question, as `__has_builtin(name)`.
    answers: BTreeMap<String, bool>,
    fingerprint: u64,
}

impl CompilerFacts {
    pub fn new(macros: BTreeMap<String, String>, answers: BTreeMap<String, bool>) -> Self {
        // A question that is still open counts as false, so a no changes no analysis.
        let affirmed: Vec<_> = answers.iter().filter(|(_, holds)| **holds).collect();
        let fingerprint = FxBuildHasher.hash_one((&macros, affirmed));
        Self { macros, answers, fingerprint }
    }

    pub fn with_answers(&self, mut answers: BTreeMap<String, bool>) -> Self {
        answers.extend(self.answers.clone());
        Self::new(self.macros.clone(), answers)
    }

    pub fn macros(&self) -> impl Iterator<Item = (&str, &str)> {
        self.macros.iter().map(|(name, definition)| (&**name, &**definition))
    }

    pub fn definition(&self, name: &str) -> Option<&str> {
        self.macros.get(name).map(String::as_str)
    }

    /// `None` if the compiler has not been asked.
    pub fn answer(&self, question: &str) -> Option<bool> {
        self.answers.get(question).copied()
    }

    pub fn has_builtin(&self, name: &str) -> bool {
        self.answer(&builtin_question(name)) == Some(true)
    }
}

impl PartialEq for CompilerFacts {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for CompilerFacts {}

impl Hash for CompilerFacts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

pub fn builtin_question(name: &str) -> String {
    format!("__has_builtin({name})")
}

/// The name and the definition of each macro that LLVM 22 predefines on some GPU.
pub fn known_macros<'a>() -> impl Iterator<Item = (&'a str, &'a str)> {
    macro_definitions()
        .iter()
        .flat_map(|(_, definitions)| definitions)
        .map(|&(name, text)| (name, text))
}
