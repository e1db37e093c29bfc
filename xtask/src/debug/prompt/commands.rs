//! The table of commands, from which `help` is made too.

use super::Prompt;
use crate::debug::breakpoints::Result;
use crate::text;
use cacl_protocol::debug::Motion;

struct Command {
    /// Its name, then any others. The start of a name will do too, if no other command has it.
    names: &'static [&'static str],
    operands: &'static str,
    about: &'static str,
    run: fn(&mut Prompt, &str) -> Result,
}

/// The commands that an empty line repeats.
const REPEATED: [&str; 7] = ["continue", "next", "step", "finish", "up", "down", "list"];

macro_rules! commands {
    ($([$($name:literal),*] $operands:literal, $about:literal => $run:expr;)*) => {
        &[$(Command { names: &[$($name),*], operands: $operands, about: $about, run: $run }),*]
    };
}

const COMMANDS: &[Command] = commands! {
    ["run", "r"] "", "starts the program, or starts it again" => |it, _| it.start(Motion::Continue);
    ["start"] "", "the same, and stops at the first line of the first kernel" => |it, _| it.start(Motion::AnyLine);
    ["continue", "c"] "", "runs to the next stop; Ctrl-C makes one" => |it, _| it.go_on(Motion::Continue);
    ["next", "n"] "[COUNT]", "runs to the work-item's next line, over calls" => |it, text| it.step(Motion::Over, text);
    ["step", "s"] "[COUNT]", "the same, into calls" => |it, text| it.step(Motion::Into, text);
    ["finish", "fin"] "", "runs until the function returns" => |it, _| it.finish();
    ["advance", "until", "u"] "PLACE", "runs until the work-item gets there" => |it, text| it.advance(text);
    ["break", "b"] "[PLACE] [workitem ID] [if EXPR]", "stops at FILE:LINE, LINE, a kernel or a function" => |it, text| it.add_breakpoint(text, false);
    ["tbreak"] "[PLACE] [workitem ID] [if EXPR]", "the same, once" => |it, text| it.add_breakpoint(text, true);
    ["watch"] "EXPR [workitem ID] [if EXPR]", "stops after each write to that memory, and names the writer" => |it, text| it.add_watch(text);
    ["catch"] "on|off", "whether to stop at findings; on by default" => |it, text| it.catch(text);
    ["condition"] "NUMBER [EXPR]", "changes or removes a breakpoint's condition" => |it, text| it.set_condition(text);
    ["ignore"] "NUMBER COUNT", "passes a breakpoint that many times" => |it, text| it.ignore(text);
    ["delete", "d"] "[NUMBER…]", "deletes breakpoints and watches; all by default" => |it, text| it.delete(text);
    ["disable", "dis"] "[NUMBER…]", "switches them off" => |it, text| it.enable(text, false);
    ["enable"] "[NUMBER…]", "switches them on" => |it, text| it.enable(text, true);
    ["print", "p"] "[/x] EXPR", "shows a value; `x[2]@4` is four elements" => |it, text| it.print(text);
    ["across"] "[/x] EXPR", "shows it for each work-item of the group" => |it, text| it.across(text);
    ["display"] "[/x] EXPR", "shows it at each stop" => |it, text| it.display(text);
    ["undisplay"] "[NUMBER…]", "ends that" => |it, text| it.undisplay(text);
    ["whatis"] "EXPR", "shows a type's name" => |it, text| it.print_type(text, false);
    ["ptype"] "EXPR", "shows a type's definition" => |it, text| it.print_type(text, true);
    ["info", "i"] "args|locals|breakpoints|workitems", "lists those" => |it, text| it.info(text);
    ["workitem", "wi"] "[[local] ID]", "switches to a work-item of the group, by its global or local id" => |it, text| it.switch_work_item(text);
    ["backtrace", "bt", "where"] "", "shows the chain of calls" => |it, _| it.backtrace();
    ["frame", "f"] "[NUMBER]", "switches to one of them" => |it, text| it.switch_frame(text);
    ["up"] "[COUNT]", "switches to the caller" => |it, text| it.move_frame(text, 1);
    ["down"] "[COUNT]", "switches to the callee" => |it, text| it.move_frame(text, -1);
    ["list", "l"] "[PLACE]", "shows the source" => |it, text| it.list(text);
    ["kill"] "", "ends the program" => |it, _| it.kill();
    ["help", "h"] "[COMMAND]", "shows this" => |_, text| help(text);
    ["quit", "q", "exit"] "", "ends the program and the debugger" => |it, _| it.quit();
};

/// Runs a line, and gives the command that an empty line would then stand for.
pub fn run(prompt: &mut Prompt, line: &str) -> Result<&'static str> {
    let (word, rest) =
        line.split_at(line.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(line.len()));
    let command = find(if word.is_empty() { line } else { word })?;
    let (name, operands, rest) = (command.names[0], command.operands, rest.trim());
    // Those that do not end in an option need something.
    let needs_operand =
        operands.split(' ').any(|it| it.chars().all(|c| c.is_alphabetic() || c == '|'));
    if operands.is_empty() && !rest.is_empty()
        || !operands.is_empty() && needs_operand && rest.is_empty()
    {
        return Err(format!("usage: {name} {operands}").trim_end().into());
    }
    (command.run)(prompt, rest)?;
    Ok(if REPEATED.contains(&name) { name } else { "" })
}

fn find(word: &str) -> Result<&'static Command> {
    let begun: Vec<_> = COMMANDS.iter().filter(|it| it.names[0].starts_with(word)).collect();
    match (COMMANDS.iter().find(|it| it.names.contains(&word)), &begun[..]) {
        (Some(command), _) | (None, &[command]) => Ok(command),
        (None, []) => {
            let advice = text::suggest(word, COMMANDS.iter().map(|it| it.names[0]));
            Err(format!("unknown command `{word}`; {}", advice.unwrap_or("try `help`".into())))
        }
        (None, _) => {
            let names = Vec::from_iter(begun.iter().map(|it| it.names[0]));
            Err(format!("`{word}` could be {}", names.join(" or ")))
        }
    }
}

fn help(topic: &str) -> Result {
    let chosen = if topic.is_empty() { COMMANDS } else { std::slice::from_ref(find(topic)?) };
    for Command { names, operands, about, .. } in chosen {
        println!("{:44} {about}", format!("{} {operands}", names.join(", ")));
    }
    Ok(())
}

/// A whole number, or the default if the text is empty.
pub fn number<T: std::str::FromStr>(text: &str, default: Option<T>) -> Result<T> {
    match default {
        Some(default) if text.is_empty() => Ok(default),
        _ => text.parse().map_err(|_| format!("`{text}` is not a whole number")),
    }
}

/// One to three numbers, as in `5`, `5 2` or `(5, 2, 0)`.
pub fn work_item_id(text: &str) -> Result<[u64; 3]> {
    let words =
        text.split(|c: char| c.is_whitespace() || "(),".contains(c)).filter(|it| !it.is_empty());
    match words.map(str::parse).collect::<std::result::Result<Vec<u64>, _>>().as_deref() {
        Ok(&[x]) => Ok([x, 0, 0]),
        Ok(&[x, y]) => Ok([x, y, 0]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err(format!("`{}` is not a work-item's id, such as `5` or `5,2`", text.trim())),
    }
}
