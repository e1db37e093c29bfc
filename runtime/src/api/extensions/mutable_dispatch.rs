//! `cl_khr_command_buffer_mutable_dispatch`: changing a kernel's command after it was recorded.

use crate::api::exec_info::set_exec_info;
use crate::api::kernel::{argument_for, read_argument, svm_argument};
use crate::api::launch::sizes;
use crate::api::prelude::*;
use crate::core::command_buffer::{CommandBuffer, Dispatch, MutableCommand};
use crate::core::{kernel::Kernel, range::Sizes};

pub const MUTABLE_DISPATCH: &str = "cl_khr_command_buffer_mutable_dispatch";
pub const ALL_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// `cl_mutable_dispatch_config_khr`, with its pointers typed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Config {
    command: Handle<MutableCommand>,
    argument_count: cl_uint,
    svm_argument_count: cl_uint,
    exec_info_count: cl_uint,
    dimensions: cl_uint,
    arguments: In<Setting>,
    svm_arguments: In<Setting>,
    exec_infos: In<Setting>,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
}

/// `cl_mutable_dispatch_arg_khr` and `cl_mutable_dispatch_exec_info_khr`, which have one layout.
#[derive(Clone, Copy)]
#[repr(C)]
struct Setting {
    /// An argument's index, or the name of some execution information.
    key: cl_uint,
    size: usize,
    value: In<u8>,
}

pub fn check_asserts(asserts: cl_mutable_dispatch_asserts_khr) -> Result<()> {
    let unknown = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not an assertion about updates");
    Ok(())
}

/// Checks a kernel's command and its properties, and captures the kernel's arguments.
pub fn new_dispatch(
    buffer: &CommandBuffer,
    properties: In<cl_command_properties_khr>,
    kernel: Arc<Kernel>,
    sizes: Sizes,
) -> Result<Dispatch> {
    let device = &buffer.queue.device;
    let names = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
    let properties =
        properties.properties_if(|name| names.contains(&name) && device.has(MUTABLE_DISPATCH))?;
    let [fields, asserts] = names.map(|name| property(&properties, name));
    let unknown = fields.unwrap_or(0) & !ALL_FIELDS;
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a field that can be updated");
    let asserts = asserts.unwrap_or(0) | buffer.asserts;
    check_asserts(asserts)?;
    ensure!(
        asserts == 0 || sizes.local.is_some(),
        CL_INVALID_VALUE,
        "an assertion about the number of work-groups needs a local_work_size"
    );
    let arguments = kernel.arguments();
    if fields.unwrap_or(0) & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR == 0 {
        kernel.check_all_set(&arguments)?;
    }
    let fields = fields.unwrap_or(ALL_FIELDS);
    let dispatch = Dispatch { kernel, arguments, sizes, properties, fields, most_groups: None };
    let groups = dispatch.shape(device)?.groups;
    Ok(Dispatch { most_groups: (asserts != 0).then_some(groups), ..dispatch })
}

impl Config {
    fn check_allowed(&self, dispatch: &Dispatch) -> Result<()> {
        let changes = [
            (!self.offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "GLOBAL_OFFSET"),
            (!self.global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "GLOBAL_SIZE"),
            (!self.local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "LOCAL_SIZE"),
            (
                self.argument_count | self.svm_argument_count != 0,
                CL_MUTABLE_DISPATCH_ARGUMENTS_KHR,
                "ARGUMENTS",
            ),
            (self.exec_info_count != 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "EXEC_INFO"),
        ];
        for (is_changed, field, name) in changes {
            ensure!(
                !is_changed || dispatch.fields & field != 0,
                CL_INVALID_OPERATION,
                "the command was recorded without CL_MUTABLE_DISPATCH_{name}_KHR"
            );
        }
        let recorded = dispatch.sizes.dimensions;
        ensure!(
            [0, recorded].contains(&self.dimensions),
            CL_INVALID_OPERATION,
            "work_dim was recorded as {recorded}, and cannot change"
        );
        Ok(())
    }

    fn set_arguments(&self, Dispatch { kernel, arguments, .. }: &mut Dispatch) -> Result<()> {
        for Setting { key, size, value } in
            self.arguments.optional_list(self.argument_count, "arg_list")?
        {
            let new = argument_for(kernel, key, |context, kind| {
                read_argument(context, kind, size, value)
            })?;
            arguments.values[key as usize] = Some(new);
        }
        for Setting { key, value, .. } in
            self.svm_arguments.optional_list(self.svm_argument_count, "arg_svm_list")?
        {
            let new = argument_for(kernel, key, |context, kind| {
                svm_argument(context, kind, value.address())
            })?;
            arguments.values[key as usize] = Some(new);
        }
        for Setting { key, size, value } in
            self.exec_infos.optional_list(self.exec_info_count, "exec_info_list")?
        {
            set_exec_info(&kernel.program.context, arguments, key, size, value)?;
        }
        Ok(())
    }

    fn set_sizes(&self, old: &mut Sizes) -> Result<()> {
        let new = sizes(old.dimensions, self.offset, self.global, self.local)?;
        old.offset = if self.offset.is_null() { old.offset } else { new.offset };
        old.global = if self.global.is_null() { old.global } else { new.global };
        old.local = new.local.or(old.local);
        Ok(())
    }

    fn apply(&self, dispatch: &mut Dispatch, device: &Device) -> Result<()> {
        self.check_allowed(dispatch)?;
        let old = dispatch.shape(device)?;
        self.set_arguments(dispatch)?;
        self.set_sizes(&mut dispatch.sizes)?;
        let new = dispatch.shape(device)?;
        ensure!(
            new.is_uniform == old.is_uniform || new.groups == 0 || old.groups == 0,
            CL_INVALID_OPERATION,
            "the new sizes change whether the local size divides the global size"
        );
        let (groups, most) = (new.groups, dispatch.most_groups.unwrap_or(u64::MAX));
        // The specification leaves this undefined.
        ensure!(
            groups <= most,
            CL_INVALID_OPERATION,
            "the new sizes make {groups} work-groups, and the command was asserted to keep to {most}"
        );
        Ok(())
    }
}

#[apply(call)]
fn clUpdateMutableCommandsKHR(
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    types: In<cl_command_buffer_update_type_khr>,
    configs: In<In<Config>>,
) -> Result<()> {
    let buffer = buffer.get()?;
    let read = |(kind, config): (cl_command_buffer_update_type_khr, In<Config>)| {
        let is_known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
        ensure!(is_known, CL_INVALID_VALUE, "{kind:#x} is not a type of update");
        let config = config.require("an element of configs")?;
        Ok((config.command.get()?, config))
    };
    let given = types.optional_list(count, "config_types")?.into_iter();
    let given = given.zip(configs.optional_list(count, "configs")?);
    let changes = given.map(read).collect::<Result<Vec<_>>>()?;
    buffer.update(&changes, |dispatch, config| config.apply(dispatch, &buffer.queue.device))
}

#[apply(query)]
fn clGetMutableCommandInfoKHR(
    command: Handle<MutableCommand>,
    name: cl_mutable_command_info_khr,
) -> Result<Info> {
    let command = command.get()?;
    let buffer = command.buffer()?;
    let Dispatch { kernel, sizes, properties, .. } = buffer.dispatch(&command)?;
    let used = |all: [usize; 3]| Info::list(all.into_iter().take(sizes.dimensions as usize));
    Ok(match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Info::handle(&buffer.queue),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => Info::handle(&buffer),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => Info::of(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => Info::list(properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => Info::handle(&kernel),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => Info::of(sizes.dimensions),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => used(sizes.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => used(sizes.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => used(sizes.local.unwrap_or_default()),
        _ => return Err(Info::unknown(name)),
    })
}
