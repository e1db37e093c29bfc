//! Describes a kernel to its caller: its parameters and attributes.

use super::Translator;
use crate::spirv::read::{EntryPoint, Function, Index, Instruction};
use crate::spirv::scalar::Scalar;
use crate::spirv::types::{Image, Shape};
use crate::spirv::{Id, Result, limits};
use crate::{Param, ParamKind, Signature, Space};
use cacl_builtins::image::Kind;
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute::*, Op};

impl<'c> Translator<'c> {
    pub(super) fn signature(
        &mut self,
        entry: &EntryPoint,
        function: &Function,
    ) -> Result<Signature> {
        let index = self.index();
        let list = |key| source_list(index, key, &entry.name);
        let (type_names, qualifiers) = (list("kernel_arg_type"), list("kernel_arg_type_qual"));
        let base_types = list("kernel_arg_base_type");
        let mut signature = Signature { name: entry.name.clone(), ..Signature::default() };
        for (at, &(ty, id)) in function.params.iter().enumerate() {
            let has = |attribute| index.decorations.has_attribute(id, attribute);
            let is = |word: &str, decorated: bool| match qualifiers.get(at) {
                Some(words) => words.split(' ').any(|each| each == word),
                None => decorated,
            };
            let kind = self.param_kind(ty, has(ByVal))?;
            let is_pointer = matches!(kind, ParamKind::Pointer(_));
            let type_name = match type_names.get(at) {
                Some(name) => name.to_string(),
                None => self.type_name(ty)?.trim_end_matches(|c| c == '*' && !is_pointer).into(),
            };
            signature.params.push(Param {
                kind,
                name: index.name(id).map(|name| name.to_string()),
                type_name,
                element: self.element(ty, base_types.get(at).or(type_names.get(at)).copied()),
                is_const: is("const", is_pointer && has(NoWrite))
                    || kind == ParamKind::Pointer(Space::Constant),
                is_restrict: is(
                    "restrict",
                    has(NoAlias) || index.decorations.has(id, Decoration::Restrict),
                ),
                is_volatile: is("volatile", index.decorations.has(id, Decoration::Volatile)),
            });
        }
        let modes = index.execution_modes.get(&entry.function);
        let mut attributes = Vec::new();
        for &position in modes.into_iter().flatten() {
            attributes.extend(self.execution_mode(index.words.at(position), &mut signature)?);
        }
        self.charge(signature.params.len() + attributes.len())?;
        signature.attributes = attributes.join(" ");
        Ok(signature)
    }

    fn param_kind(&mut self, id: Id, is_by_value: bool) -> Result<ParamKind> {
        let ty = self.ty(id)?;
        let size = match ty.shape {
            Shape::Pointer(_, pointee) if is_by_value => self.ty(pointee)?.size,
            Shape::Pointer(Space::Private | Space::Generic, _) => {
                refuse!("a pointer argument must point to global, constant or local memory")
            }
            Shape::Pointer(space, _) => return Ok(ParamKind::Pointer(space)),
            Shape::Image(Image { kind, is_depth, reads, writes }) => {
                return Ok(ParamKind::Image { kind, is_depth, reads, writes });
            }
            Shape::Sampler => return Ok(ParamKind::Sampler),
            Shape::Nothing | Shape::SampledImage(_) | Shape::Event => {
                refuse!("an argument can't have type %{id}")
            }
            _ => ty.size,
        };
        if size > limits::ARGUMENT_BYTES {
            refuse!("an argument is over the limit of {} bytes", limits::ARGUMENT_BYTES);
        }
        Ok(ParamKind::Value(size as usize))
    }

    /// Spells a type in OpenCL C, for modules that don't record the source's names. Integers are
    /// spelled as signed, since SPIR-V does not say.
    fn type_name(&mut self, id: Id) -> Result<String> {
        let ty = self.ty(id)?;
        Ok(match &ty.shape {
            Shape::Scalar(scalar) => scalar_name(*scalar).into(),
            Shape::Vector(_, length) => format!("{}{length}", scalar_name(ty.component()?)),
            Shape::Pointer(_, pointee) => {
                self.deeper("pointers", |this| this.type_name(*pointee))? + "*"
            }
            Shape::Image(image) => image_name(image).into(),
            Shape::Sampler => "sampler_t".into(),
            _ => self.index().name(id).map_or("void".into(), |name| name.replacen('.', " ", 1)),
        })
    }

    /// Records what an execution mode requires of a launch, and spells the mode as an OpenCL C
    /// attribute.
    fn execution_mode(
        &mut self,
        mode: Instruction,
        signature: &mut Signature,
    ) -> Result<Option<String>> {
        use ExecutionMode::*;
        let mut number = |index: usize| match mode.op {
            Op::ExecutionModeId => Ok(self.integer(mode.get(2 + index)?)? as usize),
            _ => Ok(mode.get(2 + index)? as usize),
        };
        Ok(Some(match ExecutionMode::from_u32(mode.get(1)?) {
            Some(LocalSize | LocalSizeId) => {
                let size @ [x, y, z] = [number(0)?, number(1)?, number(2)?];
                if size.iter().any(|&side| side == 0 || side > u32::MAX as usize) {
                    refuse!("the required work-group size ({x}, {y}, {z}) is not possible");
                }
                signature.required_work_group_size = Some(size);
                format!("reqd_work_group_size({x},{y},{z})")
            }
            Some(LocalSizeHint | LocalSizeHintId) => {
                format!("work_group_size_hint({},{},{})", number(0)?, number(1)?, number(2)?)
            }
            Some(VecTypeHint) => {
                let (length, element) = (number(0)? >> 16, number(0)? & 0xffff);
                let names = ["char", "short", "int", "long", "half", "float", "double"];
                let spelled = source_list(self.index(), "vec_type_hint", &signature.name);
                match (spelled.first(), names.get(element), length) {
                    (Some(name), ..) | (_, Some(name), ..=1) => format!("vec_type_hint({name})"),
                    (_, Some(name), _) => format!("vec_type_hint({name}{length})"),
                    (_, None, _) => return Ok(None),
                }
            }
            Some(SubgroupSize) => {
                let size = number(0)?;
                let Ok(size @ 1..) = u32::try_from(size) else {
                    refuse!("the required sub-group size {size} is not possible");
                };
                signature.required_sub_group_size = Some(size);
                format!("intel_reqd_sub_group_size({size})")
            }
            Some(SubgroupsPerWorkgroup | SubgroupsPerWorkgroupId) => {
                let count = number(0)?;
                let Ok(count @ 1..) = u32::try_from(count) else {
                    refuse!("the required number of sub-groups, {count}, is not possible");
                };
                signature.required_sub_groups = Some(count);
                return Ok(None);
            }
            Some(Initializer) if !signature.params.is_empty() => {
                refuse!("an Initializer kernel can't have arguments")
            }
            Some(Initializer) => {
                signature.is_initialiser = true;
                return Ok(None);
            }
            Some(Finalizer) => refuse!("execution mode Finalizer is not supported"),
            _ => return Ok(None),
        }))
    }
}

/// The list that the compiler recorded for a kernel under `key`, such as its parameters' type
/// names. A comma ends each item, except within template arguments.
fn source_list<'m>(index: &'m Index, key: &str, kernel: &str) -> Vec<&'m str> {
    let list = index.argument_info.get(&format!("{key}.{kernel}")).map_or("", |list| list);
    let mut depth = 0;
    let ends_item = |c: char| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        c == ',' && depth == 0
    };
    list.split_terminator(ends_item).collect()
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Int(..=8) => "char",
        Scalar::Int(..=16) => "short",
        Scalar::Int(..=32) => "int",
        Scalar::Int(_) => "long",
        Scalar::Float(16) => "half",
        Scalar::Float(32) => "float",
        Scalar::Float(_) => "double",
    }
}

fn image_name(image: &Image) -> &'static str {
    match image.kind {
        Kind::Two if image.is_depth => "image2d_depth_t",
        Kind::TwoArray if image.is_depth => "image2d_array_depth_t",
        Kind::Buffer => "image1d_buffer_t",
        Kind::One => "image1d_t",
        Kind::OneArray => "image1d_array_t",
        Kind::Two => "image2d_t",
        Kind::TwoArray => "image2d_array_t",
        Kind::Three => "image3d_t",
    }
}
