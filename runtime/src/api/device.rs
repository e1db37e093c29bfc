//! Finding and partitioning devices, and their clock.

use super::platform::platform_or_default;
use super::prelude::*;
use crate::core::device::Platform;
use crate::core::{event::now, handle};

pub fn device_of_type(platform: &Platform, wanted: cl_device_type) -> Result<Arc<Device>> {
    const TYPES: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    let valid = wanted == CL_DEVICE_TYPE_ALL || (wanted != 0 && wanted & !TYPES == 0);
    ensure!(valid, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a device type");
    let found = wanted & (platform.device.limits.device_type | CL_DEVICE_TYPE_DEFAULT) != 0;
    ensure!(
        found,
        CL_DEVICE_NOT_FOUND,
        "the device has another type; a device profile can change it"
    );
    Ok(platform.device.clone())
}

#[apply(call)]
fn clGetDeviceIDs(
    platform: Handle<Platform>,
    device_type: cl_device_type,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result<()> {
    let platform = platform_or_default(platform)?;
    let wanted = !devices.is_null() || !count.is_null();
    ensure!(wanted, CL_INVALID_VALUE, "devices and num_devices are both null");
    devices.set_list(room, count, &[])?;
    let device = device_of_type(&platform, device_type)?;
    devices.set_list(room, count, &[Handle::of(&device)])
}

#[apply(call)]
fn clCreateSubDevices(
    device: Handle<Device>,
    properties: In<cl_device_partition_property>,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result<()> {
    let device = device.get()?;
    let units = device.compute_units as isize;
    let scheme = properties.require("properties")?;
    ensure!(units > 1, CL_INVALID_VALUE, "a device with one compute unit cannot be partitioned");
    let (sizes, properties): (Vec<isize>, Vec<isize>) = match scheme {
        CL_DEVICE_PARTITION_EQUALLY => {
            let each = properties.at(1).unwrap_or(0);
            ensure!(each > 0, CL_INVALID_VALUE, "a sub-device needs a compute unit");
            ensure!(
                each <= units,
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "the device has {units} compute units"
            );
            ensure!(
                each < units,
                CL_DEVICE_PARTITION_FAILED,
                "the sub-device would be the whole device"
            );
            (vec![each; (units / each) as usize], vec![scheme, each, 0])
        }
        CL_DEVICE_PARTITION_BY_COUNTS => {
            let listed = properties.iter(units as usize + 2).skip(1);
            let sizes: Vec<_> = listed.take_while(|size| *size != 0).collect();
            let possible = sizes.iter().all(|size| (1..=units).contains(size))
                && (1..=units).contains(&sizes.iter().sum());
            ensure!(
                possible,
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "{units} compute units cannot be split into {sizes:?}"
            );
            let properties = [&[scheme], &sizes[..], &[0, 0]].concat();
            (sizes, properties)
        }
        _ => fail!(CL_INVALID_VALUE, "{scheme:#x} is not a supported way to partition"),
    };
    if !devices.is_null() {
        let needed = sizes.len();
        ensure!(
            room as usize >= needed,
            CL_INVALID_VALUE,
            "there are {needed} sub-devices, with room for {room}"
        );
        let parts = sizes.iter().map(|size| device.split_off(*size as u32, &properties));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        devices.set_all(&parts.iter().map(Handle::publish).collect::<Vec<_>>());
    }
    count.set(sizes.len() as cl_uint);
    Ok(())
}

#[apply(call)]
fn clRetainDevice(device: Handle<Device>) -> Result<()> {
    let device = device.get()?;
    if device.partition.is_some() {
        handle::retain(&device);
    }
    Ok(())
}

#[apply(call)]
fn clReleaseDevice(device: Handle<Device>) -> Result<()> {
    let device = device.get()?;
    match device.partition {
        Some(_) => handle::release(&device),
        None => Ok(()),
    }
}

#[apply(call)]
fn clGetDeviceAndHostTimer(
    device: Handle<Device>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> Result<()> {
    device.get()?;
    let given = !device_time.is_null() && !host_time.is_null();
    ensure!(given, CL_INVALID_VALUE, "a timestamp pointer is null");
    let time = now();
    device_time.set(time);
    host_time.set(time);
    Ok(())
}

#[apply(call)]
fn clGetHostTimer(device: Handle<Device>, host_time: Out<cl_ulong>) -> Result<()> {
    clGetDeviceAndHostTimer(device, host_time, host_time)
}
