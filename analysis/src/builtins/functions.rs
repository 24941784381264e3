//! OpenCL C's builtin functions and their overloads.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::signature;
use crate::gpu::{Availability, Gpu, ProcessorSet, macro_availability, sections};
use crate::options::Standard;
use crate::text::Symbol;
use crate::types::overload::{Argument, Choice, choose};
use crate::types::{Signature, Space};

pub struct Function {
    pub name: Symbol,
    groups: Vec<Group>,
    /// Its overloads with 32-bit and with 64-bit pointers.
    overloads: [OnceLock<Vec<Overload>>; 2],
}

struct Group {
    availability: &'static Availability,
    needs: &'static str,
    signatures: &'static str,
}

pub struct Overload {
    pub signature: Signature,
    pub availability: &'static Availability,
    /// Extensions and feature macros, between spaces.
    pub needs: &'static str,
}

impl Function {
    pub fn overloads(&self, wide: bool) -> &[Overload] {
        self.overloads[usize::from(wide)].get_or_init(|| {
            let of_group = |group: &Group| {
                let Group { availability, needs, signatures } = *group;
                let overload = move |text| Overload {
                    signature: signature::parse(text, wide),
                    availability,
                    needs,
                };
                signatures.split(';').map(overload)
            };
            self.groups.iter().flat_map(of_group).collect()
        })
    }

    /// Where any overload exists.
    pub fn availability(&self) -> Availability {
        self.groups.iter().fold(Availability::default(), |all, group| all.or(group.availability))
    }

    /// The extensions that every overload needs.
    pub fn needs(&self) -> Vec<&'static str> {
        let is_common = |need: &&str| {
            self.groups.iter().all(|group| group.needs.split(' ').any(|listed| listed == *need))
        };
        self.groups[0].needs.split_whitespace().filter(is_common).collect()
    }

    /// Whether the result points to whatever the argument does.
    pub fn returns_its_argument(&self) -> bool {
        self.name.text().starts_with("to_")
    }

    /// Chooses among the overloads that `gpu` has.
    pub fn choose_available(
        &self,
        arguments: &[Argument],
        gpu: &Gpu,
        standard: Standard,
    ) -> Choice {
        self.choose_among(arguments, gpu, standard, |overload| {
            overload.availability.under(standard).contains(gpu)
        })
    }

    /// As `choose_available`; if none fits, among all, so that what is lacking can be named.
    pub fn choose(&self, arguments: &[Argument], gpu: &Gpu, standard: Standard) -> Choice {
        match self.choose_available(arguments, gpu, standard) {
            Choice::None => self.choose_among(arguments, gpu, standard, |_| true),
            choice => choice,
        }
    }

    fn choose_among(
        &self,
        arguments: &[Argument],
        gpu: &Gpu,
        standard: Standard,
        holds: impl Fn(&Overload) -> bool,
    ) -> Choice {
        let candidates = self
            .overloads(gpu.is_amdgcn())
            .iter()
            .enumerate()
            .filter(|(_, overload)| holds(overload));
        choose(
            candidates.map(|(index, overload)| (index, &overload.signature)),
            arguments,
            unstated_space(gpu, standard),
        )
    }
}

/// The space that a pointer without one points to on `gpu`.
pub fn unstated_space(gpu: &Gpu, standard: Standard) -> Space {
    let generic = match standard {
        Standard::Cl30 => gpu.defines(GENERIC, Standard::Cl30),
        standard => standard == Standard::Cl20,
    };
    if generic { Space::Generic } else { Space::Private }
}

/// Functions that clang checks with code of its own, so that its table has no signatures for them.
/// A word that is no type, such as `block`, takes any argument.
const IRREGULAR: [(&str, &str, &str); 15] = [
    ("", "printf", "int(constant const char*,...)"),
    (ENQUEUE, "enqueue_kernel", ENQUEUE_FORMS),
    (
        ENQUEUE,
        "get_kernel_work_group_size get_kernel_preferred_work_group_size_multiple",
        "uint(block)",
    ),
    (ENQUEUE, "get_kernel_sub_group_count_for_ndrange", "uint(ndrange_t,block)"),
    (ENQUEUE, "get_kernel_max_sub_group_size_for_ndrange", "uint(ndrange_t,block)"),
    (PIPES, "read_pipe", "int(pipe,gentype*);int(pipe,reserve_id_t,uint,gentype*)"),
    (PIPES, "write_pipe", "int(pipe,const gentype*);int(pipe,reserve_id_t,uint,const gentype*)"),
    (PIPES, "reserve_read_pipe work_group_reserve_read_pipe sub_group_reserve_read_pipe", RESERVE),
    (
        PIPES,
        "reserve_write_pipe work_group_reserve_write_pipe sub_group_reserve_write_pipe",
        RESERVE,
    ),
    (PIPES, "commit_read_pipe work_group_commit_read_pipe sub_group_commit_read_pipe", COMMIT),
    (PIPES, "commit_write_pipe work_group_commit_write_pipe sub_group_commit_write_pipe", COMMIT),
    (PIPES, "get_pipe_num_packets get_pipe_max_packets", "uint(pipe)"),
    (GENERIC, "to_global", "global gentype*(gentype*)"),
    (GENERIC, "to_local", "local gentype*(gentype*)"),
    (GENERIC, "to_private", "private gentype*(gentype*)"),
];
const ENQUEUE: &str = "__opencl_c_device_enqueue";
const PIPES: &str = "__opencl_c_pipes";
const GENERIC: &str = "__opencl_c_generic_address_space";
const RESERVE: &str = "reserve_id_t(pipe,uint)";
const COMMIT: &str = "void(pipe,reserve_id_t)";
const ENQUEUE_FORMS: &str = "int(queue_t,kernel_enqueue_flags_t,ndrange_t,block,...);\
    int(queue_t,kernel_enqueue_flags_t,ndrange_t,uint,const clk_event_t*,clk_event_t*,block,...)";

static FUNCTIONS: LazyLock<FxHashMap<Symbol, Function>> = LazyLock::new(|| {
    let mut functions = FxHashMap::default();
    let mut add = |names: &'static str, availability: &'static Availability, needs, signatures| {
        for name in names.split(' ').map(Symbol::new) {
            let empty = || Function { name, groups: Vec::new(), overloads: Default::default() };
            functions.entry(name).or_insert_with(empty).groups.push(Group {
                availability,
                needs,
                signatures,
            });
        }
    };
    for section in sections(include_str!("../../data/generated/functions.txt")) {
        let availability = Box::leak(Box::new(section.availability));
        for (names, signatures) in section.entries.lines().filter_map(|line| line.split_once(" = "))
        {
            add(names, availability, section.needs, signatures);
        }
    }
    let from_1_2 = |standard| {
        if standard >= Standard::Cl12 { ProcessorSet::all() } else { ProcessorSet::default() }
    };
    for (needs, names, signatures) in IRREGULAR {
        let availability = if needs.is_empty() {
            Availability::from_fn(from_1_2)
        } else {
            macro_availability(needs)
        };
        add(names, Box::leak(Box::new(availability)), needs, signatures);
    }
    functions
});

pub fn function(name: Symbol) -> Option<&'static Function> {
    FUNCTIONS.get(&name)
}

pub fn functions() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.values()
}
