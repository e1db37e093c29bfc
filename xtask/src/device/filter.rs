//! Matches devices against requirements.

use super::{Device, word};
use crate::manifest::Requirements;

/// Drops the devices that do not meet every requirement, and returns the reason for each.
pub fn keep_fit<T>(candidates: &mut Vec<(T, Device)>, wanted: &Requirements) -> Vec<String> {
    let mut reasons = Vec::new();
    candidates
        .retain(|(_, device)| why_unfit(device, wanted).map(|why| reasons.push(why)).is_none());
    reasons
}

fn why_unfit(device: &Device, wanted: &Requirements) -> Option<String> {
    let has = |extension: &str| device.extensions.iter().any(|known| known == extension);
    let mut lacks = Vec::new();
    if !wanted.kinds.is_empty() && !wanted.kinds.contains(&device.kind) {
        let kinds: Vec<_> = wanted.kinds.iter().map(|kind| word(*kind)).collect();
        lacks.push(format!("type {} (it is {})", kinds.join(" or "), word(device.kind)));
    }
    lacks.extend(wanted.extensions.iter().filter(|extension| !has(extension)).cloned());
    lacks.extend(
        wanted
            .byte_order
            .filter(|order| *order != device.byte_order)
            .map(|order| format!("{}-endian byte order", word(order))),
    );
    lacks.extend(
        wanted
            .queue
            .iter()
            .filter(|mode| !device.queue.contains(mode))
            .map(|mode| format!("{} queues", word(*mode))),
    );
    lacks.extend(
        wanted
            .version
            .filter(|version| *version > device.version)
            .map(|version| format!("OpenCL version {version} (it has {})", device.version)),
    );
    let features = [
        (wanted.gl_sharing, has("cl_khr_gl_sharing") || has("cl_APPLE_gl_sharing"), "GL sharing"),
        (wanted.compiler, device.compiler, "a compiler"),
        (wanted.spirv, device.spirv, "SPIR-V"),
        (wanted.images, device.images, "images"),
    ];
    lacks.extend(
        features
            .iter()
            .filter(|(needed, present, _)| *needed && !present)
            .map(|(.., name)| name.to_string()),
    );
    (!lacks.is_empty()).then(|| format!("`{}` lacks {}", device.name, lacks.join(", ")))
}

/// The first of equals wins.
pub fn fastest<T>(candidates: Vec<(T, Device)>) -> Option<(T, Device)> {
    candidates
        .into_iter()
        .min_by(|(_, a), (_, b)| b.estimated_gflops.total_cmp(&a.estimated_gflops))
}
