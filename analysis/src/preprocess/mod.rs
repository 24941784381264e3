//! The C preprocessor, with a map from each token back to the written text.
//!
//! One run serves every GPU that agrees with the first on all the macros that were read.

mod builtin_macros;
mod condition;
mod define;
mod directives;
mod expand;
mod expanded;
mod include;
mod pragma;
mod predefined;
mod substitute;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use define::{Macro, MacroId};
pub use expanded::*;
pub use include::{COMPILER_HEADERS, search_folders};
pub use predefined::predefined_value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gpu::{CompilerFacts, Gpu, GpuId, GpuSet, Gpus};
use crate::options::BuildOptions;
use crate::support::{Cancellation, limits};
use crate::text::{FileId, SourceFile, Sources, Span, Symbol, Token, TokenKind, spell, sym};

/// What a program is built with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Profile {
    pub gpus: Gpus,
    pub options: BuildOptions,
    /// What the chosen compiler says, by the name of each GPU that it knows. Empty for LLVM 22.
    pub facts: BTreeMap<String, Arc<CompilerFacts>>,
}

impl Profile {
    pub fn new(gpus: Gpus, options: BuildOptions) -> Self {
        Self { gpus, options, facts: BTreeMap::new() }
    }

    /// `None` where the generated tables hold.
    pub fn facts_of(&self, gpu: &Gpu) -> Option<&CompilerFacts> {
        self.facts.get(&gpu.name).map(Arc::as_ref)
    }

    /// The GPUs that can share a unit with `gpu`. The sizes of types differ between the two
    /// families, whatever macros are read.
    pub(crate) fn kin_of(&self, gpu: GpuId) -> GpuSet {
        let kind = |gpu: &Gpu| (gpu.is_amdgcn(), self.facts_of(gpu).is_some());
        self.gpus.such_that(|other| kind(other) == kind(&self.gpus[gpu]))
    }
}

/// What a name means to the preprocessor.
#[derive(Clone, Copy, Default)]
struct Binding {
    definition: Option<MacroId>,
    /// Index into `State::agreeing`, plus one, for a name whose meaning depends on the GPU.
    varies: u16,
}

#[derive(Clone, Copy)]
struct Conditional {
    opening: Span,
    taken: bool,
    had_else: bool,
}

/// All that is needed to go on from a point in the main file.
#[derive(Clone)]
pub(crate) struct PreprocessorState {
    pub expanded: Expanded,
    bindings: FxHashMap<Symbol, Binding>,
    agreeing: Vec<GpuSet>,
    conditionals: Vec<Conditional>,
    included_once: FxHashSet<std::path::PathBuf>,
    pushed_macros: FxHashMap<Symbol, Vec<Binding>>,
    counter: u32,
    steps: usize,
    /// The main file's next token.
    position: usize,
}

impl PreprocessorState {
    fn new(expanded: Expanded) -> Self {
        Self {
            expanded,
            bindings: FxHashMap::default(),
            agreeing: Vec::new(),
            conditionals: Vec::new(),
            included_once: FxHashSet::default(),
            pushed_macros: FxHashMap::default(),
            counter: 0,
            steps: 0,
            position: 0,
        }
    }
}

struct Frame {
    source: Arc<SourceFile>,
    file: FileId,
    position: usize,
    /// How many conditionals were open when the file was entered.
    outer_conditionals: usize,
}

pub(crate) struct Preprocessor<'a> {
    pub state: PreprocessorState,
    profile: &'a Profile,
    sources: &'a dyn Sources,
    cancellation: Cancellation<'a>,
    frames: Vec<Frame>,
    /// Tokens to read before the file, the next one last.
    pending: Vec<Token>,
    active: Vec<MacroId>,
    spare_buffers: Vec<Vec<Token>>,
    nesting: u32,
    in_condition: bool,
    /// Set by an expansion to nothing, whose leading space goes to the next token.
    owes_space: bool,
}

impl<'a> Preprocessor<'a> {
    /// Starts on `main`, for the first of `candidates` and those that turn out to agree with it.
    pub fn new(
        main: Arc<SourceFile>,
        candidates: GpuSet,
        profile: &'a Profile,
        sources: &'a dyn Sources,
        cancellation: Cancellation<'a>,
    ) -> Self {
        let state = PreprocessorState::new(Expanded::new(main.clone(), candidates));
        let mut preprocessor = Self::resume(state, main, profile, sources, cancellation);
        preprocessor.predefine();
        preprocessor
    }

    /// Goes on from a checkpoint, in a main file that is the same up to that point.
    pub fn resume(
        mut state: PreprocessorState,
        main: Arc<SourceFile>,
        profile: &'a Profile,
        sources: &'a dyn Sources,
        cancellation: Cancellation<'a>,
    ) -> Self {
        state.expanded.main = main.clone();
        let frame = Frame {
            source: main,
            file: FileId::MAIN,
            position: state.position,
            outer_conditionals: 0,
        };
        Self {
            state,
            profile,
            sources,
            cancellation,
            frames: vec![frame],
            pending: Vec::new(),
            active: Vec::new(),
            spare_buffers: Vec::new(),
            nesting: 0,
            in_condition: false,
            owes_space: false,
        }
    }

    /// Reads the preludes, after which the state is a checkpoint at the start of the main file.
    pub fn read_preludes(&mut self) {
        for (name, folder) in &self.profile.options.preludes {
            self.include_prelude(name, folder);
            self.finish_include();
        }
    }

    /// Reads the main file's directives up to the end of its next include, if no code comes first.
    /// Returns the offset that the state then depends on the main file's text up to.
    pub fn read_leading_include(&mut self) -> Option<u32> {
        while self.at_directive() && !self.state.expanded.abandoned {
            self.directive();
            if self.frames.len() > 1 {
                self.finish_include();
                let Frame { source, position, .. } = &self.frames[0];
                self.state.position = *position;
                let end = source.lexed().end_of(&source.lexed().tokens[position - 1]);
                return Some(source.line_range(source.line_of(end) + 1).start)
                    .filter(|_| !self.state.expanded.abandoned);
            }
        }
        None
    }

    pub fn read_rest(&mut self) {
        self.check_size(&Token::END, &self.state.expanded.main.clone());
        self.emit_down_to(0);
    }

    fn finish_include(&mut self) {
        self.emit_down_to(1);
    }

    /// Emits tokens until only `depth` files are open.
    fn emit_down_to(&mut self, depth: usize) {
        while self.frames.len() > depth && self.goes_on() {
            if self.pending.is_empty() {
                self.copy_plain_tokens();
            }
            let token = self.next_expanded();
            if token.kind == TokenKind::End {
                self.leave_file();
            } else if self.state.expanded.tokens.push(token).get() >= limits::EXPANDED_TOKENS {
                let limit = limits::EXPANDED_TOKENS;
                self.abandon(&token, format!("the program expands to more than {limit} tokens"));
            }
        }
    }

    /// The fast path: most tokens are neither directives nor macros.
    fn copy_plain_tokens(&mut self) {
        let Some(frame) = self.frames.last_mut() else { return };
        let rest = &frame.source.lexed().tokens[frame.position..];
        let bindings = &self.state.bindings;
        let is_plain = |token: &&Token| match token.kind {
            TokenKind::Identifier => !bindings.contains_key(&token.symbol),
            _ => token.symbol != sym::HASH,
        };
        let output = self.state.expanded.tokens.tail_mut();
        let (before, file) = (output.len(), frame.file);
        let room = (limits::EXPANDED_TOKENS as usize).saturating_sub(before);
        output.extend(
            rest.iter().take(room).take_while(is_plain).map(|token| Token { file, ..*token }),
        );
        frame.position += output.len() - before;
    }

    fn at_directive(&self) -> bool {
        let next = self.frames.last().and_then(|f| f.source.lexed().tokens.get(f.position));
        next.is_some_and(|token| token.symbol == sym::HASH && token.starts_line())
    }

    /// The next token, unexpanded. The end of a file is `End`, and is not passed.
    fn next_raw(&mut self) -> Token {
        loop {
            match self.pending.pop() {
                Some(token) if token.kind == TokenKind::EndOfMacro => drop(self.active.pop()),
                Some(token) => {
                    if token.kind == TokenKind::End {
                        self.pending.push(token);
                    }
                    return token;
                }
                None if self.state.expanded.abandoned => return Token::END,
                None if self.at_directive() => self.directive(),
                None => {
                    let Some(frame) = self.frames.last_mut() else { return Token::END };
                    let Some(token) = frame.source.lexed().tokens.get(frame.position) else {
                        return Token::END;
                    };
                    frame.position += 1;
                    return Token { file: frame.file, ..*token };
                }
            }
        }
    }

    /// Looks a name up, which drops from the class the GPUs on which it means something else.
    fn lookup(&mut self, name: Symbol) -> Option<MacroId> {
        let binding = *self.state.bindings.get(&name)?;
        if let Some(index) = binding.varies.checked_sub(1) {
            self.narrow(self.state.agreeing[usize::from(index)]);
        }
        binding.definition
    }

    fn narrow(&mut self, agreeing: GpuSet) {
        self.state.expanded.class = self.state.expanded.class & agreeing;
    }

    fn bind(&mut self, name: Symbol, binding: Binding) {
        self.state.expanded.history.push((name, binding.definition));
        match binding {
            Binding { definition: None, varies: 0 } => self.state.bindings.remove(&name),
            _ => self.state.bindings.insert(name, binding),
        };
    }

    fn report(&mut self, span: Span, kind: ProblemKind) {
        let expanded = &mut self.state.expanded;
        if !expanded.abandoned && (expanded.problems.len() as usize) < limits::PROBLEMS {
            expanded.problems.push(Problem { span, kind, position: expanded.tokens.end() });
        }
    }

    fn malformed(&mut self, token: &Token, message: impl Into<String>) {
        self.report(self.state.expanded.site(token), ProblemKind::Malformed(message.into()));
    }

    /// Gives up on the program, because it is past a limit.
    fn abandon(&mut self, token: &Token, message: String) {
        let expanded = &mut self.state.expanded;
        if !expanded.abandoned {
            let (span, position) = (expanded.site(token), expanded.tokens.end());
            expanded.problems.push(Problem { span, kind: ProblemKind::Limit(message), position });
            expanded.abandoned = true;
        }
    }

    fn spend(&mut self, steps: usize, token: &Token) -> bool {
        self.state.steps += steps;
        if self.state.steps > limits::PREPROCESSOR_STEPS {
            let limit = limits::PREPROCESSOR_STEPS;
            self.abandon(token, format!("preprocessing takes more than {limit} steps"));
        }
        self.goes_on()
    }

    /// A cancelled run unwinds as an abandoned one does, and its caller throws the result away.
    fn goes_on(&mut self) -> bool {
        self.state.expanded.abandoned |= self.cancellation.is_cancelled();
        !self.state.expanded.abandoned
    }
}

/// The text that `tokens` expand to, with the macros as they stood after `epoch` definitions.
pub(crate) fn expand_again(
    expanded: &Expanded,
    epoch: u32,
    tokens: &[Token],
    profile: &Profile,
) -> String {
    let mut state = PreprocessorState::new(expanded.macros_only());
    let binding = |(name, id)| (name, Binding { definition: Some(id), varies: 0 });
    state.bindings.extend(expanded.macros_at(epoch).into_iter().map(binding));
    let sources = crate::text::MemorySources::default();
    let mut output = Vec::new();
    let mut preprocessor =
        Preprocessor::resume(state, expanded.main.clone(), profile, &sources, Cancellation::NEVER);
    preprocessor.expand_list(tokens, &mut output);
    spell(&output)
}

#[cfg(test)]
mod tests;
