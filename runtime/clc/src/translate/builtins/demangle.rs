//! Reads the part of the Itanium C++ ABI's name mangling that built-in functions use.

/// A built-in's parameters nest no deeper than `global volatile atomic_int *`.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// A scalar, whose length is 1, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub component: Scalar,
    pub length: u32,
}

/// What a pointer says of the memory that it points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    /// clang's number for the address space. Private memory is 0.
    pub space: u32,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// A parameter's type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    Void,
    Number(Number),
    Atomic(Scalar),
    Pointer(Qualifiers, Box<Parameter>),
    /// An enum, a struct, or an opaque type such as `ocl_sampler`.
    Named(String),
}

impl Scalar {
    pub fn bits(self) -> u32 {
        use Scalar::*;
        match self {
            Char | UChar => 8,
            Short | UShort | Half => 16,
            Int | UInt | Float => 32,
            Long | ULong | Double => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Half | Scalar::Float | Scalar::Double)
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long)
    }

    pub fn is_unsigned(self) -> bool {
        !self.is_signed() && !self.is_float()
    }
}

/// `_Z3absi` is `abs` with the parameters `i`.
pub fn split_mangled(symbol: &str) -> Option<(&str, &str)> {
    let mut reader = Reader { rest: symbol.strip_prefix("_Z")?, seen: Vec::new() };
    Some((reader.name()?, reader.rest))
}

/// `None` if any of them is of a type that no built-in takes.
pub fn parameters(encoded: &str) -> Option<Vec<Parameter>> {
    let (mut reader, mut parameters) = (Reader { rest: encoded, seen: Vec::new() }, Vec::new());
    while !reader.rest.is_empty() && encoded != "v" {
        parameters.push(reader.qualified(MAX_DEPTH)?.1);
    }
    Some(parameters)
}

struct Reader<'a> {
    rest: &'a str,
    /// The types so far, apart from scalars. `S_` repeats the first, `S0_` the second, and so on.
    seen: Vec<(Qualifiers, Parameter)>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, count: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(count)?;
        self.rest = rest;
        Some(taken)
    }

    fn number(&mut self) -> Option<u32> {
        self.take(self.rest.find(|c: char| !c.is_ascii_digit())?)?.parse().ok()
    }

    /// A length, and that many characters.
    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        self.take(length as usize)
    }

    fn scalar(&mut self) -> Option<Scalar> {
        use Scalar::*;
        let codes = ["c", "h", "s", "t", "i", "j", "l", "m", "Dh", "f", "d"];
        let scalars = [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];
        codes.into_iter().position(|code| self.eat(code)).map(|index| scalars[index])
    }

    fn qualifiers(&mut self) -> Option<Qualifiers> {
        let space = if self.eat("U3AS") { self.take(1)?.parse().ok()? } else { 0 };
        Some(Qualifiers { space, is_volatile: self.eat("V"), is_const: self.eat("K") })
    }

    /// A type, and the qualifiers in front of it.
    fn qualified(&mut self, depth: u32) -> Option<(Qualifiers, Parameter)> {
        let (depth, plain) = (depth.checked_sub(1)?, Qualifiers::default());
        if let Some(component) = self.scalar() {
            return Some((plain, Parameter::Number(Number { component, length: 1 })));
        }
        if self.eat("v") {
            return Some((plain, Parameter::Void));
        }
        if self.eat("S") {
            let index = match self.take(self.rest.find('_')? + 1)?.trim_end_matches('_') {
                "" => 0,
                digits => u32::from_str_radix(digits, 36).ok()? as usize + 1,
            };
            return self.seen.get(index).cloned();
        }
        let qualifiers = self.qualifiers()?;
        let parameter = if qualifiers != plain {
            self.qualified(depth)?.1
        } else if self.eat("P") {
            let (of_pointee, pointee) = self.qualified(depth)?;
            // clang writes nothing for `private`, but counts the qualified type as seen.
            self.seen.extend((of_pointee == plain).then(|| (plain, pointee.clone())));
            Parameter::Pointer(of_pointee, pointee.into())
        } else if self.eat("Dv") {
            let length = self.number().filter(|&length| length > 1 && self.eat("_"))?;
            Parameter::Number(Number { component: self.scalar()?, length })
        } else if self.eat("U7_Atomic") {
            Parameter::Atomic(self.scalar()?)
        } else {
            Parameter::Named(self.name()?.into())
        };
        self.seen.push((qualifiers, parameter.clone()));
        Some((qualifiers, parameter))
    }
}
