//! Writes a function as text. Values, blocks and sites are numbered afresh in the order that they
//! appear, and only what the code uses is declared.

use super::Attribute;
use crate::ir::operands::Format;
use crate::ir::{Action, Block, Exit, Function, Object, Site, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

pub fn print(function: &Function) -> String {
    print_with_notes(function, &reachable_blocks(function), &|_| None)
}

/// Prints the blocks in the given order, with a comment after each value that has a note.
pub fn print_with_notes(
    function: &Function,
    blocks: &[Block],
    note: &dyn Fn(Value) -> Option<String>,
) -> String {
    let placed: Vec<Value> =
        blocks.iter().flat_map(|&block| function[block].insts.iter().copied()).collect();
    let tests = blocks.iter().filter_map(|&block| function[block].exit.test());
    let used = placed.iter().flat_map(|&value| function[value].args.iter().copied()).chain(tests);
    let mut is_used = FxHashSet::default();
    let leaves: Vec<Value> = used
        .filter(|&value| is_used.insert(value) && function[value].action.is_leaf())
        .filter(|&value| value.is_present() && function.as_constant(value).is_none())
        .collect();
    let named = leaves.iter().chain(&placed).copied().filter(|value| is_used.contains(value));
    let mut printer = Printer {
        function,
        note,
        values: named.zip(0..).collect(),
        blocks: blocks.iter().copied().zip(0..).collect(),
        objects: BTreeMap::new(),
        object_names: FxHashSet::default(),
        sites: FxHashMap::default(),
        site_lines: String::new(),
    };

    let mut code: String = leaves.iter().map(|&leaf| printer.instruction(leaf)).collect();
    blocks.iter().for_each(|&block| code += &printer.block(block));
    let objects = printer.objects.iter();
    let objects = objects.map(|(&id, name)| format!("@{name} = {}\n", function[id].storage.text()));
    let printfs = function.printfs.iter().map(|arguments| {
        let arguments = arguments.iter().map(|argument| format!(" ({})", argument.text()));
        format!("printf{}\n", arguments.collect::<String>())
    });
    let formulas = function.formulas.iter().map(|formula| format!("; formula{formula}\n"));
    objects.chain(printfs).chain(formulas).chain([printer.site_lines, code]).collect()
}

/// In the order of their ids, which for most blocks is that of the source.
fn reachable_blocks(function: &Function) -> Vec<Block> {
    let (mut reached, mut pending) = (FxHashSet::default(), vec![Function::ENTRY]);
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(function[block].exit.targets());
        }
    }
    function.block_ids().filter(|block| reached.contains(block)).collect()
}

struct Printer<'a> {
    function: &'a Function,
    note: &'a dyn Fn(Value) -> Option<String>,
    values: FxHashMap<Value, usize>,
    blocks: FxHashMap<Block, usize>,
    objects: BTreeMap<Object, String>,
    object_names: FxHashSet<String>,
    sites: FxHashMap<Site, usize>,
    site_lines: String,
}

impl Printer<'_> {
    fn block(&mut self, block: Block) -> String {
        let data = &self.function[block];
        let preds: Vec<String> = data.preds.iter().map(|&pred| self.label(pred)).collect();
        let from = if preds.is_empty() { "" } else { " from " };
        let mut text = format!("{}:{from}{}\n", self.label(block), preds.join(", "));
        for &value in &data.insts {
            text += &format!("    {}", self.instruction(value));
        }
        let exit = match data.exit {
            Exit::Return => "return".into(),
            Exit::Jump(target) => format!("jump {}", self.label(target)),
            Exit::Branch(test, targets, site) => {
                let [yes, no] = targets.map(|target| self.label(target));
                format!("branch {}, {yes}, {no}{}", self.value(test), self.site(site))
            }
        };
        text + &format!("    {exit}\n")
    }

    fn instruction(&mut self, value: Value) -> String {
        let inst = &self.function[value];
        let result = match self.values.get(&value) {
            Some(number) => format!("%{number}:{} = ", 8 * inst.width.bytes()),
            None => String::new(),
        };
        let action = match inst.action {
            Action::Op(op) => op.text(),
            Action::Math(math) => math.text(),
            other => self.name_objects(&other.text()),
        };
        let operands: Vec<String> = match inst.action.format() {
            Format::Named(slots) => (slots.iter().zip(&inst.args))
                .filter(|(_, arg)| arg.is_present())
                .map(|(slot, &arg)| format!(" {}: {}", slot.name, self.value(arg)))
                .collect(),
            _ => inst.args.iter().map(|&arg| format!(" {}", self.value(arg))).collect(),
        };
        // Arithmetic is printed without its place in the source, as no finding points there.
        let site = if inst.action.only_computes() { String::new() } else { self.site(inst.site) };
        let note = (self.note)(value).map(|note| format!("  ; {note}")).unwrap_or_default();
        format!("{result}{action}{}{site}{note}\n", operands.join(","))
    }

    /// A broken function must print too, so what is not defined shows as `?`.
    fn value(&self, value: Value) -> String {
        let suffix = super::suffix(self.function[value].width);
        match (self.function.as_constant(value), self.values.get(&value)) {
            (Some(bits @ ..=0xffff), _) => format!("{bits}{suffix}"),
            (Some(bits), _) => format!("{bits:#x}{suffix}"),
            (None, Some(number)) => format!("%{number}"),
            (None, None) => "?".into(),
        }
    }

    fn label(&self, block: Block) -> String {
        self.blocks.get(&block).map_or("?".into(), |number| format!("b{number}"))
    }

    /// Replaces each `@NUMBER` by the object's name in the source, made unique.
    fn name_objects(&mut self, text: &str) -> String {
        let Some((before, after)) = text.split_once('@') else { return text.into() };
        let digits = after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len());
        let object = Object(after[..digits].parse().expect("an object prints as its number"));
        let name = self.objects.entry(object).or_insert_with(|| {
            let name = self.function[object].name.replace(|c: char| !c.is_alphanumeric(), "_");
            match !name.is_empty() && self.object_names.insert(name.clone()) {
                true => name,
                false => format!("{name}.{}", object.0),
            }
        });
        format!("{before}@{name}") + &self.name_objects(&after[digits..])
    }

    fn site(&mut self, site: Site) -> String {
        if site == Site::default() {
            return String::new();
        }
        let next = self.sites.len() + 1;
        let number = self.sites.entry(site).or_insert_with(|| {
            let data = &self.function[site];
            let file = data.file.as_deref().unwrap_or_default().replace(['"', '\n'], "_");
            self.site_lines += &format!("s{next} = \"{file}\":{}:{}", data.line, data.column);
            if data.bytes > 0 {
                self.site_lines += &format!(" bytes={} align={}", data.bytes, data.align);
            }
            self.site_lines.push('\n');
            next
        });
        format!(" at s{number}")
    }
}
