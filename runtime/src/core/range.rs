//! Turns the sizes that an application passes into a range that a kernel may run on.

use crate::error::Result;
use cacl_engine::{Kernel, Range};

/// What the device and the kernel allow of a work-group.
pub struct GroupRules {
    pub largest: usize,
    pub required: Option<[usize; 3]>,
    pub sub_groups: Option<SubGroups>,
    /// The local size must divide the global size.
    pub uniform: bool,
}

/// How many sub-groups a kernel requires in each work-group, and how large they are.
#[derive(Clone, Copy)]
pub struct SubGroups {
    pub count: usize,
    pub size: usize,
}

/// Sizes as given, with 0 for the offsets and 1 for the sizes of unused dimensions.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

impl Sizes {
    /// `None` when there are no work-items.
    pub fn range(&self, rules: &GroupRules, kernel: &Kernel) -> Result<Option<Range>> {
        let Sizes { dimensions, offset, global, .. } = *self;
        let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
        ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "offset {offset:?} plus size {global:?} overflows");
        if global.contains(&0) {
            return Ok(None);
        }
        let countable = global.into_iter().try_fold(1, usize::checked_mul).is_some();
        ensure!(countable, CL_INVALID_GLOBAL_WORK_SIZE, "the product of {global:?} overflows");
        let local = self.local.or(rules.required).or_else(|| rules.size_for_sub_groups(global));
        let local = local.unwrap_or_else(|| {
            let chosen = kernel.choose_local_size(global.map(|size| size as u64), rules.largest);
            chosen.map(|size| size as usize)
        });
        rules.check(global, local)?;
        let [offset, global, local] = [offset, global, local].map(|it| it.map(|size| size as u64));
        Ok(Some(Range { dimensions, offset, global, local }))
    }
}

impl GroupRules {
    /// If the kernel requires a number of sub-groups: the largest local size that gives it.
    fn size_for_sub_groups(&self, global: [usize; 3]) -> Option<[usize; 3]> {
        let SubGroups { count, size } = self.sub_groups?;
        let most = count.saturating_mul(size).min(self.largest);
        if !self.uniform {
            return Some([most, 1, 1]);
        }
        let sides = |axis: usize, room: usize| {
            (1..=room).filter(move |&side| global[axis].is_multiple_of(side))
        };
        let planes = sides(0, most).flat_map(|x| sides(1, most / x).map(move |y| (x, y)));
        let boxes = planes.filter_map(|(x, y)| Some([x, y, sides(2, most / (x * y)).next_back()?]));
        boxes.max_by_key(|local| local.iter().product::<usize>())
    }

    fn check(&self, global: [usize; 3], local: [usize; 3]) -> Result<()> {
        let largest = self.largest;
        if let Some(required) = self.required {
            ensure!(
                local == required,
                CL_INVALID_WORK_GROUP_SIZE,
                "the local size is {local:?}, and the kernel requires {required:?}"
            );
        }
        let items = local.into_iter().fold(1, usize::saturating_mul);
        ensure!(
            (1..=largest).contains(&items),
            CL_INVALID_WORK_GROUP_SIZE,
            "a work-group of {local:?} must have from 1 to {largest} work-items"
        );
        if let Some(SubGroups { count, size }) = self.sub_groups {
            ensure!(
                items.div_ceil(size) == count,
                CL_INVALID_WORK_GROUP_SIZE,
                "a work-group of {local:?} has {} sub-groups, and the kernel requires {count}",
                items.div_ceil(size)
            );
        }
        let divides = (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
        ensure!(
            divides || !self.uniform,
            CL_INVALID_WORK_GROUP_SIZE,
            "local size {local:?} does not divide global size {global:?}, which needs -cl-std=CL2.0 or later"
        );
        Ok(())
    }
}
