//! comgr's C interface. A process runs one job and ends, so nothing is released.

use std::ffi::{CString, c_char, c_int};
use std::path::Path;

use super::protocol::{Action, Job, Outcome, Version};

/// Data, a set of data, or an action's settings.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Handle(u64);

#[derive(Clone, Copy)]
#[repr(C)]
enum Kind {
    Source = 1,
    PrecompiledHeader = 3,
    Log = 5,
    Bitcode = 6,
    Relocatable = 7,
}

pub(super) struct Library {
    library: libloading::Library,
    pub version: Version,
}

/// Calls one of the library's functions, with arguments of the types that amd_comgr.h gives it.
macro_rules! call {
    ($self:ident, $name:literal $(, $argument:expr => $ty:ty)*) => {
        // SAFETY: the signatures are the same in comgr 2 and 3, and `load` takes no other. Each
        // pointer is to memory that outlives the call.
        match unsafe {
            $self.library.get::<unsafe extern "C" fn($($ty),*) -> c_int>(concat!("amd_comgr_", $name).as_bytes())
                .map(|function| function($($argument),*))
        } {
            Ok(0) => Ok(()),
            Ok(status) => Err(format!("amd_comgr_{} failed with status {status}", $name)),
            Err(error) => Err(error.to_string()),
        }
    };
}

impl Library {
    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: this process exists to run the code that the user chose.
        let library =
            unsafe { libloading::Library::new(path) }.map_err(|error| error.to_string())?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: every release has this signature.
        unsafe {
            let get_version = library
                .get::<unsafe extern "C" fn(*mut usize, *mut usize)>(b"amd_comgr_get_version");
            get_version.map_err(|_| "it is not a comgr library")?(&mut major, &mut minor);
        }
        match (major, minor) {
            (2, 4..) | (3, _) => Ok(Self { library, version: Version { major, minor } }),
            _ => Err(format!("it is comgr {major}.{minor}, and Wavelens knows 2.4 to 3.x")),
        }
    }

    /// comgr 3 dropped three actions, and numbered the others anew.
    fn number(&self, action: Action) -> c_int {
        let (in_2, in_3) = match action {
            Action::Preprocess => (0, 0),
            Action::AddPrecompiledHeader => (1, 1),
            Action::Compile => (2, 2),
            Action::AddLibraries => (3, -1),
            Action::Link => (4, 3),
            Action::MakeAssembly => (7, 5),
            Action::Assemble => (10, 8),
            Action::CompileWithLibraries => (15, 12),
        };
        if self.version.major == 2 { in_2 } else { in_3 }
    }

    pub fn run(&self, job: &Job) -> Result<Outcome, String> {
        let (mut set, mut outcome) = (self.set_with_source(&job.source)?, Outcome::default());
        for (action, options) in &job.steps {
            let Some(settings) = self.settings(job, *action, options)? else {
                return Ok(Outcome {
                    log: "error: no such ISA".into(),
                    failed: Some(*action),
                    ..outcome
                });
            };
            let (input, number) =
                (std::mem::replace(&mut set, self.new_set()?), self.number(*action));
            let status = call!(self, "do_action", number => c_int, settings => Handle, input => Handle, set => Handle);
            outcome.log += &String::from_utf8_lossy(&self.first(set, Kind::Log)?);
            if status.is_err() {
                return Ok(Outcome { failed: Some(*action), ..outcome });
            }
        }
        let kind = match job.steps.last().map(|(action, _)| action) {
            Some(Action::AddPrecompiledHeader) => Kind::PrecompiledHeader,
            None => return Ok(outcome),
            Some(Action::Preprocess | Action::MakeAssembly) => Kind::Source,
            Some(Action::Assemble) => Kind::Relocatable,
            Some(_) => Kind::Bitcode,
        };
        Ok(Outcome { output: self.first(set, kind)?.into(), ..outcome })
    }

    fn new_set(&self) -> Result<Handle, String> {
        let mut set = Handle::default();
        call!(self, "create_data_set", &mut set => *mut Handle).map(|()| set)
    }

    fn set_with_source(&self, source: &str) -> Result<Handle, String> {
        let (set, mut data) = (self.new_set()?, Handle::default());
        call!(self, "create_data", Kind::Source => Kind, &mut data => *mut Handle)?;
        call!(self, "set_data", data => Handle, source.len() => usize, source.as_ptr() => *const u8)?;
        call!(self, "set_data_name", data => Handle, c"CompileSource".as_ptr() => *const c_char)?;
        call!(self, "data_set_add", set => Handle, data => Handle).map(|()| set)
    }

    /// `None` if it does not know the job's ISA.
    fn settings(
        &self,
        job: &Job,
        action: Action,
        options: &[String],
    ) -> Result<Option<Handle>, String> {
        let text = |text: &String| CString::new(&**text).map_err(|error| error.to_string());
        let (isa, mut settings) = (text(&job.isa)?, Handle::default());
        let options = options.iter().map(text).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        call!(self, "create_action_info", &mut settings => *mut Handle)?;
        if !matches!(action, Action::MakeAssembly | Action::Assemble) {
            let language = 1 + c_int::from(job.is_opencl_2);
            call!(self, "action_info_set_language", settings => Handle, language => c_int)?;
        }
        call!(self, "action_info_set_option_list", settings => Handle, pointers.as_ptr() => *const *const c_char, pointers.len() => usize)?;
        call!(self, "action_info_set_logging", settings => Handle, true => bool)?;
        let named = call!(self, "action_info_set_isa_name", settings => Handle, isa.as_ptr() => *const c_char);
        Ok(named.is_ok().then_some(settings))
    }

    /// The bytes of the first data of a kind; none if the set has none.
    fn first(&self, set: Handle, kind: Kind) -> Result<Vec<u8>, String> {
        let (mut count, mut data, mut length) = (0, Handle::default(), 0);
        call!(self, "action_data_count", set => Handle, kind => Kind, &mut count => *mut usize)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        call!(self, "action_data_get_data", set => Handle, kind => Kind, 0 => usize, &mut data => *mut Handle)?;
        call!(self, "get_data", data => Handle, &mut length => *mut usize, std::ptr::null_mut() => *mut u8)?;
        let mut bytes = vec![0; length];
        call!(self, "get_data", data => Handle, &mut length => *mut usize, bytes.as_mut_ptr() => *mut u8)?;
        Ok(bytes)
    }
}
