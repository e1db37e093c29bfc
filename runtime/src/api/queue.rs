//! Command queues, and the commands that only order others.

use super::enqueue::{Request, events_of};
use super::prelude::*;
use crate::core::{event::Event, handle, scheduler};
use std::sync::atomic::Ordering::Relaxed;

fn check_modes(modes: cl_command_queue_properties) -> Result<()> {
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let others = modes & !(Queue::MODES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
    if others == 0 && modes & on_device == on_device {
        fail!(CL_INVALID_QUEUE_PROPERTIES, "there are no queues on the device");
    }
    ensure!(
        modes & !Queue::MODES == 0,
        CL_INVALID_VALUE,
        "{modes:#x} are not valid queue properties"
    );
    Ok(())
}

fn check_hint(
    device: &Device,
    name: cl_queue_properties,
    level: cl_queue_properties,
) -> Result<()> {
    let levels = match name {
        CL_QUEUE_PRIORITY_KHR if device.has("cl_khr_priority_hints") => {
            [CL_QUEUE_PRIORITY_HIGH_KHR, CL_QUEUE_PRIORITY_MED_KHR, CL_QUEUE_PRIORITY_LOW_KHR]
        }
        CL_QUEUE_THROTTLE_KHR if device.has("cl_khr_throttle_hints") => {
            [CL_QUEUE_THROTTLE_HIGH_KHR, CL_QUEUE_THROTTLE_MED_KHR, CL_QUEUE_THROTTLE_LOW_KHR]
        }
        _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a property of a host queue"),
    };
    let is_level = levels.map(u64::from).contains(&level);
    ensure!(is_level, CL_INVALID_VALUE, "{level:#x} is not a level of property {name:#x}");
    Ok(())
}

fn target(context: Handle<Context>, device: Handle<Device>) -> Result<(Arc<Context>, Arc<Device>)> {
    let (context, device) = (context.get()?, device.get()?);
    context.check_device(&device)?;
    Ok((context, device))
}

#[apply(create)]
fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    modes: cl_command_queue_properties,
) -> Result<Arc<Queue>> {
    let (context, device) = target(context, device)?;
    check_modes(modes)?;
    Queue::new(context, device, modes, Vec::new())
}

#[apply(create)]
fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Arc<Queue>> {
    let (context, device) = target(context, device)?;
    let properties = properties.properties()?;
    let is_modes = |[name, _]: &&[u64; 2]| *name == u64::from(CL_QUEUE_PROPERTIES);
    let pairs = properties.as_chunks().0;
    let modes = pairs.iter().find(is_modes).map_or(0, |[_, modes]| *modes);
    check_modes(modes)?;
    for &[name, value] in pairs.iter().filter(|pair| !is_modes(pair)) {
        check_hint(&device, name, value)?;
    }
    Queue::new(context, device, modes, properties)
}

#[apply(call)]
fn clRetainCommandQueue(queue: Handle<Queue>) -> Result<()> {
    handle::retain(&queue.get()?);
    Ok(())
}

#[apply(call)]
fn clReleaseCommandQueue(queue: Handle<Queue>) -> Result<()> {
    clFlush(queue)?;
    handle::release(&queue.get()?)
}

#[apply(query)]
fn clGetCommandQueueInfo(queue: Handle<Queue>, name: cl_command_queue_info) -> Result<Info> {
    let queue = queue.get()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => Info::handle(&queue.context),
        CL_QUEUE_DEVICE => Info::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Info::references(&queue),
        CL_QUEUE_PROPERTIES => Info::of(queue.modes.load(Relaxed)),
        CL_QUEUE_PROPERTIES_ARRAY => Info::list(queue.properties.iter().copied()),
        CL_QUEUE_DEVICE_DEFAULT => Info::handle_or_null::<Queue>(None),
        CL_QUEUE_SIZE => fail!(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size"),
        _ => return Err(Info::unknown(name)),
    })
}

#[apply(call)]
fn clSetCommandQueueProperty(
    queue: Handle<Queue>,
    modes: cl_command_queue_properties,
    enable: cl_bool,
    old_modes: Out<cl_command_queue_properties>,
) -> Result<()> {
    let queue = queue.get()?;
    check_modes(modes)?;
    if modes & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        scheduler::finish(&queue);
    }
    old_modes.set(match enable {
        CL_FALSE => queue.modes.fetch_and(!modes, Relaxed),
        _ => queue.modes.fetch_or(modes, Relaxed),
    });
    Ok(())
}

#[apply(call)]
fn clFlush(queue: Handle<Queue>) -> Result<()> {
    queue.get().map(|_| scheduler::flush())
}

#[apply(call)]
fn clFinish(queue: Handle<Queue>) -> Result<()> {
    let queue = queue.get()?;
    scheduler::finish(&queue);
    queue.context.owed_errors.collect()
}

#[apply(enqueue)]
fn clEnqueueMarkerWithWaitList(_queue: &Arc<Queue>) -> Result<Request> {
    Ok(Request::empty(CL_COMMAND_MARKER))
}

#[apply(enqueue)]
fn clEnqueueBarrierWithWaitList(_queue: &Arc<Queue>) -> Result<Request> {
    Ok(Request::empty(CL_COMMAND_BARRIER))
}

#[apply(call)]
fn clEnqueueMarker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> Result<()> {
    let queue = queue.get()?;
    ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
    Request::empty(CL_COMMAND_MARKER).submit(&queue, &[], event)
}

#[apply(call)]
fn clEnqueueBarrier(queue: Handle<Queue>) -> Result<()> {
    Request::empty(CL_COMMAND_BARRIER).submit(&queue.get()?, &[], Out::null())
}

#[apply(call)]
fn clEnqueueWaitForEvents(
    queue: Handle<Queue>,
    count: cl_uint,
    events: In<Handle<Event>>,
) -> Result<()> {
    let queue = queue.get()?;
    let events = events_of(&queue.context, events.list(count, "event_list")?)?;
    Request::empty(CL_COMMAND_BARRIER).submit(&queue, &events, Out::null())
}
