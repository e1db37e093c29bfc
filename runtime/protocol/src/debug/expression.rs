//! Parses the expressions that a user types: those of OpenCL C that change nothing, and gdb's `@`.

use super::Number;

/// Bounds the recursion of the parser, and of whatever walks its result.
const MAX_TOKENS: usize = 400;

/// From the loosest to the tightest.
const BINARY: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["@"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// The longer ones come first.
const MARKS: [&str; 31] = [
    "||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->", "|", "^", "&", "<", ">", "@", "+", "-",
    "*", "/", "%", "!", "~", "(", ")", "[", "]", ".", ",", "?", ":", "=",
];
/// The words of a cast that say nothing about its values.
const QUALIFIERS: [&str; 11] = [
    "const", "volatile", "restrict", "global", "local", "constant", "private", "generic", "struct",
    "union", "enum",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Integer(u64, Number),
    Float(f64, Number),
    Name(String),
    Call(String, Vec<Expression>),
    /// Both `.` and `->`.
    Member(Box<Expression>, String),
    Index(Box<[Expression; 2]>),
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    Choice(Box<[Expression; 3]>),
    Cast(TypeName, Box<Expression>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeName {
    pub name: String,
    /// How many stars follow the name.
    pub pointers: usize,
}

type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Number(&'a str),
    Character(u8),
    Mark(&'static str),
}

pub fn parse(text: &str) -> Result<Expression> {
    let tokens = split(text)?;
    let mut parser = Parser { rest: &tokens };
    let expression = parser.choice()?;
    match parser.rest {
        [] => Ok(expression),
        [Token::Mark("="), ..] => Err("the debugger cannot assign; `==` compares".into()),
        _ => parser.unexpected("an operator"),
    }
}

fn split(text: &str) -> Result<Vec<Token<'_>>> {
    let (mut rest, mut tokens) = (text.trim(), Vec::new());
    let is_in_word = |c: char| c.is_alphanumeric() || "_$".contains(c);
    while let Some(first) = rest.chars().next() {
        let (token, length) = match rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let length = number_length(rest);
                (Token::Number(&rest[..length]), length)
            }
            [b'\'', byte @ ..0x80, b'\'', ..] => (Token::Character(*byte), 3),
            [b'+', b'+', ..] | [b'-', b'-', ..] => {
                return Err(format!("the debugger cannot assign, as `{}` does", &rest[..2]));
            }
            // A C++ name is known without its namespace or its class.
            [b':', b':', ..] => {
                tokens.pop_if(|it| matches!(it, Token::Word(_)));
                rest = rest[2..].trim_start();
                continue;
            }
            _ if is_in_word(first) => {
                let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
                (Token::Word(&rest[..length]), length)
            }
            _ => match MARKS.iter().find(|mark| rest.starts_with(**mark)) {
                Some(mark) => (Token::Mark(mark), mark.len()),
                None => return Err(format!("an expression cannot hold `{first}`")),
            },
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
        if tokens.len() > MAX_TOKENS {
            return Err(format!("the expression is over the limit of {MAX_TOKENS} tokens"));
        }
    }
    Ok(tokens)
}

fn number_length(text: &str) -> usize {
    let (bytes, is_hexadecimal) =
        (text.as_bytes(), text.get(1..2).is_some_and(|it| "xX".contains(it)));
    let is_inside = |&at: &usize| match bytes[at] {
        b'+' | b'-' => !is_hexadecimal && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (0..bytes.len()).take_while(is_inside).count()
}

/// A literal has the first type that holds it, as in C.
fn number(text: &str) -> Option<Expression> {
    let text = text.to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    let (is_unsigned, is_long) = (text.contains('u'), text.contains('l'));
    let (value, radix) = match digits.strip_prefix("0x") {
        Some(digits) => (u64::from_str_radix(digits, 16).ok()?, 16),
        None if text.contains(['.', 'e', 'f']) => {
            return Some(match text.strip_suffix('f') {
                Some(digits) => {
                    Expression::Float(digits.parse::<f32>().ok()?.into(), Number::Float(4))
                }
                None => Expression::Float(text.parse().ok()?, Number::Float(8)),
            });
        }
        None if digits.starts_with('0') => (u64::from_str_radix(digits, 8).ok()?, 8),
        None => (digits.parse().ok()?, 10),
    };
    let ty = match () {
        () if !is_long && !is_unsigned && i32::try_from(value).is_ok() => Number::Signed(4),
        () if !is_long && (is_unsigned || radix != 10) && value >> 32 == 0 => Number::Unsigned(4),
        () if !is_unsigned && i64::try_from(value).is_ok() => Number::Signed(8),
        () => Number::Unsigned(8),
    };
    Some(Expression::Integer(value, ty))
}

/// The name that `unsigned long int` and the like have in one word.
fn one_word(words: &[&str]) -> Option<String> {
    let mut sizes = words.iter().filter(|word| !["unsigned", "signed", "int"].contains(word));
    let (size, sign) = (sizes.next(), if words.contains(&"unsigned") { "u" } else { "" });
    (sizes.next().is_none() && !words.is_empty())
        .then(|| format!("{sign}{}", size.unwrap_or(&"int")))
}

struct Parser<'a> {
    rest: &'a [Token<'a>],
}

impl Parser<'_> {
    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        Err(match self.rest.first() {
            Some(Token::Word(text) | Token::Number(text) | Token::Mark(text)) => {
                format!("the expression has `{text}` where {wanted} should be")
            }
            Some(Token::Character(_)) => {
                format!("the expression has a character where {wanted} should be")
            }
            None => format!("the expression ends where {wanted} should be"),
        })
    }

    fn take(&mut self, marks: &[&str]) -> Option<&'static str> {
        let [Token::Mark(mark), rest @ ..] = self.rest else { return None };
        marks.contains(mark).then(|| self.rest = rest).map(|()| *mark)
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        self.take(&[mark]).map_or_else(|| self.unexpected(&format!("`{mark}`")), |_| Ok(()))
    }

    fn choice(&mut self) -> Result<Expression> {
        let test = self.binary(0)?;
        if self.take(&["?"]).is_none() {
            return Ok(test);
        }
        let if_true = self.choice()?;
        self.expect(":")?;
        Ok(Expression::Choice([test, if_true, self.choice()?].into()))
    }

    /// Takes the operators of this level in `BINARY`, and tighter ones.
    fn binary(&mut self, least: usize) -> Result<Expression> {
        let mut left = self.unary()?;
        while let Some((level, mark)) =
            (least..BINARY.len()).find_map(|level| Some((level, self.take(BINARY[level])?)))
        {
            left = Expression::Binary(mark, [left, self.binary(level + 1)?].into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        if let Some(mark) = self.take(&["-", "+", "!", "~", "*", "&"]) {
            return Ok(Expression::Unary(mark, self.unary()?.into()));
        }
        if let [Token::Word("sizeof"), rest @ ..] = self.rest {
            self.rest = rest;
            let zero = || Expression::Integer(0, Number::Signed(4)).into();
            let of_type = self.type_name().map(|name| Ok(Expression::Cast(name, zero())));
            return Ok(Expression::Unary(
                "sizeof",
                of_type.unwrap_or_else(|| self.unary())?.into(),
            ));
        }
        if let Some(name) = self.type_name() {
            return Ok(Expression::Cast(name, self.unary()?.into()));
        }
        let mut value = self.primary()?;
        while let Some(mark) = self.take(&[".", "->", "["]) {
            value = match (mark, self.rest) {
                ("[", _) => {
                    let index = self.choice()?;
                    self.expect("]")?;
                    Expression::Index([value, index].into())
                }
                (_, [Token::Word(name), rest @ ..]) => {
                    self.rest = rest;
                    Expression::Member(value.into(), (*name).into())
                }
                _ => return self.unexpected("a member's name"),
            };
        }
        Ok(value)
    }

    /// A type in parentheses. The program's typedefs are not known here, so one counts only where
    /// no variable could stand: before a star, or before an operand.
    fn type_name(&mut self) -> Option<TypeName> {
        let [Token::Mark("("), inside @ ..] = self.rest else { return None };
        let (mut words, mut pointers) = (Vec::new(), 0);
        let end = inside.iter().position(|token| *token == Token::Mark(")"))?;
        for token in &inside[..end] {
            match *token {
                Token::Word(word) if QUALIFIERS.contains(&word.trim_start_matches("__")) => {}
                Token::Word(word) if pointers == 0 => words.push(word),
                Token::Mark("*") => pointers += 1,
                _ => return None,
            }
        }
        let (name, rest) = (one_word(&words)?, &inside[end + 1..]);
        let is_built_in =
            Number::named(name.trim_end_matches(|c: char| c.is_ascii_digit())).is_some();
        let precedes_operand = !matches!(rest.first(), None | Some(Token::Mark(_)));
        (is_built_in || end > 1 || precedes_operand || rest.first() == Some(&Token::Mark("(")))
            .then(|| {
                self.rest = rest;
                TypeName { name, pointers }
            })
    }

    fn primary(&mut self) -> Result<Expression> {
        let (value, rest) = match self.rest {
            [Token::Number(text), rest @ ..] => {
                (number(text).ok_or_else(|| format!("`{text}` is not a number"))?, rest)
            }
            [Token::Character(byte), rest @ ..] => {
                (Expression::Integer((*byte).into(), Number::Signed(4)), rest)
            }
            [Token::Word(name), Token::Mark("("), rest @ ..] => {
                self.rest = rest;
                let mut arguments = Vec::new();
                while self.take(&[")"]).is_none() {
                    if !arguments.is_empty() && self.take(&[","]).is_none() {
                        return self.unexpected("`)`");
                    }
                    arguments.push(self.choice()?);
                }
                return Ok(Expression::Call((*name).into(), arguments));
            }
            [Token::Word(name), rest @ ..] => (Expression::Name((*name).into()), rest),
            [Token::Mark("("), rest @ ..] => {
                self.rest = rest;
                let inner = self.choice()?;
                return self.expect(")").map(|()| inner);
            }
            _ => return self.unexpected("a value"),
        };
        self.rest = rest;
        Ok(value)
    }
}
