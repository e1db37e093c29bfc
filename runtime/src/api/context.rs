//! Contexts.

use super::device::device_of_type;
use super::platform::platform;
use super::prelude::*;
use crate::core::context::Notify;
use crate::core::device::Platform;

type ErrorCallback = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

fn read_properties(list: In<cl_context_properties>) -> Result<Vec<cl_context_properties>> {
    let properties =
        list.properties().map_err(|error| error!(CL_INVALID_PROPERTY, "{}", error.reason))?;
    for &[name, value] in properties.as_chunks().0 {
        match (name, value) {
            (CL_CONTEXT_PLATFORM, _) => {
                drop(Handle::<Platform>::from_address(value as usize).get()?)
            }
            (CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            _ => fail!(
                CL_INVALID_PROPERTY,
                "property {name:#x} with value {value:#x} is not supported"
            ),
        }
    }
    Ok(properties)
}

fn notifier(callback: ErrorCallback, user_data: UserData) -> Result<Option<Notify>> {
    user_data.check_has(&callback)?;
    Ok(callback.map(|callback| -> Notify {
        Box::new(move |message| {
            let message = [message.as_bytes(), &[0]].concat();
            callback(message.as_ptr().cast(), std::ptr::null(), 0, user_data);
        })
    }))
}

#[apply(create)]
fn clCreateContext(
    properties: In<cl_context_properties>,
    count: cl_uint,
    handles: In<Handle<Device>>,
    callback: ErrorCallback,
    user_data: UserData,
) -> Result<Arc<Context>> {
    let properties = read_properties(properties)?;
    let notify = notifier(callback, user_data)?;
    let mut devices = Vec::new();
    for handle in handles.list(count, "devices")? {
        let device = handle.get()?;
        if !devices.iter().any(|earlier| Arc::ptr_eq(earlier, &device)) {
            devices.push(device);
        }
    }
    Context::new(devices, properties, notify)
}

#[apply(create)]
fn clCreateContextFromType(
    properties: In<cl_context_properties>,
    device_type: cl_device_type,
    callback: ErrorCallback,
    user_data: UserData,
) -> Result<Arc<Context>> {
    let properties = read_properties(properties)?;
    let notify = notifier(callback, user_data)?;
    let device = device_of_type(platform()?, device_type)?;
    Context::new(vec![device], properties, notify)
}

counted!(Context, clRetainContext, clReleaseContext);

#[apply(query)]
fn clGetContextInfo(context: Handle<Context>, name: cl_context_info) -> Result<Info> {
    let context = context.get()?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Info::references(&context),
        CL_CONTEXT_NUM_DEVICES => Info::of(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => Info::list(context.devices.iter().map(|it| it.id().address())),
        CL_CONTEXT_PROPERTIES => Info::list(context.properties.iter().copied()),
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(call)]
fn clSetContextDestructorCallback(
    handle: Handle<Context>,
    callback: Option<extern "C" fn(Handle<Context>, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let context = handle.get()?;
    let callback = require_callback(callback)?;
    context.destructors.push(move || callback(handle, user_data));
    Ok(())
}
