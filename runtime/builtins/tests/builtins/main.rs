//! Tests of the math library, images and `printf` against independent references.

mod accuracy;
mod conversions;
mod edge_cases;
mod images;
mod inputs;
mod levels;
mod printf;
