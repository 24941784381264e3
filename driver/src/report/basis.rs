//! What a figure rests on that may not hold in the user's own build.

use itertools::Itertools;
use serde::Serialize;
use wavelens_analysis::semantic::ItemId;
use wavelens_analysis::text::OwnedSymbol;
use wavelens_codegen::{Kernel, Libraries};

use super::Report;

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Basis {
    /// The defines with guessed values that the kernel's code may depend on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guessed: Vec<String>,
    /// Where the captured build is not quite the host's build of this program on this GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumed: Option<String>,
    /// Whether libclc stands in for ROCm's libraries, which often give other figures.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub libclc_for_rocm: bool,
}

impl Basis {
    /// Short, for a lens or a table.
    pub fn labels(&self) -> Vec<String> {
        let guessed =
            (!self.guessed.is_empty()).then(|| format!("guessed: {}", self.guessed.join(", ")));
        let libclc = self.libclc_for_rocm.then(|| "libclc, not ROCm's libraries".into());
        guessed.into_iter().chain(self.assumed.clone()).chain(libclc).collect()
    }

    pub fn sentences(&self) -> Vec<String> {
        let guessed =
            self.guessed.iter().map(|name| format!("The figures rest on a guess at {name}."));
        let libclc = self.libclc_for_rocm.then(|| {
            "The figures rest on libclc. ROCm has other device libraries, which often change them; \
             install rocm-device-libs."
                .into()
        });
        let assumed =
            self.assumed.iter().map(|label| format!("The host's own build may differ: {label}."));
        guessed.chain(assumed).chain(libclc).collect()
    }
}

impl Report<'_> {
    pub fn basis(&self, kernel: &Kernel) -> Basis {
        let captured =
            self.analysis.settings.captured.as_ref().and_then(|chosen| chosen.assumption(self.gpu));
        let from_host = self.analysis.from_host.iter().flat_map(|host| host.assumed.clone());
        Basis {
            guessed: self.guesses(kernel),
            assumed: Some(captured.into_iter().chain(from_host).join("; "))
                .filter(|text| !text.is_empty()),
            libclc_for_rocm: matches!(kernel.toolchain.libraries, Libraries::Libclc(_))
                && self.gpu.is_amdgcn(),
        }
    }

    fn guesses(&self, kernel: &Kernel) -> Vec<String> {
        let (unit, guessed) = (self.places.unit, self.analysis.settings.guessed());
        if guessed.is_empty() {
            return Vec::new();
        }
        let expanded = &unit.expanded;
        let written = unit.kernels().find(|written| written.decl.name_text() == kernel.name);
        let reached = written.map(|written| unit.reach([written.item], |_| true));
        let is_unreached = |item: &ItemId| reached.as_ref().is_some_and(|reached| !reached[*item]);
        let items = unit.functions().map(|function| function.item);
        let unrelated = items.filter(is_unreached).map(|item| unit.item_span(item)).collect_vec();
        let matters = |name: &&str| {
            let held = OwnedSymbol::new(name);
            let symbol = held.symbol();
            let tests = expanded.tests.iter().filter(|test| test.name.symbol == symbol);
            let uses = expanded.expansions.iter().filter(|used| used.name.symbol == symbol);
            // clang expands macros in more pragmas than the analysis does.
            let pragmas = expanded.pragmas.iter().map(|pragma| pragma.span);
            let pragmas = pragmas.filter(|span| expanded.resolve(*span).text().contains(name));
            let sites = tests.map(|test| expanded.site(&test.name));
            let mut sites = sites.chain(uses.map(|used| used.site)).chain(pragmas);
            unit.profile.options.cpp_standard.is_some()
                || sites
                    .any(|site| !unrelated.iter().any(|other| other.touches(site.file, site.start)))
        };
        guessed.into_iter().filter(matters).map(String::from).collect()
    }
}
