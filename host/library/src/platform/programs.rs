//! Programs. `wavelens capture` says which kernels a build has.

use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex, MutexGuard};

use super::contexts::CONTEXT_DEVICES;
use super::object::{self, Body, Object, answer_from, created};
use super::{INVALID_OPERATION, functions};
use crate::api::*;
use crate::connection::ask;
use crate::facts::Facts;
use crate::messages::{Build, Built, Request, Source};
use crate::wire::Wire;

const BUILD_FAILURE: Status = -11;
const LINK_FAILURE: Status = -17;
const INVALID_BINARY: Status = -42;
const INVALID_PROGRAM: Status = -44;

const KERNEL_COUNT: u32 = 0x1167;
const KERNEL_NAMES: u32 = 0x1168;

/// A binary is its sources after this mark, which no real driver takes for code.
const BINARY_MARK: &[u8] = b"Wavelens capture: this is not machine code\n";

/// The numbers of `CL_PROGRAM_BINARY_TYPE_...`.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    None = 0,
    Object = 1,
    Library = 2,
    Executable = 4,
}

#[derive(Default)]
pub struct Program {
    sources: Vec<Source>,
    options: String,
    stage: Stage,
    pub built: Option<Arc<Built>>,
}

impl Program {
    pub unsafe fn at<'a>(handle: Handle) -> Result<MutexGuard<'a, Self>, Status> {
        match handle.cast::<Object>().as_ref().map(|object| &object.body) {
            Some(Body::Program(program)) => Ok(program.lock().unwrap()),
            _ => Err(INVALID_PROGRAM),
        }
    }

    fn refusal(&self) -> &str {
        self.built.as_ref().map_or("", |built| &built.refusal)
    }

    fn binary(&self) -> Vec<u8> {
        match self.stage {
            Stage::None => Vec::new(),
            _ => [BINARY_MARK, &self.sources.to_bytes()].concat(),
        }
    }
}

/// `devices` is empty for all those of the context.
unsafe fn create(context: Handle, devices: &[Handle], text: &[u8], sources: Vec<Source>) -> Handle {
    let all = handles_in(Object::at(context).answer(CONTEXT_DEVICES));
    let devices = if devices.is_empty() { &all } else { devices };
    let facts = Facts::default()
        .value(0x1161, context) // CL_PROGRAM_CONTEXT
        .value(0x1162, devices.len() as u32) // CL_PROGRAM_NUM_DEVICES
        .values(PROGRAM_DEVICES, devices)
        .values(PROGRAM_SOURCE, &[text, &[0]].concat());
    Object::create(
        context,
        facts,
        Body::Program(Mutex::new(Program { sources, ..Program::default() })),
    )
}

unsafe fn text(program: Handle) -> String {
    text_of(Object::at(program).answer(PROGRAM_SOURCE))
}

/// `source` is `None` to keep those that the program has.
unsafe fn advance(
    (handle, devices): (Handle, &[Handle]),
    (stage, options): (Stage, String),
    source: Option<Source>,
    (callback, data): (Callback, *mut c_void),
) -> Result<(), Status> {
    let mut program = Program::at(handle)?;
    if let Some(source) = source.filter(|source| !source.text.is_empty()) {
        program.sources = vec![source];
    }
    (program.stage, program.options) = (stage, options);
    if stage == Stage::Executable {
        let all = handles_in(Object::at(handle).answer(PROGRAM_DEVICES));
        let device = Object::at(*devices.first().or(all.first()).ok_or(INVALID_VALUE)?);
        let [device, board] =
            [DEVICE_NAME, BOARD_NAME_AMD].map(|what| text_of(device.answer(what)));
        let build = Build { sources: program.sources.clone(), device, board, ..Build::default() };
        program.built = Some(Arc::new(ask(&Request::Describe(build)).unwrap_or_default()));
    }
    let is_refused = !program.refusal().is_empty();
    drop(program);
    callback.inspect(|callback| callback(handle, data));
    if is_refused { Err(BUILD_FAILURE) } else { Ok(()) }
}

functions! {
    26 create_with_source(
        context: Handle, count: u32, strings: *const *const c_char, lengths: *const usize,
        status: *mut Status,
    ) -> Handle {
        let lengths = list(lengths, count as usize);
        let piece = |(index, start): (usize, &*const c_char)| match lengths.get(index) {
            Some(length @ 1..) => text_of(list(start.cast(), *length)),
            _ => string(*start),
        };
        let text: String = list(strings, count as usize).iter().enumerate().map(piece).collect();
        created(Ok(create(context, &[], text.as_bytes(), Vec::new())), status)
    }

    27 create_with_binary(
        context: Handle, count: u32, devices: *const Handle, lengths: *const usize,
        binaries: *const *const u8, statuses: *mut Status, status: *mut Status,
    ) -> Handle {
        let (devices, mut sources) = (list(devices, count as usize), Err(INVALID_VALUE));
        for (index, (start, length)) in
            list(binaries, devices.len()).iter().zip(list(lengths, devices.len())).enumerate()
        {
            let ours = list(*start, *length).strip_prefix(BINARY_MARK);
            sources = ours.and_then(|mut bytes| Vec::take(&mut bytes)).ok_or(INVALID_BINARY);
            if !statuses.is_null() {
                *statuses.add(index) = sources.as_ref().err().copied().unwrap_or(SUCCESS);
            }
        }
        created(sources.map(|sources| create(context, devices, b"", sources)), status)
    }

    97 create_with_built_in_kernels(
        _: Handle, _: u32, _: Handle, _: Handle, status: *mut Status,
    ) -> Handle {
        created(Err(INVALID_VALUE), status)
    }

    138 create_with_il(_: Handle, _: Handle, _: usize, status: *mut Status) -> Handle {
        created(Err(INVALID_OPERATION), status)
    }

    30 build(
        program: Handle, count: u32, devices: *const Handle, options: *const c_char,
        callback: Callback, data: *mut c_void,
    ) -> Status {
        let source = source(program, options, (&[], std::ptr::null()), |program| text(program));
        let (target, step) = ((program, list(devices, count as usize)), (Stage::Executable, string(options)));
        advance(target, step, Some(source), (callback, data)).err().unwrap_or(SUCCESS)
    }

    98 compile(
        program: Handle, _: u32, _: Handle, options: *const c_char, header_count: u32,
        headers: *const Handle, names: *const *const c_char, callback: Callback, data: *mut c_void,
    ) -> Status {
        let headers = (list(headers, header_count as usize), names);
        let source = source(program, options, headers, |program| text(program));
        let step = (Stage::Object, string(options));
        advance((program, &[]), step, Some(source), (callback, data)).err().unwrap_or(SUCCESS)
    }

    99 link(
        context: Handle, count: u32, devices: *const Handle, options: *const c_char,
        input_count: u32, inputs: *const Handle, callback: Callback, data: *mut c_void,
        status: *mut Status,
    ) -> Handle {
        let (options, devices) = (string(options), list(devices, count as usize));
        let of_input = |input: &Handle| Program::at(*input).map(|input| input.sources.clone());
        let sources = list(inputs, input_count as usize).iter().map(of_input);
        let linked = sources.collect::<Result<Vec<_>, _>>().and_then(|sources| {
            let program = create(context, devices, b"", sources.concat());
            let stage = if options.contains("-create-library") { Stage::Library } else { Stage::Executable };
            advance((program, devices), (stage, options), None, (callback, data)).or(Err(LINK_FAILURE))?;
            Ok(program)
        });
        created(linked, status)
    }

    32 info(handle: Handle, what: u32, room: usize, out: *mut u8, size: *mut usize) -> Status {
        let Ok(program) = Program::at(handle) else { return INVALID_PROGRAM };
        let devices = handles_in(Object::at(handle).answer(PROGRAM_DEVICES)).len();
        let kernels = program.built.iter().flat_map(|built| &built.kernels);
        let names: Vec<&str> = kernels.map(|kernel| &*kernel.name).collect();
        let facts = match what {
            KERNEL_COUNT => Facts::default().value(what, names.len()),
            KERNEL_NAMES => Facts::default().text(what, &names.join(";")),
            PROGRAM_BINARY_SIZES => Facts::default().values(what, &vec![program.binary().len(); devices]),
            PROGRAM_BINARIES => {
                let binary = program.binary();
                let places = list(out.cast::<*mut u8>(), devices.min(room / size_of::<usize>()));
                for place in places.iter().filter(|place| !place.is_null()) {
                    place.copy_from(binary.as_ptr(), binary.len());
                }
                give(size, devices * size_of::<usize>());
                return SUCCESS;
            }
            _ => return object::info(handle, what, room, out, size),
        };
        answer_from(&facts.0, what, room, out, size)
    }

    33 build_info(
        handle: Handle, _: Handle, what: u32, room: usize, out: *mut u8, size: *mut usize,
    ) -> Status {
        const BUILD_NONE: Status = -1;
        const BUILD_ERROR: Status = -2;
        let Ok(program) = Program::at(handle) else { return INVALID_PROGRAM };
        let status = match program.stage {
            Stage::None => BUILD_NONE,
            _ if program.refusal().is_empty() => SUCCESS,
            _ => BUILD_ERROR,
        };
        let facts = Facts::default()
            .value(0x1181, status) // CL_PROGRAM_BUILD_STATUS, and those after it
            .text(0x1182, &program.options)
            .text(0x1183, program.refusal())
            .value(0x1184, program.stage as u32)
            .value(0x1185, 0usize);
        answer_from(&facts.0, what, room, out, size)
    }
}
