//! Reads a function from text. Any word can be a name, and a value or a block can be used before
//! its definition.

use super::{Attribute, Words};
use crate::ir::operands::{Format, without_absent_tail};
use crate::ir::{Action, Args, Block, Exit, Function, Math, Op, PrintfArg, Site, SiteData};
use crate::ir::{Storage, Value, Width};
use rustc_hash::FxHashMap;

/// The one whose constants have no suffix comes last.
const WIDTHS: [Width; 4] = [Width::W8, Width::W16, Width::W64, Width::W32];

pub fn parse(text: &str) -> Result<Function, String> {
    let mut parser = Parser::default();
    let lines: Vec<Vec<&str>> = text.lines().map(|line| words(line).collect()).collect();
    lines.iter().for_each(|line| parser.declare(line));
    for (line, source) in lines.iter().zip(text.lines()).filter(|(line, _)| !line.is_empty()) {
        // Attributes refer to objects by number.
        let numbered = line.iter().map(|&word| parser.objects.get(word).map_or(word, |it| it));
        let numbered: Vec<String> = numbered.map(String::from).collect();
        let mut words =
            numbered.iter().map(String::as_str).collect::<Vec<_>>().into_iter().peekable();
        if parser.line(line[0], &mut words).is_none() || words.next().is_some() {
            return Err(format!("cannot read `{}`", source.trim()));
        }
    }
    Ok(parser.function)
}

/// Brackets are words of their own, and other punctuation only separates words.
pub fn words(mut line: &str) -> Words<'_> {
    let is_separator = |c: char| c.is_whitespace() || ",:=".contains(c);
    let mut words = Vec::new();
    loop {
        line = line.trim_start_matches(is_separator);
        let length = match line.chars().next() {
            None | Some(';') => return words.into_iter().peekable(),
            Some('(' | ')') => Some(1),
            Some('"') => line[1..].find('"').map(|end| end + 2),
            Some(_) => line.find(|c| is_separator(c) || "();".contains(c)),
        };
        let (word, rest) = line.split_at(length.unwrap_or(line.len()));
        words.push(word);
        line = rest;
    }
}

#[derive(Default)]
struct Parser {
    function: Function,
    values: FxHashMap<String, Value>,
    blocks: FxHashMap<String, Block>,
    sites: FxHashMap<String, Site>,
    objects: FxHashMap<String, String>,
    /// The block being read.
    block: Block,
}

impl Parser {
    /// Gives an id to the block or the object that the line defines.
    fn declare(&mut self, line: &[&str]) {
        match *line {
            [name, ..] if name.starts_with('@') => {
                self.objects.insert(name.into(), format!("@{}", self.objects.len()));
            }
            [label] | [label, "from", ..]
                if label != "return" && !label.starts_with(is_capital) =>
            {
                let is_first = self.blocks.is_empty();
                let block = if is_first { Function::ENTRY } else { self.function.add_block() };
                self.blocks.insert(label.into(), block);
            }
            _ => {}
        }
    }

    fn line(&mut self, first: &str, words: &mut Words) -> Option<()> {
        if first.starts_with(is_capital) {
            return self.instruction(None, Width::W32, words);
        }
        words.next();
        match first {
            "return" => {}
            "jump" => self.function[self.block].exit = Exit::Jump(self.label(words)?),
            "branch" => {
                let test = self.value(words.next()?)?;
                let targets = [self.label(words)?, self.label(words)?];
                self.function[self.block].exit = Exit::Branch(test, targets, self.site(words)?);
            }
            "printf" => {
                let mut arguments = Vec::new();
                while words.next_if_eq(&"(").is_some() {
                    arguments.push(PrintfArg::parse(words)?);
                    words.next_if_eq(&")")?;
                }
                self.function.printfs.push(arguments);
            }
            _ if first.starts_with('%') => {
                let bits = usize::from(u8::parse(words)?);
                let width = WIDTHS.into_iter().find(|width| 8 * width.bytes() == bits)?;
                self.instruction(Some(first), width, words)?;
            }
            _ if let Some(name) = first.strip_prefix('@') => {
                let name = name.split('.').next()?;
                self.function.add_object(name.into(), Storage::parse(words)?);
            }
            _ if let Some(&block) = self.blocks.get(first) => {
                self.block = block;
                words.next_if_eq(&"from");
                while words.peek().is_some() {
                    let pred = self.label(words)?;
                    self.function[block].preds.push(pred);
                }
            }
            _ => self.define_site(first, words)?,
        }
        Some(())
    }

    fn define_site(&mut self, name: &str, words: &mut Words) -> Option<()> {
        let file = Some(words.next()?.strip_prefix('"')?.strip_suffix('"')?.into());
        let (line, column) = (u32::parse(words)?, u32::parse(words)?);
        let mut field = |name| words.next_if_eq(&name).map_or(Some(0), |_| u32::parse(words));
        let (bytes, align) = (field("bytes")?, field("align")?);
        self.sites.insert(name.into(), Site(self.function.sites.len() as u32));
        let site = SiteData { file, line, column, bytes, align, ..SiteData::default() };
        self.function.sites.push(site);
        Some(())
    }

    fn instruction(&mut self, name: Option<&str>, width: Width, words: &mut Words) -> Option<()> {
        let arithmetic = (Op::parse(&mut words.clone()).map(Action::Op))
            .or_else(|| Math::parse(&mut words.clone()).map(Action::Math));
        let action = arithmetic.inspect(|_| _ = words.next()).or_else(|| Action::parse(words))?;
        if action.is_leaf() {
            self.values.insert(name?.into(), self.function.leaf(action, width));
            return Some(());
        }
        let mut args = Args::new();
        while let Some(word) = words.next_if(|&word| word != "at") {
            let Format::Named(slots) = action.format() else {
                args.push(self.value(word)?);
                continue;
            };
            args.resize(slots.len(), Value::ABSENT);
            args[slots.iter().position(|slot| slot.name == word)?] = self.value(words.next()?)?;
        }
        let value = match name {
            Some(name) => self.value(name)?,
            None => self.placeholder(),
        };
        let site = self.site(words)?;
        let inst = &mut self.function[value];
        inst.rewrite(action, &without_absent_tail(&args));
        inst.site = site;
        inst.width = match action {
            _ if name.is_some() => width,
            Action::Op(op) => op.output(),
            Action::Math(math) => math.output(),
            Action::Load(access) | Action::Atomic(access, ..) => access.width(),
            _ => width,
        };
        self.function[self.block].insts.push(value);
        Some(())
    }

    /// An instruction to fill in at its definition. The verifier finds one that has none.
    fn placeholder(&mut self) -> Value {
        self.function.add(Action::Phi, &[], Width::W32, Site::default())
    }

    fn value(&mut self, word: &str) -> Option<Value> {
        if word.starts_with('%') {
            let value = self.values.get(word).copied().unwrap_or_else(|| self.placeholder());
            self.values.insert(word.into(), value);
            return Some(value);
        }
        let with_suffix = |width| Some((word.strip_suffix(super::suffix(width))?, width));
        let (digits, width) = WIDTHS.into_iter().find_map(with_suffix)?;
        let bits = match digits.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => digits.parse(),
        };
        Some(self.function.constant(bits.ok()?, width))
    }

    fn label(&self, words: &mut Words) -> Option<Block> {
        self.blocks.get(words.next()?).copied()
    }

    fn site(&self, words: &mut Words) -> Option<Site> {
        match words.next_if_eq(&"at") {
            Some(_) => self.sites.get(words.next()?).copied(),
            None => Some(Site::default()),
        }
    }
}

fn is_capital(c: char) -> bool {
    c.is_ascii_uppercase()
}
