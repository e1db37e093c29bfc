//! Prints and parses the attributes of actions. Two macros define an enum or a struct along with
//! its text, so that a new variant or field needs no code here.

use crate::ir::{Math, Object, Op};

#[cfg(test)]
pub type Words<'a> = std::iter::Peekable<std::vec::IntoIter<&'a str>>;

pub trait Attribute: Sized {
    fn text(&self) -> String;

    /// Takes the words of one value.
    #[cfg(test)]
    fn parse(words: &mut Words) -> Option<Self>;
}

/// Defines enums whose text is `Variant` or `Variant(fields)`. Fields have names only here.
macro_rules! text_enum {
    ($($(#[$about:meta])* pub enum $name:ident {
        $($(#[$variant_about:meta])* $variant:ident $(($($field:ident: $ty:ty),*))?,)*
    })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$about])*
        pub enum $name { $($(#[$variant_about])* $variant $(($($ty),*))?,)* }

        impl $crate::ir::text::Attribute for $name {
            fn text(&self) -> String {
                match self {$(
                    $name::$variant $(($($field),*))? => String::from(stringify!($variant))
                        $(+ "(" + [$($field.text()),*].join(" ").trim() + ")")?,
                )*}
            }

            #[cfg(test)]
            fn parse(words: &mut $crate::ir::text::Words) -> Option<Self> {
                match words.next()? {
                    $(stringify!($variant) => {
                        $(
                            words.next_if_eq(&"(")?;
                            $(let $field = <$ty as $crate::ir::text::Attribute>::parse(words)?;)*
                            words.next_if_eq(&")")?;
                        )?
                        Some($name::$variant $(($($field),*))?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

/// Defines structs whose text is `field=value` for each field that is not at its default, in order.
/// A flag is just its name.
macro_rules! text_struct {
    ($($(#[$about:meta])* pub struct $name:ident {
        $($(#[$field_about:meta])* pub $field:ident: $ty:ty,)*
    })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name { $($(#[$field_about])* pub $field: $ty,)* }

        impl $crate::ir::text::Attribute for $name {
            fn text(&self) -> String {
                let mut fields = Vec::new();
                $(if self.$field != <$ty>::default() {
                    let field = format!("{}={}", stringify!($field), self.$field.text());
                    fields.push(field.trim_end_matches('=').to_owned());
                })*
                fields.join(" ")
            }

            #[cfg(test)]
            fn parse(words: &mut $crate::ir::text::Words) -> Option<Self> {
                let mut whole = Self::default();
                $(if words.next_if_eq(&stringify!($field)).is_some() {
                    whole.$field = $crate::ir::text::Attribute::parse(words)?;
                })*
                Some(whole)
            }
        }
    )*};
}

/// Each row gives a type, its text, and how to read that from one word.
macro_rules! single_words {
    ($($ty:ty: |$value:ident| $text:expr, |$word:ident| $parse:expr;)*) => {$(
        impl Attribute for $ty {
            fn text(&self) -> String {
                let $value = self;
                $text
            }

            #[cfg(test)]
            fn parse(words: &mut Words) -> Option<Self> {
                let $word = words.next()?;
                $parse
            }
        }
    )*};
}

single_words! {
    u8: |number| number.to_string(), |word| word.parse().ok();
    u32: |number| number.to_string(), |word| word.parse().ok();
    i32: |number| number.to_string(), |word| word.parse().ok();
    u64: |number| number.to_string(), |word| word.parse().ok();
    Op: |op| format!("{op:?}"), |word| Op::ALL.iter().copied().find(|op| op.text() == word);
    Math: |math| format!("{math:?}"), |word| Math::ALL.iter().copied().find(|it| it.text() == word);
    Object: |object| format!("@{}", object.0), |word| word.strip_prefix('@')?.parse().ok().map(Object);
}

/// Only a field of a struct, where being named means being true.
impl Attribute for bool {
    fn text(&self) -> String {
        String::new()
    }

    #[cfg(test)]
    fn parse(_: &mut Words) -> Option<Self> {
        Some(true)
    }
}

/// Only a field of a struct, where being named means having a value.
impl<T: Attribute> Attribute for Option<T> {
    fn text(&self) -> String {
        self.as_ref().map(T::text).unwrap_or_default()
    }

    #[cfg(test)]
    fn parse(words: &mut Words) -> Option<Self> {
        T::parse(words).map(Some)
    }
}
