//! The macro that turns a table of operations into an enum, with the loops for each row.

/// Defines an enum of operations from a table with rows like these:
///
/// ```text
/// Add32(a: u32, b: u32) -> u32 = a.wrapping_add(b);
/// Sin32(x: f32) -> f32 = sin_small(x), unless is_large(x) => sin_large(x);
/// ```
///
/// `unless` takes the slow path lane by lane. `or if` takes it for a whole SIMD register at once.
/// `natively` names the function for `Operation::native`. The enum needs a `const fn is_chained`.
macro_rules! operations {
    ($(#[$about:meta])* pub enum $table:ident: $forms:ident {
        $($(#[$row_about:meta])* $name:ident($($input:ident: $ty:ty),+) -> $out:ty = $usual:expr
            $(, unless $is_rare:expr => $rare:expr)?
            $(, or if $is_unusual:expr => $general:expr)?
            $(, natively $native:path)?;)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $table { $($(#[$row_about])* $name),* }

        const _: () = {
            use $crate::lanes::{self, Lane, LaneFn, LinkFn, Operation, ScalarFn, Simd, Width};
            $(
                struct $name;
                impl Operation for $name {
                    type Out = $out;
                    const IS_CHAINED: bool = $table::$name.is_chained();
                    operations!(@inputs [$($input: $ty),+] $usual
                        $(, false, [#[cold] #[inline(never)]], $is_rare, $rare)?
                        $(, true, [#[inline(always)]], $is_unusual, $general)?);
                    $(
                        #[inline(always)]
                        unsafe fn native<const N: usize>(
                            level: lanes::Level,
                            a: lanes::Stored<Self::A, N>,
                            b: lanes::Stored<Self::B, N>,
                            c: lanes::Stored<Self::C, N>,
                        ) -> Option<lanes::Stored<$out, N>> {
                            // SAFETY: the caller vouches for the level.
                            unsafe { $native(level, a, b, c) }
                        }
                    )?
                }
            )*

            impl $table {
                pub const ALL: &[$table] = &[$($table::$name),*];

                pub fn inputs(self) -> &'static [Width] {
                    match self { $($table::$name => &[$(<$ty>::WIDTH),+]),* }
                }

                pub fn output(self) -> Width {
                    match self { $($table::$name => <$out>::WIDTH),* }
                }

                /// The result for one lane; values are zero-extended bit patterns.
                #[inline(never)]
                pub fn evaluate(self, inputs: [u64; 3]) -> u64 {
                    self.evaluate_inline(inputs)
                }

                /// For an operation that is known at compile time.
                #[inline(always)]
                pub fn evaluate_inline(self, inputs: [u64; 3]) -> u64 {
                    match self { $($table::$name => lanes::evaluate::<$name>(inputs)),* }
                }

                /// Bit `i` of `uniform` says that input `i` is a uniform register.
                pub fn varying(self, simd: Simd, uniform: u8) -> Option<LaneFn> {
                    match self { $($table::$name => lanes::$forms::<$name>(simd, uniform)),* }
                }

                /// The operation as a link of a chain that holds input `held`, if it can be one.
                pub fn link(self, simd: Simd, held: usize, uniform: u8) -> Option<LinkFn> {
                    match self { $($table::$name => lanes::link::<$name>(simd, held, uniform)),* }
                }

                pub fn uniform(self, simd: Simd) -> LaneFn {
                    match self { $($table::$name => lanes::once::<$name>(simd)),* }
                }

                /// The operation as threaded code, where `held` is the input that is the held value.
                pub fn scalar(self, simd: Simd, held: Option<usize>) -> ScalarFn {
                    match self { $($table::$name => lanes::scalar::<$name>(simd, held)),* }
                }
            }
        };
    };
    (@inputs [$a:ident: $A:ty] $($body:tt)*) => {
        operations!(@items 1 [$a: $A, _b: u32, _c: u32] $($body)*);
    };
    (@inputs [$a:ident: $A:ty, $b:ident: $B:ty] $($body:tt)*) => {
        operations!(@items 2 [$a: $A, $b: $B, _c: u32] $($body)*);
    };
    (@inputs [$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty] $($body:tt)*) => {
        operations!(@items 3 [$a: $A, $b: $B, $c: $C] $($body)*);
    };
    (@items $arity:literal [$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty]
        $usual:expr $(, $suits_all:literal, [$($inlining:tt)*], $is_rare:expr, $rare:expr)?) => {
        type A = $A;
        type B = $B;
        type C = $C;
        const ARITY: usize = $arity;
        #[inline(always)]
        fn usual($a: $A, $b: $B, $c: $C) -> Self::Out { $usual }
        $(
            const RARE_SUITS_ALL: bool = $suits_all;
            #[inline(always)]
            #[allow(unused_variables)]
            fn is_rare($a: $A, $b: $B, $c: $C) -> bool { $is_rare }
            $($inlining)*
            #[allow(unused_variables)]
            fn rare($a: $A, $b: $B, $c: $C) -> Self::Out { $rare }
        )?
    };
}
