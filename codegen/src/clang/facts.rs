//! Asks a compiler what it predefines.
//!
//! `-dM` gives only the candidates. It leaves out a precompiled header, which in comgr replaces all
//! the predefined macros, so a program is compiled that says what each name stands for.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use wavelens_analysis::builtins::target_builtins;
use wavelens_analysis::gpu::{CompilerFacts, Gpu, GpuId, Gpus, builtin_question, known_macros};
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::text::{MemorySources, SourceFile};
use wavelens_analysis::{Cache, Profile, Program, uncancelled};

use super::answers::{Answers, unusable};
use super::engine::{Engine, Product, Ran, Run};
use crate::compiler::BuildRequest;
use crate::kernel::Detail;
use crate::process::{Cancel, Failure, Limits};

/// `None` for a GPU that the compiler does not know. Later questions add to it.
type Known = Option<Arc<Mutex<Arc<CompilerFacts>>>>;

#[derive(Default)]
pub(super) struct Facts(Answers<Known>);

impl Facts {
    pub fn get(
        &self,
        engine: &dyn Engine,
        gpu: &Gpu,
        options: &BuildOptions,
        questions: &[String],
        limits: Limits,
    ) -> Result<Arc<CompilerFacts>, Failure> {
        let name = engine.identity(limits)?.name;
        let refuse = |what: String| {
            Failure::Unavailable(format!("{name} {what}; choose another compiler, such as `llvm`"))
        };
        if let Some(refusal) = engine.refusal(gpu, options) {
            return Err(refuse(refusal));
        }
        let probe = Probe { engine, gpu, options: affecting_macros(options), limits };
        let key = (engine.stamp()?, gpu, probe.options.clone());
        let known = self.0.get(key, engine.path()?, limits, |limits| {
            let facts = Probe { limits, options: probe.options.clone(), ..probe }.ask_all()?;
            Ok(facts.map(|facts| Arc::new(Mutex::new(Arc::new(facts)))))
        })?;
        let known = known.ok_or_else(|| refuse(format!("does not know {}", gpu.name)))?;
        let mut facts = known.lock();
        let open = questions.iter().filter(|question| facts.answer(question).is_none());
        let open = open.cloned().collect_vec();
        if !open.is_empty() {
            *facts = Arc::new(facts.with_answers(probe.ask(&BTreeMap::new(), open)?.1));
        }
        Ok(facts.clone())
    }
}

fn affecting_macros(options: &BuildOptions) -> BuildOptions {
    let affects = |flag: &&String| ["-cl-", "-m", "-O"].iter().any(|start| flag.starts_with(start));
    BuildOptions {
        standard: options.standard,
        cpp_standard: options.cpp_standard.clone(),
        hides_image_support: options.hides_image_support,
        flags: options.flags.iter().filter(affects).cloned().collect(),
        ..BuildOptions::default()
    }
}

struct Probe<'a> {
    engine: &'a dyn Engine,
    gpu: &'a Gpu,
    options: BuildOptions,
    limits: Limits,
}

type Macros = BTreeMap<String, String>;

impl Probe<'_> {
    fn ask_all(&self) -> Result<Option<CompilerFacts>, Failure> {
        let listed = self.run(Product::Macros, String::new())?;
        let signs =
            ["invalid target ID", "unknown target CPU", "unsupported option '-mcpu", "no such ISA"];
        if signs.iter().any(|sign| listed.messages.contains(sign)) {
            return Ok(None);
        }
        let listed = listed.text();
        let candidates = known_macros().chain(definitions(&listed));
        let candidates = candidates.map(|(name, text)| (name.into(), text.into())).collect();
        let builtins = target_builtins().iter().map(|builtin| builtin_question(builtin.name));
        let (macros, answers) = self.ask(&candidates, builtins.collect())?;
        Ok(Some(CompilerFacts::new(macros, answers)))
    }

    /// Those of `candidates` that are defined, and the answer to each question.
    fn ask(
        &self,
        candidates: &Macros,
        questions: Vec<String>,
    ) -> Result<(Macros, BTreeMap<String, bool>), Failure> {
        const END: &str = "end";
        let mut text =
            "#define SPELL(...) #__VA_ARGS__\n#define EXPAND(...) SPELL(__VA_ARGS__)\n".to_owned();
        for name in candidates.keys() {
            let _ = writeln!(
                text,
                "#ifdef {name}\n#pragma message(\"{name} \" EXPAND({name}))\n#endif"
            );
        }
        for question in &questions {
            let _ = writeln!(text, "#if {question}\n#pragma message(\"{question} \")\n#endif");
        }
        let _ = writeln!(text, "#pragma message(\"{END} \")");
        let messages = self.run(Product::Diagnostics { can_wait: false }, text)?.messages;
        let said = messages.lines().filter_map(|line| {
            line.strip_suffix(" [-W#pragma-messages]")?.split_once("warning: ")?.1.split_once(' ')
        });
        let said: BTreeMap<&str, &str> = said.collect();
        if !said.contains_key(END) {
            let complaint = messages.lines().find(|line| line.contains("error"));
            let complaint: String =
                complaint.unwrap_or("it said nothing").chars().take(200).collect();
            return Err(unusable(
                self.engine.path()?,
                &format!("a trial compile failed ({complaint})"),
            ));
        }
        let defined = candidates.iter().filter_map(|(name, listed)| {
            let (value, takes_arguments) =
                (said.get(&**name)?, listed[name.len()..].starts_with('('));
            let definition =
                if takes_arguments { listed.clone() } else { format!("{name} {value}") };
            Some((name.clone(), definition))
        });
        let answers = questions.into_iter().map(|question| {
            let holds = said.contains_key(&*question);
            (question, holds)
        });
        Ok((defined.collect(), answers.collect()))
    }

    fn run(&self, product: Product, text: String) -> Result<Ran, Failure> {
        let gpus = Gpus::choose(&[&self.gpu.name]).expect("a chosen GPU has a name");
        let profile = Arc::new(Profile::new(gpus, self.options.clone()));
        let main = SourceFile::new(std::env::temp_dir().join("wavelens-facts/probe.cl"), text);
        let (sources, cache) = (MemorySources::default(), Cache::new(0));
        let program = uncancelled(|never| {
            Program::analyse(main.clone(), profile.clone(), &sources, &cache, never)
        });
        let request = &BuildRequest {
            unit: program.active(),
            gpu: GpuId::FIRST,
            detail: Detail::NONE,
            unsaved: &[],
            device_libraries: None,
            limits: self.limits,
            cancel: &Cancel::default(),
        };
        self.engine.run(&Run { request, product, kept: None, libraries: &[] })
    }
}

/// Each macro's name and definition, from the output of `-dM`.
pub(super) fn definitions(listed: &str) -> impl Iterator<Item = (&str, &str)> {
    let definitions = listed.lines().filter_map(|line| line.strip_prefix("#define "));
    definitions.map(|text| (text.split([' ', '(']).next().unwrap_or(text), text))
}
