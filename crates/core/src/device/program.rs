//! Compiling kernels on first use.

use std::collections::HashMap;
use std::ffi::CString;
use std::fmt::Write;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, OnceLock};

use opencl3::kernel::{CL_KERNEL_WORK_GROUP_SIZE, get_kernel_work_group_info};
use opencl3::program as cl;
use tephrite_kernels::{PRELUDE, Source, USER_PRELUDE};

use super::cache::{Entry, named_directory};
use super::handles::{During, RawKernel, RawProgram};
use super::{Gpu, lock};
use crate::internal::*;
use crate::{Context, Element, Error, Result};

/// A kernel's name, element type and build parameters.
type Variant = (&'static str, &'static str, Vec<(&'static str, usize)>);

#[derive(Default)]
pub(super) struct Programs(Mutex<HashMap<Variant, Arc<OnceLock<Result<Kernel>>>>>);

/// A compiled kernel. Run it with [`Launch`](crate::Launch).
#[derive(Clone, Debug)]
pub struct Kernel(pub(super) Arc<Compiled>);

#[derive(Debug)]
pub(super) struct Compiled {
    pub name: String,
    pub raw: RawKernel,
    /// The most threads that the driver runs it with.
    pub most_threads: usize,
    program: Arc<Program>,
}

#[derive(Debug)]
struct Program {
    raw: RawProgram,
    /// The device to ask for each kernel's limit, unless its answer is worthless.
    device: Option<usize>,
    is_own: bool,
}

impl Compiled {
    /// Fails if it cannot run with so many threads, with more to say than the driver would.
    pub fn allow_threads(&self, gpu: &Gpu, threads: usize) -> Result<()> {
        let Self { name, most_threads, program, .. } = self;
        if threads <= *most_threads {
            return Ok(());
        }
        if program.is_own {
            gpu.note_refused_threads(*most_threads);
        }
        let driver = gpu.device().driver();
        Err(Error::Device(format!(
            "{driver} runs the kernel {name} with at most {most_threads} threads, not {threads}"
        )))
    }
}

impl Kernel {
    /// Compiles the OpenCL C kernel `name` for elements of type `T`, or loads it from the disk cache.
    ///
    /// `source` can use the type `T`; `MATRIX(a)` to declare a matrix argument; `OPEN(a)` to define `a`, with
    /// `a.rows` and `a.cols`; `AT(a, row, col)` for a stored element; and `entry(a, row, col)` for its value with
    /// the view's conjugation. `MATRICES(a)` declares a batch, and `OPEN_MEMBER(a, index)` defines `a` as one of its
    /// matrices. `MATRIX_OF(uint, a)` declares a matrix of another type, and `FIRST(a)` points to any matrix's first
    /// element. A complex `T` is a `float2` or `double2`; for `f16` it is a `ushort` with the bits. All other
    /// names are free, but for those that start with `tephrite_` or `ELEMENT_`.
    pub fn build<T: Element>(cx: &Context, source: &str, name: &str) -> Result<Self> {
        let gpu = cx.queue().gpu_for::<T>();
        let gpu = gpu.ok_or_else(|| {
            Error::Unsupported(format!(
                "the kernel {name} needs an OpenCL device that computes in its precision"
            ))
        })?;
        let source = [USER_PRELUDE, "#line 1\n", source].concat();
        gpu.kernel_in(gpu.compile(&source, &format!("-D{}", T::KERNEL_DEFINE), name)?, name, false)
    }

    /// Another kernel of the same source, which is neither compiled nor loaded again.
    pub fn sibling(&self, name: &str) -> Result<Self> {
        crate::fork::ensure_opencl()?;
        Self::in_program(self.0.program.clone(), name)
    }

    fn in_program(program: Arc<Program>, name: &str) -> Result<Self> {
        let raw = opencl3::kernel::create_kernel(program.raw.0, &c_string(name)?);
        let raw = RawKernel(raw.during(&format!("finding the kernel {name}"))?);
        let ask = |device| get_kernel_work_group_info(raw.0, device as _, CL_KERNEL_WORK_GROUP_SIZE).ok();
        let most_threads = program.device.and_then(ask).map_or(usize::MAX, usize::from);
        Ok(Self(Arc::new(Compiled { name: name.to_owned(), raw, most_threads, program })))
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::InvalidArgument(format!("{text:?} holds a NUL")))
}

impl Gpu {
    /// One of Tephrite's own kernels, with `defines` as its build parameters: exactly those that it declares.
    ///
    /// `NVIDIA_REGISTERS` may be added for that driver alone, and limits the registers of a thread.
    pub fn kernel<T: Element>(&self, source: &Source, defines: &[(&'static str, usize)]) -> Result<Kernel> {
        self.kernel_with_tables::<T>(source, defines, String::new)
    }

    /// The same for a kernel whose source begins with constants, which depend on nothing but `T` and `defines`.
    pub fn kernel_with_tables<T: Element>(
        &self,
        source: &Source,
        defines: &[(&'static str, usize)],
        tables: impl FnOnce() -> String,
    ) -> Result<Kernel> {
        let cell = lock(&self.programs.0)
            .entry((source.name, T::KERNEL_DEFINE, defines.to_vec()))
            .or_default()
            .clone();
        let compile = || {
            let given = defines.iter().map(|&(name, _)| name).filter(|&name| name != "NVIDIA_REGISTERS");
            source.check(&given.collect::<Vec<_>>()).map_err(Error::Device)?;
            let mut options = format!("-D{}", T::KERNEL_DEFINE);
            for (name, value) in defines {
                let _ = match *name {
                    "NVIDIA_REGISTERS" => write!(options, " -cl-nv-maxrregcount={value}"),
                    _ => write!(options, " -D{name}={value}"),
                };
            }
            let text = [&[PRELUDE, &tables()], source.files].concat().concat();
            self.kernel_in(self.compile(&text, &options, source.name)?, source.name, true)
        };
        cell.get_or_init(compile).clone()
    }

    fn kernel_in(&self, raw: RawProgram, name: &str, is_own: bool) -> Result<Kernel> {
        let device = self.profile().limits.reports_kernel_threads.then_some(self.device().id() as usize);
        Kernel::in_program(Arc::new(Program { raw, device, is_own }), name)
    }

    fn compile(&self, source: &str, options: &str, name: &str) -> Result<RawProgram> {
        let c_options = c_string(&format!("-cl-std=CL1.2 -w {options}"))?;
        if self.profile().limits.caches_programs && named_directory().is_none() {
            tracing::debug!("building {name} {options}");
            return self.compile_source(source, &c_options, name);
        }
        let entry = Entry::for_key(&[self.device().name(), self.device().driver(), source, options]);
        let program = match entry.load().and_then(|binary| self.load_binary(&binary, &c_options)) {
            Some(program) => program,
            None => {
                tracing::debug!("compiling {name} {options}");
                // Only a person who is waiting needs to be told.
                if std::io::stderr().is_terminal() {
                    let device = self.device().name();
                    crate::notice!(
                        "compiling kernels for {device}: that takes some seconds, and only the first time"
                    );
                }
                let mut program = self.compile_source(source, &c_options, name)?;
                let binaries =
                    cl::get_program_info(program.0, cl::CL_PROGRAM_BINARIES).map(Vec::<Vec<u8>>::from);
                if let Some(mut binary) = binaries.into_iter().flatten().find(|binary| !binary.is_empty()) {
                    if let Some(retargeted) = for_sm_90a(&binary) {
                        let refused =
                            || Error::Device(format!("the driver refused the kernel {name} for sm_90a"));
                        (program, binary) =
                            (self.load_binary(&retargeted, &c_options).ok_or_else(refused)?, retargeted);
                    }
                    entry.store(&binary);
                }
                program
            }
        };
        Ok(program)
    }

    fn load_binary(&self, binary: &[u8], options: &CString) -> Option<RawProgram> {
        let devices = [self.device().id()];
        // SAFETY: this driver made the binary for this device, as a cached one's key and checksum show. Only PTX is
        // ever edited, and the driver parses that as text.
        let program =
            RawProgram(unsafe { cl::create_program_with_binary(self.raw.0, &devices, &[binary]) }.ok()?);
        cl::build_program(program.0, &devices, options, None, std::ptr::null_mut()).ok().map(|()| program)
    }

    fn compile_source(&self, source: &str, options: &CString, name: &str) -> Result<RawProgram> {
        let device = self.device().id();
        let program =
            RawProgram(cl::create_program_with_source(self.raw.0, &[source]).during("creating a program")?);
        match cl::build_program(program.0, &[device], options, None, std::ptr::null_mut()) {
            Ok(()) => Ok(program),
            Err(code) => {
                let log =
                    cl::get_program_build_info(program.0, device, cl::CL_PROGRAM_BUILD_LOG).map(String::from);
                let log = log.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
                Err(Error::Device(format!("the kernel {name} did not compile ({code}): {log}")))
            }
        }
    }
}

/// NVIDIA's PTX with the lines that `sm90.cl` comments out, if it has any, and the target that they need.
fn for_sm_90a(binary: &[u8]) -> Option<Vec<u8>> {
    const COMMENT: &str = "\n//sm_90a ";
    let ptx = str::from_utf8(binary).ok().filter(|ptx| ptx.contains(COMMENT))?;
    Some(ptx.replacen(".target sm_90", ".target sm_90a", 1).replace(COMMENT, "\n").into_bytes())
}
