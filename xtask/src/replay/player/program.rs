//! Builds a recorded program with the calls that the application used.

use super::api::{Api, Called, Owned, Problem, c_string, check};
use crate::error::{Cannot, Result};
use crate::host::{self, EXTRA_KERNEL_OPTIONS};
use crate::replay::Recording;
use crate::{files, text};
use cacl_protocol::recording::{Code, Digest, Program, Source, Unit};
use camino::Utf8Path;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ptr::{null, null_mut};

/// How many lines of a build log are shown.
const SHOWN_LINES: usize = 20;
/// The included files go in a directory of this name.
const INCLUDED: &str = "included";

pub struct Builder<'a> {
    pub api: &'a Api,
    pub recording: &'a Recording,
    /// Where included files may be written. They stay, for findings to point to.
    pub scratch: &'a Utf8Path,
}

impl Builder<'_> {
    pub fn build(&self, digest: Digest) -> Called<Owned> {
        let program = self.recording.program(digest)?;
        // The source may do without an extension that the device lacks, so it is tried first.
        self.compile_and_link(&program).map_err(|problem| {
            match program.extensions.iter().find(|name| !self.api.has_extension(name)) {
                Some(name) => Problem::Unsupported(format!("the device lacks {name}")),
                None => problem,
            }
        })
    }

    fn compile_and_link(&self, program: &Program) -> Called<Owned> {
        let api = self.api;
        let units = program.units.iter().map(|unit| self.unit(unit, program.link.is_some()));
        let mut units = units.collect::<Called<Vec<_>>>()?;
        let Some(options) = program.link.as_deref().map(c_string) else {
            return Ok(units.swap_remove(0));
        };
        let (handles, mut code) = (Vec::from_iter(units.iter().map(|it| it.handle)), CL_SUCCESS);
        // SAFETY: `unit` saw that the device has OpenCL 1.2, and the arrays have the lengths passed.
        let linked = unsafe {
            let (link, release) =
                (function!(api, clLinkProgram)?, function!(api, clReleaseProgram)?);
            let (options, count, inputs) =
                (options.as_ptr(), handles.len() as u32, handles.as_ptr());
            let handle = link(
                api.context,
                1,
                &api.device,
                options,
                count,
                inputs,
                None,
                null_mut(),
                &mut code,
            );
            Owned { handle, release }
        };
        self.with_log(check("clLinkProgram", code), &linked)?;
        Ok(linked)
    }

    /// Compiles a unit that is to be linked, and builds any other.
    fn unit(&self, unit: &Unit, is_linked: bool) -> Called<Owned> {
        let api = self.api;
        if is_linked && !api.has_version(1, 2) {
            return Err(Problem::Unsupported("the device cannot link programs".into()));
        }
        let here = files::current_dir()?;
        let (program, search, files) = match &unit.code {
            Code::Source(source) => {
                (self.source(source.text)?, self.lay_out_includes(source)?, &source.headers[..])
            }
            Code::Spirv { module, constants } => {
                (self.spirv(*module, constants)?, String::new(), &[][..])
            }
        };
        // cacl's runtime reads this variable itself.
        let extra = host::variable(EXTRA_KERNEL_OPTIONS).filter(|_| !api.is_cacl);
        let extra = extra.map_or(String::new(), |extra| format!(" {extra}"));
        let options = c_string(&format!("{search}{}{extra}", unit.options));
        let headers = files.iter().map(|it| self.source(it.text)).collect::<Called<Vec<_>>>()?;
        let names = Vec::from_iter(files.iter().map(|file| c_string(&file.name)));
        let handles = Vec::from_iter(headers.iter().map(|header| header.handle));
        let mut pointers = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        let (count, handles, names) = match files.len() as u32 {
            0 => (0, null(), null_mut()),
            count => (count, handles.as_ptr(), pointers.as_mut_ptr()),
        };
        let (handle, device, options) = (program.handle, &api.device, options.as_ptr());
        // SAFETY: the version was checked above, and the arrays have the lengths passed.
        let outcome = unsafe {
            match is_linked {
                true => call!(
                    api,
                    clCompileProgram(
                        handle,
                        1,
                        device,
                        options,
                        count,
                        handles,
                        names,
                        None,
                        null_mut()
                    )
                ),
                false => call!(api, clBuildProgram(handle, 1, device, options, None, null_mut())),
            }
        };
        enter(&here)?;
        self.with_log(outcome, &program)?;
        Ok(program)
    }

    fn with_log(&self, outcome: Called, program: &Owned) -> Called {
        outcome.map_err(|problem| match problem {
            Problem::Failed(why) if !program.handle.is_null() => {
                let log = self.api.build_log(program.handle);
                Problem::Failed(why + &text::last_lines(&log, SHOWN_LINES))
            }
            other => other,
        })
    }

    fn source(&self, text: Digest) -> Called<Owned> {
        // cacl's runtime says in its build log how to install one.
        if !self.api.has_compiler() && !self.api.is_cacl {
            return Err(Problem::Unsupported("the device has no compiler".into()));
        }
        let (api, mut text) = (self.api, self.recording.data(text)?);
        // A length of 0 means that a NUL ends the text.
        let length = text.len();
        text.push(0);
        let mut start = text.as_ptr().cast();
        // SAFETY: there is one string, of that length.
        unsafe {
            create!(
                api,
                clCreateProgramWithSource(api.context, 1, &mut start, &length),
                clReleaseProgram
            )
        }
    }

    fn spirv(&self, module: Digest, constants: &BTreeMap<u32, Vec<u8>>) -> Called<Owned> {
        let (api, module, mut code) = (self.api, self.recording.data(module)?, CL_SUCCESS);
        let read = api.spirv_reader().filter(|_| constants.is_empty() || api.has_version(2, 2));
        let why = "its program is recorded as SPIR-V, which the device does not take";
        let read = read.ok_or(Problem::Unsupported(why.into()))?;
        // SAFETY: the version was checked above, and the bytes have the lengths passed.
        unsafe {
            let release = function!(api, clReleaseProgram)?;
            let handle = read(api.context, module.as_ptr().cast(), module.len(), &mut code);
            let program = Owned { handle, release };
            check("clCreateProgramWithIL", code)?;
            for (id, value) in constants {
                call!(
                    api,
                    clSetProgramSpecializationConstant(
                        handle,
                        *id,
                        value.len(),
                        value.as_ptr().cast()
                    )
                )?;
            }
            Ok(program)
        }
    }

    /// Writes the included files, and returns the options that find them before any others. Not
    /// all drivers take a quoted path, so these are relative to a directory that this enters, and
    /// one that needs quotes goes through a link.
    fn lay_out_includes(&self, source: &Source) -> Result<String> {
        if source.includes.is_empty() {
            return Ok(String::new());
        }
        let identity = Vec::from_iter(source.includes.iter().map(|file| (&file.name, file.text)));
        let directory = self.scratch.join(format!("{:x}", text::hash(identity)));
        for file in &source.includes {
            let (path, text) =
                (directory.join(INCLUDED).join(&file.name), self.recording.data(file.text)?);
            if files::read(&path).ok().as_ref() != Some(&text) {
                files::write(&path, text)?;
            }
        }
        let mut options = String::new();
        for (number, name) in source.include_dirs.iter().enumerate() {
            let mut path = format!("{INCLUDED}/{name}");
            files::create_dir(&directory.join(&path))?;
            if name.contains(|c: char| c.is_whitespace() || "\"'\\".contains(c)) {
                let link = format!("{}-{number}", text::file_name_for(name));
                files::symlink(&path, &directory.join(&link))?;
                path = link;
            }
            options += &format!("-I {path} ");
        }
        enter(&directory)?;
        Ok(options)
    }
}

fn enter(directory: &Utf8Path) -> Result {
    std::env::set_current_dir(directory).cannot("enter", directory)
}
