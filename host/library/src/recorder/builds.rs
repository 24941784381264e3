//! Reports each build before the driver gets it, since its compiler may crash.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

use super::{GET_DEVICE_INFO, GET_PROGRAM_INFO, hooks, query};
use crate::api::*;
use crate::connection::{ask, tell};
use crate::messages::{Build, Built, Request, Source};

#[derive(Clone, Default)]
struct Program {
    sources: Vec<Source>,
    link_options: String,
    /// By the device's handle.
    built: BTreeMap<usize, Arc<Built>>,
}

/// By handle. One that is used again is overwritten when it is built.
static PROGRAMS: Mutex<BTreeMap<usize, Program>> = Mutex::new(BTreeMap::new());

/// Hosts keep a program as its binary, and load it again in the same run. These are by the binary's hash.
static SAVED: Mutex<BTreeMap<u64, Program>> = Mutex::new(BTreeMap::new());

fn hash(binary: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(binary)
}

fn known(program: Handle) -> Program {
    PROGRAMS.lock().unwrap().get(&(program as usize)).cloned().unwrap_or_default()
}

fn remember(handle: Handle, program: Program) {
    PROGRAMS.lock().unwrap().insert(handle as usize, program);
}

pub fn built(program: Handle, device: Handle) -> Option<Arc<Built>> {
    PROGRAMS.lock().unwrap().get(&(program as usize))?.built.get(&(device as usize)).cloned()
}

unsafe fn text(program: Handle) -> String {
    text_of(&query(GET_PROGRAM_INFO, program, PROGRAM_SOURCE))
}

/// `devices` is empty for all those of `program`.
unsafe fn record(
    sources: &[Source],
    link_options: &str,
    program: Handle,
    devices: &[Handle],
) -> BTreeMap<usize, Arc<Built>> {
    if sources.is_empty() || sources.iter().any(|source| source.text.is_empty()) {
        tell(&Request::Binary);
        return BTreeMap::new();
    }
    let all = handles_in(&query(GET_PROGRAM_INFO, program, PROGRAM_DEVICES));
    let on_device = |handle: Handle| {
        let name = |what| text_of(&query(GET_DEVICE_INFO, handle, what));
        let device = name(DEVICE_NAME);
        let board = if device.starts_with("gfx") { name(BOARD_NAME_AMD) } else { String::new() };
        let build =
            Build { sources: sources.into(), link_options: link_options.into(), device, board };
        Some((handle as usize, Arc::new(ask(&Request::Record(build))?)))
    };
    let asked = all.into_iter().filter(|device| devices.is_empty() || devices.contains(device));
    asked.filter_map(on_device).collect()
}

fn noting_failure(status: Status, built: &BTreeMap<usize, Arc<Built>>) -> Status {
    built.values().filter(|_| status != SUCCESS).for_each(|built| tell(&Request::Failed(built.id)));
    status
}

hooks! {
    pass;

    30 build(
        program: Handle, count: u32, devices: *const Handle, options: *const c_char,
        callback: Callback, data: *mut c_void,
    ) -> Status {
        let devices = list(devices, count as usize);
        let source = source(program, options, (&[], std::ptr::null()), |program| text(program));
        let mut known = known(program);
        if !source.text.is_empty() {
            (known.sources, known.link_options) = (vec![source], String::new());
        }
        known.built.retain(|device, _| !devices.is_empty() && !devices.contains(&(*device as Handle)));
        let built = record(&known.sources, &known.link_options, program, devices);
        known.built.extend(built.clone());
        remember(program, known);
        noting_failure(pass(), &built)
    }

    32 info(program: Handle, what: u32, room: usize, out: *mut *const u8, size: *mut usize) -> Status {
        let status = pass();
        if what == PROGRAM_BINARIES && status == SUCCESS {
            let sizes = handles_in(&query(GET_PROGRAM_INFO, program, PROGRAM_BINARY_SIZES));
            for (start, size) in list(out, room / size_of::<usize>()).iter().zip(sizes) {
                let saved = Program { built: BTreeMap::new(), ..known(program) };
                SAVED.lock().unwrap().insert(hash(list(*start, size as usize)), saved);
            }
        }
        status
    }

    27 create_with_binary(
        context: Handle, count: u32, devices: *const Handle, lengths: *const usize,
        binaries: *const *const u8, statuses: *mut Status, status: *mut Status,
    ) -> Handle {
        let program = pass();
        let first = list(binaries, count as usize).first().zip(list(lengths, count as usize).first());
        let binary = first.map(|(start, length)| hash(list(*start, *length)));
        let saved = binary.and_then(|binary| SAVED.lock().unwrap().get(&binary).cloned());
        remember(program, saved.unwrap_or_default());
        program
    }

    138 create_with_il(context: Handle, il: *const u8, length: usize, status: *mut Status) -> Handle {
        let program = pass();
        remember(program, Program::default());
        program
    }

    98 compile(
        program: Handle, count: u32, devices: *const Handle, options: *const c_char,
        header_count: u32, headers: *const Handle, names: *const *const c_char,
        callback: Callback, data: *mut c_void,
    ) -> Status {
        let headers = (list(headers, header_count as usize), names);
        let sources = vec![source(program, options, headers, |program| text(program))];
        remember(program, Program { sources: sources.clone(), ..Program::default() });
        let status = pass();
        // It will never be linked, and its errors are what the user wants to see.
        if status != SUCCESS && !sources[0].text.is_empty() {
            noting_failure(status, &record(&sources, "", program, list(devices, count as usize)));
        }
        status
    }

    99 link(
        context: Handle, count: u32, devices: *const Handle, options: *const c_char,
        input_count: u32, inputs: *const Handle, callback: Callback, data: *mut c_void,
        status: *mut Status,
    ) -> Handle {
        let (options, inputs) = (string(options), list(inputs, input_count as usize));
        let of_input = |input: &Handle| Some(known(*input).sources).filter(|all| !all.is_empty());
        let sources = inputs.iter().map(of_input).collect::<Option<Vec<_>>>();
        let sources = sources.unwrap_or_default().concat();
        let built = match inputs.first() {
            Some(first) if !options.contains("-create-library") => {
                record(&sources, &options, *first, list(devices, count as usize))
            }
            _ => BTreeMap::new(),
        };
        let program = pass();
        remember(program, Program { sources, link_options: options, built });
        program
    }
}
