//! Random programs whose kernels affect each other's code, through the functions that they share.

use fastrand::Rng;
use itertools::Itertools;

const HELPERS: usize = 5;
const KERNELS: usize = 7;
const PARAMETERS: &str = "global float *p, local float *l, float *q, float x, int n";

const QUALIFIERS: [&str; 6] =
    ["", "static", "static", "static inline", "static", "static __attribute__((noinline))"];
const KERNEL_ATTRIBUTES: [&str; 4] = [
    "",
    "",
    "__attribute__((reqd_work_group_size(64, 1, 1)))",
    "__attribute__((amdgpu_waves_per_eu(2, 4)))",
];

/// `H` is a helper and `F`, `I`, `P` and `T` are arguments, chosen anew at each use.
const CALLS: [&str; 5] = [
    "x += H(P, l, q, F, I);",
    "x *= H(P, l, q, F, I);",
    "if (n > 2) x = H(P, l, q, F, I);",
    "H(P, l, q, F, I);",
    "{ float items[4] = { x, F, 2, 3 }; x = H(P, l, items, F, I) + items[I & 3]; }",
];

const STATEMENTS: [&str; 29] = [
    "for (int i = 0; i < I; i++) x = x * F + p[i];",
    "switch (I) { case 0: x += 1; break; case 1: x *= p[3]; break; case 3: x = F; }",
    "x += look_up(T, I) + q[0];",
    "x += costly(P, F, I);",
    "x += add((struct pair) { F, I });",
    "q[I & 3] = F;",
    "x += counter;",
    "if (I > 2) counter = I;",
    "callee(P, F, I);",
    "l[I] = x; barrier(CLK_LOCAL_MEM_FENCE); x += l[n];",
    "P[get_global_id(I)] = x;",
    "x += get_local_size(I) + get_group_id(0);",
    "x += atomic_add((global int *)P, I);",
    "vstore_half(F, I, (global half *)P); x += vload4(I, P).y;",
    "x += convert_int_sat_rte(F) + rotate(n, I) + mul_hi(n, I);",
    "if (n == 7) printf(\"%d %f\", I, F);",
    "x += pow(fabs(x), F);",
    "x += pow(F, I);",
    "x += powr(p[1], F);",
    "x += pown(F, I) + rootn(x, I);",
    "x += sqrt(F) + exp2(F) + log2(F);",
    "x += rsqrt(F) + cbrt(F);",
    "x += sin(F) + cos(F);",
    "x += sincos(F, q);",
    "x += native_powr(x, F) + native_sqrt(F);",
    "x += fmod(x, F) + tan(F);",
    "x += lgamma(F) + erf((double)F);",
    "x = clamp(x, F, 9.0f) + min(n, I);",
    "x += length((float2)(x, F)) + frexp(F, &n);",
];

/// A statement's pattern, and its text.
type Statement = (&'static str, String);

struct Function {
    name: String,
    /// Up to the first statement.
    head: String,
    body: Vec<Statement>,
}

pub struct Program {
    random: Rng,
    /// A few of the statements, so that functions have them in common.
    patterns: Vec<&'static str>,
    /// The helpers, then the kernels.
    functions: Vec<Function>,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let patterns = [random.choose_multiple(STATEMENTS, 7), CALLS.into()].concat();
        let mut program = Self { random, patterns, functions: Vec::new() };
        for index in 0..HELPERS + KERNELS {
            let (name, head) = if index < HELPERS {
                let qualifier = program.random.choice(QUALIFIERS).unwrap();
                (format!("h{index}"), format!("{qualifier} float h{index}({PARAMETERS}) {{"))
            } else {
                let attribute = program.random.choice(KERNEL_ATTRIBUTES).unwrap();
                let rest =
                    "(global float *p, float x, int n) { local float l[64]; float q[4] = { 0 };";
                (format!("k{index}"), format!("kernel {attribute} void k{index}{rest}"))
            };
            let body =
                (0..program.random.usize(1..4)).map(|_| program.statement(index, None)).collect();
            program.functions.push(Function { name, head, body });
        }
        program
    }

    fn statement(&mut self, function: usize, pattern: Option<&'static str>) -> Statement {
        let random = &mut self.random;
        let pattern = pattern.unwrap_or_else(|| random.choice(&self.patterns).unwrap());
        let mut fill = |word: &str| match word {
            "H" if function == 0 => "leaf".to_owned(),
            "H" => format!("h{}", random.usize(..function.min(HELPERS))),
            "F" => random.choice(["x", "x", "0.5f", "2.0f", "p[2]"]).unwrap().into(),
            "I" => random.choice(["n", "n", "0", "1", "3", "(n & 1)"]).unwrap().into(),
            "P" => random.choice(["p", "p", "(p + n)"]).unwrap().into(),
            "T" => random.choice(["powers", "primes"]).unwrap().into(),
            other => other.into(),
        };
        let words = pattern.chars().chunk_by(|letter| letter.is_alphanumeric() || *letter == '_');
        (pattern, words.into_iter().map(|(_, word)| fill(&word.collect::<String>())).collect())
    }

    /// Most often changes one statement's arguments. Returns the kernel that is now in its place.
    pub fn edit(&mut self) -> Option<String> {
        let index = self.random.usize(HELPERS / 2..self.functions.len());
        let at = self.random.usize(..self.functions[index].body.len());
        let (pattern, last) = (self.functions[index].body[at].0, self.functions.len() - 1);
        match self.random.u8(..12) {
            0 if index >= HELPERS => self.functions.swap(index, last),
            1 if index >= HELPERS && last > HELPERS => drop(self.functions.remove(index)),
            2..5 => self.functions[index].body[at] = self.statement(index, None),
            _ => self.functions[index].body[at] = self.statement(index, Some(pattern)),
        }
        self.functions.get(index).filter(|_| index >= HELPERS).map(|function| function.name.clone())
    }

    pub fn text(&self) -> String {
        let function = |(index, Function { head, body, .. }): (usize, &Function)| {
            let end = if index < HELPERS { "return x;" } else { "p[0] = x;" };
            format!("{head} {} {end} }}", body.iter().map(|(_, text)| text).join(" "))
        };
        let functions = self.functions.iter().enumerate().map(function).join("\n");
        // Too much to inline, except where `n` is known or no other call is left.
        let costly = (0..250).map(|at| format!("x = x * p[{at}] + {at};")).join(" ");
        // Stand-ins are used only where they leave enough out.
        let ballast = "*p += p[1];".repeat(80);
        format!(
            "#if __OPENCL_C_VERSION__ == 200
            static global int counter = 3;
            #else
            #define counter n
            #endif
            kernel void callee(global float *p, float x, int n) {{ if (n > 2) p[n] = exp(x); }}
            constant float powers[4] = {{ 1, 2, 4, 8 }}, primes[4] = {{ 2, 3, 5, 7 }};
            struct pair {{ float x; int n; }};
            static float leaf({PARAMETERS}) {{ return x + n; }}
            static float add(struct pair pair) {{ return pair.x + pair.n; }}
            static float look_up(constant float *table, int n) {{ return table[n & 3]; }}
            static float costly(global float *p, float x, int n) {{ if (n > 1) {{ {costly} }} return x; }}
            {functions}
            kernel void ballast(global int *p) {{ {ballast} }}\n"
        )
    }
}
