//! Functions' signatures, names and linkage.

use super::refusal::beyond_opencl;
use super::{Consumer, Result, Translator, kernels};
use crate::llvm::{Function, Linkage, Parameter};
use crate::writer::{Id, Ty, Value};
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute, LinkageType, StorageClass};
use std::rc::Rc;

pub struct Signature {
    pub id: Id,
    pub result: Ty,
    pub parameters: Vec<Ty>,
}

impl Translator<'_> {
    pub(super) fn define_functions(&mut self) -> Result<()> {
        let bodies = kernels::separate_bodies(self.module);
        for (index, function) in self.module.functions.iter().enumerate() {
            let is_stub = function.is_kernel && bodies.contains_key(function.name.as_str());
            if function.is_defined() && !is_stub {
                self.define_function(index).map_err(|refusal| {
                    let start = function.attachment("dbg");
                    refusal.at(start.and_then(|node| self.module.metadata.location(node)))
                })?;
            }
        }
        Ok(())
    }

    fn define_function(&mut self, index: usize) -> Result<()> {
        let function = &self.module.functions[index];
        if function.is_variadic {
            return beyond_opencl("functions with a variable number of arguments");
        }
        let parameters = self.begin_function(index, self.linkage(function.linkage, false))?;
        self.body(function, &parameters)?;
        let id = self.signature(index)?.id;
        self.describe_function(function, id);
        self.out.end_function();
        Ok(())
    }

    /// Declares the functions that are called but that another unit has to define.
    pub(super) fn declare_imports(&mut self) -> Result<()> {
        for (index, function) in self.module.functions.iter().enumerate() {
            if !function.is_defined() && self.signatures[index].is_some() {
                self.begin_function(index, Some(LinkageType::Import))?;
                self.out.end_function();
            }
        }
        Ok(())
    }

    /// The linkage of a definition, if other units can see it. `must_be_one` is for a variable that
    /// can change, of which a program must not have two copies.
    pub(super) fn linkage(&self, linkage: Linkage, must_be_one: bool) -> Option<LinkageType> {
        match linkage {
            Linkage::External => Some(LinkageType::Export),
            Linkage::Internal => None,
            Linkage::LinkOnce if self.consumer == Consumer::AnyDriver && !must_be_one => None,
            Linkage::LinkOnce | Linkage::Weak => Some(LinkageType::LinkOnceODR),
        }
    }

    pub(super) fn signature(&mut self, index: usize) -> Result<Rc<Signature>> {
        if let Some(signature) = &self.signatures[index] {
            return Ok(signature.clone());
        }
        let Function { result, parameters, .. } = &self.module.functions[index];
        let signature = Rc::new(Signature {
            id: self.out.new_id(),
            result: self.ty(*result)?,
            parameters: parameters
                .iter()
                .map(|it| self.parameter_type(it))
                .collect::<Result<_>>()?,
        });
        self.signatures[index] = Some(signature.clone());
        Ok(signature)
    }

    /// For a struct that is passed or returned by value, the pointee type gives its size.
    fn parameter_type(&mut self, parameter: &Parameter) -> Result<Ty> {
        match parameter.attributes.by_value.or(parameter.attributes.returned) {
            Some(pointee) => {
                self.ty(pointee).map(|it| self.out.pointer(StorageClass::Function, it))
            }
            None => self.ty(parameter.ty),
        }
    }

    fn begin_function(&mut self, index: usize, linkage: Option<LinkageType>) -> Result<Vec<Value>> {
        let (function, signature) = (&self.module.functions[index], self.signature(index)?);
        let name = kernels::kernel_of_body(&function.name).unwrap_or(&function.name);
        self.out.name(signature.id, name);
        if let Some(linkage) = linkage {
            self.out.link(signature.id, name, linkage);
        }
        let mut control = FunctionControl::NONE;
        control.set(FunctionControl::INLINE, function.attributes.always_inline);
        control.set(FunctionControl::DONT_INLINE, function.attributes.no_inline);
        let Signature { id, result, ref parameters } = *signature;
        let values = self.out.begin_function(id, result, parameters, control);
        for (parameter, &value) in function.parameters.iter().zip(&values) {
            self.out.name(value.id, parameter.local.as_ref().map_or("", |(name, _)| name));
            self.decorate_parameter(parameter, value);
        }
        Ok(values)
    }

    pub(super) fn decorate_parameter(&mut self, parameter: &Parameter, value: Value) {
        use FunctionParameterAttribute::*;
        let given = parameter.attributes;
        let attributes = [
            (ByVal, given.by_value.is_some()),
            (Sret, given.returned.is_some()),
            (NoAlias, given.no_alias),
            (Sext, given.sign_extends),
            (Zext, given.zero_extends),
        ];
        for (attribute, _) in attributes.into_iter().filter(|&(_, is_given)| is_given) {
            self.out.decorate(value.id, Decoration::FuncParamAttr, &[attribute as u32]);
        }
        self.align(value, given.align);
    }
}
