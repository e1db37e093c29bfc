//! Runs one pass on each `PASS.before.ir` or `PASS-CASE.before.ir` here, and compares the result with
//! the `.after.ir` file. `UPDATE_EXPECT=1 cargo test -p cacl-engine` writes those.
//!
//! A first line such as `; variant: is_small may_alias` adds to the variant, which otherwise is an
//! optimised one whose batches are rows of work-items.

use super::{Context, PASSES};
use crate::analyse::verify;
use crate::ir::text::{self, Attribute};
use crate::variables::Variables;
use crate::variant::Variant;
use std::{fs, path::Path};

#[test]
fn each_pass_turns_its_before_files_into_its_after_files() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/optimise/tests");
    let mut untested: Vec<&str> = PASSES.iter().map(|pass| pass.0).collect();
    for file in fs::read_dir(&folder).unwrap() {
        let file_name = file.unwrap().file_name().into_string().unwrap();
        let Some(case) = file_name.strip_suffix(".before.ir") else { continue };
        let name = case.split('-').next().unwrap();
        let (_, run) = PASSES.iter().find(|pass| pass.0 == name).expect(case);
        untested.retain(|&other| other != name);

        let before = fs::read_to_string(folder.join(&file_name)).unwrap();
        let mut function = text::parse(&before).expect(case);
        verify(&function).expect(case);
        run(&mut function, &mut Context::new(variant_of(&before), &Variables::default()));
        verify(&function).expect(case);
        let after = text::print(&function);
        expect_test::expect_file![folder.join(format!("{case}.after.ir"))].assert_eq(&after);
    }
    assert!(untested.is_empty(), "these passes have no `.before.ir` file: {untested:?}");
}

fn variant_of(text: &str) -> Variant {
    let given = text.lines().next().and_then(|line| line.strip_prefix("; variant:"));
    let mut words = text::words(given.unwrap_or_default());
    let variant = Variant::parse(&mut words).unwrap();
    assert_eq!(words.next(), None, "a variant's fields go in their order");
    Variant { spans_items: [true, false, false].into(), is_optimised: true, ..variant }
}
