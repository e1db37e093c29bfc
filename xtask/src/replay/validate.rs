//! Checks that the numbers and names of a recording agree, so that the player can rely on them.

use crate::files;
use cacl_protocol::recording::{Code, Element, Image, Launch, Pointer, Program, Value};

type Valid = Result<(), String>;

fn ensure(holds: bool, fault: &str) -> Valid {
    if holds { Ok(()) } else { Err(fault.into()) }
}

pub fn launch(launch: &Launch) -> Valid {
    let Launch { offset, global, local, memory, .. } = launch;
    let is_even =
        [Some(offset), local.as_ref()].iter().flatten().all(|it| it.len() == global.len());
    ensure((1..=3).contains(&global.len()) && is_even, "the range has the wrong dimensions")?;
    ensure(memory.iter().all(|block| block.size > 0), "a block is empty")?;
    launch.device.iter().try_for_each(|profile| profile.check())?;
    for (index, argument) in launch.arguments.iter().enumerate() {
        let size = argument.value.block().and_then(|it| Some(memory.get(it)?.size));
        let is_valid = match &argument.value {
            Value::Pointer(Pointer { offset, size: own, element, .. }) => {
                size.is_some_and(|size| offset.checked_add(*own).is_some_and(|end| end <= size))
                    && element.as_ref().is_none_or(holds_its_fields)
            }
            Value::Image(image) => end_of(image).zip(size).is_some_and(|(end, size)| end <= size),
            _ => true,
        };
        ensure(is_valid, &format!("argument {index} does not fit its memory"))?;
    }
    Ok(())
}

fn holds_its_fields(element: &Element) -> bool {
    let mut ends = element.fields.iter().map(|field| {
        field.count.checked_mul(field.scalar.size()).and_then(|it| it.checked_add(field.offset))
    });
    element.size > 0 && ends.all(|end| end.is_some_and(|end| end <= element.size))
}

/// `None` if it is empty, its rows overlap, or its texels are not those of its format.
fn end_of(image: &Image) -> Option<usize> {
    let mut extent = image.texel_size.checked_mul(image.size[0])?;
    for (count, pitch) in image.size[1..].iter().zip(image.pitches) {
        (*count == 1 || pitch >= extent).then_some(())?;
        extent = count.checked_sub(1)?.checked_mul(pitch)?.checked_add(extent)?;
    }
    (extent > 0 && image.texel_size <= 16).then_some(extent)?.checked_add(image.offset)
}

pub fn program(program: &Program) -> Valid {
    let Program { units, link, .. } = program;
    ensure(units.len() == 1 || link.is_some() && !units.is_empty(), "its units make no program")?;
    for unit in units {
        if let Code::Source(source) = &unit.code {
            let names = source.includes.iter().map(|file| &file.name);
            let mut names = names.chain(&source.include_dirs);
            let all_inside = names.all(|name| files::stays_inside(name.as_ref()));
            ensure(all_inside, "the path of an included file leaves its directory")?;
        }
    }
    Ok(())
}
