//! Works out the value of an expression, by the rules of OpenCL C. Nothing is read until it is needed,
//! so `&x[n]` and `p && *p` are safe.

use super::operators::{self, INT, Scalar, common, promoted};
use super::scope::{Data, Result, Scope, Value};
use cacl_engine::Space;
use cacl_protocol::debug::expression::{self, Expression, TypeName};
use cacl_protocol::debug::{Number, Type, TypeId};

const SIZE: Number = Number::Unsigned(8);
/// The longest vector. Its components have the names `s0` to `sf`.
const MAX_COMPONENTS: u64 = 16;
const UNSET: &str = "it uses an uninitialised value";

/// The components of a vector, or a scalar as the only one.
struct Numbers {
    all: Vec<Scalar>,
    is_vector: bool,
}

/// What a pointer or an array leads to.
struct Pointee {
    ty: TypeId,
    address: u64,
    origin: u64,
}

impl Scope<'_> {
    pub fn evaluate_text(&mut self, text: &str) -> Result<Value> {
        self.evaluate(&expression::parse(text)?)
    }

    /// A condition that uses an uninitialised value is false, as at the declaration of its variable.
    pub fn holds(&mut self, condition: &Expression) -> Result<bool> {
        self.truth(condition).or_else(|why| if why == UNSET { Ok(false) } else { Err(why) })
    }

    fn truth(&mut self, expression: &Expression) -> Result<bool> {
        let value = self.evaluate(expression)?;
        Ok(self.scalar(&value)?.is_true())
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        let value = match expression {
            Expression::Integer(value, ty) => self.integer((*value).into(), *ty),
            Expression::Float(value, ty) => self.of_scalar(Scalar::of_real(*value, *ty)),
            Expression::Name(name) => self.name(name)?,
            Expression::Call(name, arguments) => self.call(name, arguments)?,
            Expression::Member(whole, name) => {
                self.evaluate(whole).and_then(|it| self.member(it, name))?
            }
            Expression::Index(parts) => {
                let (whole, index) = (self.evaluate(&parts[0])?, self.evaluate(&parts[1])?);
                self.element(&whole, self.index(&index)?)?
            }
            // The parser cannot tell a typedef's name from a variable's.
            Expression::Unary("sizeof", operand)
                if let Expression::Name(name) = &**operand
                    && self.variable(name).is_none()
                    && let Some(ty) = self.types.named(name) =>
            {
                self.integer(self.types.size(ty).into(), SIZE)
            }
            Expression::Unary("sizeof", operand) if let Expression::Cast(name, _) = &**operand => {
                let ty = self.type_named(name)?;
                self.integer(self.types.size(ty).into(), SIZE)
            }
            Expression::Unary(operator, operand) => {
                self.evaluate(operand).and_then(|it| self.unary(operator, it))?
            }
            Expression::Binary(operator, parts) => self.binary(operator, parts)?,
            Expression::Choice(parts) => self.choice(parts)?,
            Expression::Cast(name, operand) => {
                let (ty, value) = (self.type_named(name)?, self.evaluate(operand)?);
                self.cast(ty, &value)?
            }
        };
        match self.types.plain(value.ty) {
            Type::Reference(_) => self.element(&value, 0),
            _ => Ok(value),
        }
    }

    fn name(&mut self, name: &str) -> Result<Value> {
        if let Some(value) = self.variable(name) {
            return value;
        }
        // Within a C++ method, a member needs no `this->`.
        if let Some(Ok(member)) = self.variable("this").map(|this| self.member(this?, name)) {
            return Ok(member);
        }
        Ok(match (name, self.enumerator(name)) {
            (_, Some((ty, value))) => computed(ty, &[Scalar::of_integer(value.into(), SIZE)]),
            ("true" | "false", _) => self.integer((name == "true").into(), Number::Bool),
            ("NULL" | "nullptr", _) => self.integer(0, SIZE),
            _ => return Err(self.unknown_name(name)),
        })
    }

    fn call(&mut self, name: &str, arguments: &[Expression]) -> Result<Value> {
        let values = arguments.iter().map(|it| self.evaluate(it).and_then(|it| self.scalar(&it)));
        let values = values.collect::<Result<Vec<_>>>()?;
        let (id, launch) = (self.group.work_item(self.item), self.group.launch());
        let (item, sub_group) = (self.item as u64, u64::from(launch.sub_group_size.max(1)));
        let pick = |all: [u64; 3], beyond| {
            let dimension = usize::try_from(values[0].integer()).ok();
            dimension.and_then(|it| all.get(it).copied()).unwrap_or(beyond)
        };
        let (number, ty) = match (name, &values[..]) {
            ("get_global_id", [_]) => (pick(id.global, 0), SIZE),
            ("get_local_id", [_]) => (pick(id.local, 0), SIZE),
            ("get_group_id", [_]) => (pick(id.group, 0), SIZE),
            ("get_global_offset", [_]) => (pick(launch.range.offset, 0), SIZE),
            ("get_global_size", [_]) => (pick(launch.range.global, 1), SIZE),
            ("get_local_size", [_]) => (pick(self.group.local_size(), 1), SIZE),
            ("get_num_groups", [_]) => (pick(launch.range.groups(), 1), SIZE),
            ("get_local_linear_id", []) => (item, SIZE),
            ("get_work_dim", []) => (launch.range.dimensions.into(), Number::Unsigned(4)),
            ("get_sub_group_id", []) => (item / sub_group, Number::Unsigned(4)),
            ("get_sub_group_local_id", []) => (item % sub_group, Number::Unsigned(4)),
            ("isnan", [x]) => (x.real().is_nan().into(), INT),
            ("isinf", [x]) => (x.real().is_infinite().into(), INT),
            ("isfinite", [x]) => (x.real().is_finite().into(), INT),
            ("fabs", [x]) => return Ok(self.of_scalar(Scalar::of_real(x.real().abs(), x.ty))),
            _ => {
                return Err(format!(
                    "cannot call `{name}` so; the debugger has get_global_id(N) and its kin, isnan, isinf, isfinite and fabs"
                ));
            }
        };
        Ok(self.integer(number.into(), ty))
    }

    /// As in gdb, `.` and `->` both follow a pointer.
    fn member(&mut self, mut whole: Value, name: &str) -> Result<Value> {
        if let Type::Pointer { .. } = self.types.plain(whole.ty) {
            whole = self.element(&whole, 0)?;
        }
        let missing = format!("`{}` has no member `{name}`", self.types.name(whole.ty));
        let Type::Vector(element, length) = *self.types.plain(whole.ty) else {
            let member = self.types.members(whole.ty).into_iter().rfind(|it| it.name == name);
            return member.map(|it| whole.part(it.ty, it.offset)).ok_or(missing);
        };
        let (indices, size) = (swizzle(name, length).ok_or(missing)?, self.types.size(element));
        let part = |index: u64| whole.part(element, index.wrapping_mul(size));
        if let [only] = indices[..] {
            return Ok(part(only));
        }
        let bytes = indices.iter().map(|&index| self.bytes(&part(index), size.min(8)));
        let data = Data::Computed(bytes.collect::<Result<Vec<_>>>()?.concat());
        Ok(Value {
            ty: self.types.add(Type::Vector(element, indices.len() as u64)),
            data,
            origin: 0,
        })
    }

    fn pointee(&self, value: &Value) -> Result<Option<Pointee>> {
        Ok(Some(match (self.types.plain(value.ty), &value.data) {
            (&Type::Array(ty, _), &Data::Memory(address)) => {
                Pointee { ty, address, origin: value.origin }
            }
            (&Type::Pointer { target: ty, .. } | &Type::Reference(ty), data) => {
                let address = self.bits(value, 8)?.ok_or(UNSET)?;
                Pointee {
                    ty,
                    address,
                    origin: if let Data::Memory(_) = data { address } else { value.origin },
                }
            }
            _ => return Ok(None),
        }))
    }

    fn element(&mut self, whole: &Value, index: i64) -> Result<Value> {
        if let Type::Vector(element, length) = *self.types.plain(whole.ty) {
            return match (index as u64) < length {
                true => {
                    Ok(whole.part(element, self.types.size(element).wrapping_mul(index as u64)))
                }
                false => Err(format!("`{}` has no component {index}", self.types.name(whole.ty))),
            };
        }
        let Some(Pointee { ty, address, origin }) = self.pointee(whole)? else {
            return Err(format!(
                "`{}` is neither a pointer nor an array",
                self.types.name(whole.ty)
            ));
        };
        let offset = self.types.size(ty).wrapping_mul(index as u64);
        Ok(Value { ty, data: Data::Memory(address.wrapping_add(offset)), origin })
    }

    fn address_of(&mut self, value: &Value) -> Result<Value> {
        let Data::Memory(address) = value.data else {
            return Err("the value is not in memory".into());
        };
        let space = match self.group.object(value.origin, address).map(|it| it.space) {
            Some(Space::Global) => "global",
            Some(Space::Local) => "local",
            Some(Space::Constant) => "constant",
            _ => "",
        };
        let ty = self.types.add(Type::Pointer { target: value.ty, space: space.into() });
        Ok(Value { origin: value.origin, ..computed(ty, &[Scalar { ty: SIZE, bits: address }]) })
    }

    fn unary(&mut self, operator: &str, value: Value) -> Result<Value> {
        let (constant, operator) = match operator {
            "*" => return self.element(&value, 0),
            "&" => return self.address_of(&value),
            "sizeof" => return Ok(self.integer(self.types.size(value.ty).into(), SIZE)),
            "!" => (0, "=="),
            "~" => (-1, "^"),
            "-" => (-1, "*"),
            _ => (1, "*"),
        };
        let constant = self.integer(constant, INT);
        self.arithmetic(operator, &value, &constant)
    }

    fn binary(&mut self, operator: &str, [left, right]: &[Expression; 2]) -> Result<Value> {
        let left = self.evaluate(left)?;
        if let ("&&" | "||", Some(_)) = (operator, self.types.number(left.ty)) {
            let is_decided = self.scalar(&left)?.is_true() == (operator == "||");
            let truth = if is_decided { operator == "||" } else { self.truth(right)? };
            return Ok(self.integer(truth.into(), INT));
        }
        let right = self.evaluate(right)?;
        if operator == "@" {
            return match (&left.data, self.index(&right)?) {
                (Data::Memory(_), count @ 1..) => {
                    Ok(Value { ty: self.types.add(Type::Array(left.ty, count as u64)), ..left })
                }
                _ => {
                    Err("`@` needs an element in memory and a count above 0, as in `x[2]@4`".into())
                }
            };
        }
        let (pointer, index) = match (operator, self.pointee(&left)?, self.pointee(&right)?) {
            ("-", Some(a), Some(b)) => {
                let size = i128::from(self.types.size(a.ty).max(1));
                let distance = (i128::from(a.address) - i128::from(b.address)) / size;
                return Ok(self.integer(distance, Number::Signed(8)));
            }
            ("+", Some(_), None) => (&left, self.index(&right)?),
            ("-", Some(_), None) => (&left, self.index(&right)?.wrapping_neg()),
            ("+", None, Some(_)) => (&right, self.index(&left)?),
            _ => return self.arithmetic(operator, &left, &right),
        };
        let element = self.element(pointer, index)?;
        self.address_of(&element)
    }

    /// The result has the type that both sides have in common. The side that is not chosen may fail.
    fn choice(&mut self, [test, yes, no]: &[Expression; 3]) -> Result<Value> {
        let test = self.evaluate(test).and_then(|it| self.numbers(&it))?;
        if test.is_vector {
            let (yes, no) = (self.evaluate(yes)?, self.evaluate(no)?);
            return self.select(&test.all, &yes, &no);
        }
        let (chosen, other) = if test.all[0].is_true() { (yes, no) } else { (no, yes) };
        let value = self.evaluate(chosen)?;
        let Ok(other) = self.evaluate(other) else { return Ok(value) };
        let number = |ty| match self.types.plain(ty) {
            Type::Number(_) | Type::Enum { .. } => self.types.number(ty),
            _ => None,
        };
        let ty = match (number(value.ty), number(other.ty), self.types.plain(other.ty)) {
            (Some(a), Some(b), _) if a != b => self.types.add_numbers(common(a, b), None),
            (Some(_), _, Type::Vector(..)) => other.ty,
            _ => return Ok(value),
        };
        self.cast(ty, &value)
    }

    /// A vector chooses for each component, by its highest bit.
    fn select(&mut self, test: &[Scalar], yes: &Value, no: &Value) -> Result<Value> {
        let sides = [self.numbers(no)?, self.numbers(yes)?];
        if test[0].is_real() || sides.iter().any(|it| it.is_vector && it.all.len() != test.len()) {
            return Err("a vector before `?` must have integers, as many as those after it".into());
        }
        let ty = shared_type("?", &sides[0], &sides[1])?;
        let pick = |(at, test): (usize, &Scalar)| {
            let side = &sides[(test.bits >> (8 * test.ty.bytes() - 1)) as usize].all;
            side[at % side.len()].convert(ty)
        };
        let results = Vec::from_iter(test.iter().enumerate().map(pick));
        Ok(computed(self.types.add_numbers(ty, Some(test.len() as u64)), &results))
    }

    /// True is -1 in a vector.
    fn arithmetic(&mut self, operator: &str, left: &Value, right: &Value) -> Result<Value> {
        let (a, b) = (self.numbers(left)?, self.numbers(right)?);
        let ty = shared_type(operator, &a, &b)?;
        let (is_vector, length) = (a.is_vector || b.is_vector, a.all.len().max(b.all.len()));
        let (truth, yes) = if is_vector { (Number::Signed(ty.bytes()), -1) } else { (INT, 1) };
        let pairs = a.all.iter().cycle().zip(b.all.iter().cycle()).take(length);
        let results = pairs.map(|(x, y)| {
            let (x, y) = (x.convert(ty), y.convert(ty));
            match operators::test(operator, x, y) {
                Some(holds) => Ok(Scalar::of_integer(if holds { yes } else { 0 }, truth)),
                None => operators::compute(operator, x, y),
            }
        });
        let results = results.collect::<Result<Vec<_>>>()?;
        Ok(computed(
            self.types.add_numbers(results[0].ty, is_vector.then_some(length as u64)),
            &results,
        ))
    }

    fn type_named(&mut self, TypeName { name, pointers }: &TypeName) -> Result<TypeId> {
        let mut ty = self.types.named(name).ok_or_else(|| format!("there is no type `{name}`"))?;
        for _ in 0..*pointers {
            ty = self.types.add(Type::Pointer { target: ty, space: String::new() });
        }
        Ok(ty)
    }

    fn cast(&self, ty: TypeId, value: &Value) -> Result<Value> {
        let scalar = self.scalar(value)?;
        let origin = self.pointee(value)?.map_or(scalar.bits, |it| it.origin);
        let (element, length) = match *self.types.plain(ty) {
            Type::Vector(element, length) => (element, length.min(MAX_COMPONENTS)),
            _ => (ty, 1),
        };
        let Some(number) = self.types.number(element) else {
            return Err(format!("cannot cast to `{}`; cast a pointer to it", self.types.name(ty)));
        };
        Ok(Value { origin, ..computed(ty, &vec![scalar.convert(number); length as usize]) })
    }

    /// An array stands for its address.
    fn scalar(&self, value: &Value) -> Result<Scalar> {
        if let (Type::Array(..), Data::Memory(address)) = (self.types.plain(value.ty), &value.data)
        {
            return Ok(Scalar { ty: SIZE, bits: *address });
        }
        let ty = self.types.number(value.ty);
        let ty =
            ty.ok_or_else(|| format!("`{}` is not a scalar type", self.types.name(value.ty)))?;
        Ok(Scalar { ty, bits: self.bits(value, ty.bytes())?.ok_or(UNSET)? })
    }

    fn index(&self, value: &Value) -> Result<i64> {
        let scalar = self.scalar(value)?;
        if scalar.is_real() {
            Err("an index must be an integer".into())
        } else {
            Ok(scalar.integer() as i64)
        }
    }

    fn numbers(&self, value: &Value) -> Result<Numbers> {
        let Type::Vector(element, length @ 1..=MAX_COMPONENTS) = *self.types.plain(value.ty) else {
            return Ok(Numbers { all: vec![self.scalar(value)?], is_vector: false });
        };
        let size = self.types.size(element);
        let all =
            (0..length).map(|index| self.scalar(&value.part(element, index.wrapping_mul(size))));
        Ok(Numbers { all: all.collect::<Result<_>>()?, is_vector: true })
    }

    fn integer(&mut self, value: i128, ty: Number) -> Value {
        self.of_scalar(Scalar::of_integer(value, ty))
    }

    fn of_scalar(&mut self, scalar: Scalar) -> Value {
        computed(self.types.add_numbers(scalar.ty, None), &[scalar])
    }
}

/// The type to which an operator converts both sides. A scalar takes that of a vector beside it, whose
/// components are not promoted.
fn shared_type(operator: &str, a: &Numbers, b: &Numbers) -> Result<Number> {
    let (is_shift, x, y) = (["<<", ">>"].contains(&operator), a.all[0], b.all[0]);
    match (a.is_vector, b.is_vector) {
        (true, true) if a.all.len() != b.all.len() || x.ty != y.ty && !is_shift => {
            Err(format!("the vectors on both sides of `{operator}` differ in type"))
        }
        (true, _) if x.is_real() || !y.is_real() => Ok(x.ty),
        (false, true) if y.is_real() || !x.is_real() => Ok(y.ty),
        (false, false) if !is_shift => Ok(common(x.ty, y.ty)),
        (false, false) if !y.is_real() => Ok(promoted(x.ty)),
        (false, false) => Err(format!("`{operator}` needs integers")),
        _ => {
            Err(format!("`{operator}` cannot mix a vector of integers with a floating-point value"))
        }
    }
}

fn computed(ty: TypeId, scalars: &[Scalar]) -> Value {
    let bytes = |it: &Scalar| it.bits.to_le_bytes().into_iter().take(it.ty.bytes().into());
    Value {
        ty,
        data: Data::Computed(scalars.iter().flat_map(bytes).map(Some).collect()),
        origin: 0,
    }
}

/// The components that a name such as `xy`, `s0a` or `hi` picks from a vector.
fn swizzle(name: &str, length: u64) -> Option<Vec<u64>> {
    let room = if length == 3 { 4 } else { length.min(MAX_COMPONENTS) };
    let among = |letters: &str, names: &str| -> Option<Vec<u64>> {
        names
            .chars()
            .map(|name| letters.find(name).map(|at| at as u64).filter(|&at| at < length))
            .collect()
    };
    let indices = match name {
        "lo" => (0..room / 2).collect(),
        "hi" => (room / 2..room).collect(),
        "even" => (0..room).step_by(2).collect(),
        "odd" => (1..room).step_by(2).collect(),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => among("0123456789abcdef", &digits.to_ascii_lowercase())?,
            None => among("xyzw", name).or_else(|| among("rgba", name))?,
        },
    };
    [1, 2, 3, 4, 8, 16].contains(&indices.len()).then_some(indices)
}
