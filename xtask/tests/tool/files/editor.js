// editor.js CACL SCENARIO: plays an editor, through the client library that VS Code's own adapters
// are tested with. It runs in a project that has `two_groups` and `cl/k.cl`.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const [cacl, scenario] = process.argv.slice(2);
const path = fs.realpathSync("cl/k.cl");
const lines = fs.readFileSync(path, "utf8").split("\n");
const line = (word) => lines.findIndex((text) => text.endsWith(`// ${word}`)) + 1;

const client = new DebugClient("", "", "cacl");
// The first test to run may be building the runtime.
client.defaultTimeout = 600000;
let adapter;
let output = "";
client.on("output", (event) => (output += event.body.output));

function open(...words) {
  adapter = spawn(cacl, ["debug", "--dap", ...words], { stdio: ["pipe", "pipe", "inherit"] });
  client.connect(adapter.stdout, adapter.stdin);
}

const ask = async (command, args) => (await client.customRequest(command, args)).body;

async function launch(args, configure) {
  const configured = client.waitForEvent("initialized").then(configure);
  await Promise.all([client.launch(args), configured]);
}

// Sends a request, and gives the stop that follows with its thread's frames.
async function stopAfter(command, args) {
  const [{ body }] = await Promise.all([client.waitForEvent("stopped"), ask(command, args)]);
  const { stackFrames } = await ask("stackTrace", { threadId: body.threadId });
  return { ...body, frames: stackFrames, at: stackFrames.map((it) => [it.name, it.line]) };
}

async function children({ variablesReference }, range) {
  const { variables } = await ask("variables", { variablesReference, ...range });
  return Object.fromEntries(variables.map((it) => [it.name, it]));
}

const values = (variables) => Object.values(variables).map((it) => it.value);
const scope = async (frame, name) =>
  (await ask("scopes", { frameId: frame.id })).scopes.find((it) => it.name === name);
const evaluate = async (frame, expression) =>
  (await ask("evaluate", { frameId: frame.id, expression })).result;
const breakAt = (...breakpoints) => ask("setBreakpoints", { source: { path }, breakpoints });

async function exitCodeAfter(command, args) {
  const events = ["exited", "terminated"].map((name) => client.waitForEvent(name));
  return (await Promise.all([...events, ask(command, args)]))[0].body.exitCode;
}

const scenarios = {
  async offByOne() {
    open();
    const condition = "get_global_id(0) == 10";
    await launch({ program: "two_groups", args: ["cl/k.cl", "pairs"] }, async () => {
      await ask("setExceptionBreakpoints", { filters: [] });
      await breakAt({ line: line("call"), condition });
    });
    let stop = await stopAfter("configurationDone");
    assert.deepEqual([stop.reason, stop.at], ["breakpoint", [["pairs", line("call")]]]);
    assert.equal(stop.frames[0].source.path, path);
    const { threads } = await ask("threads");
    assert.equal(threads.length, 8);
    assert.equal(threads.find((it) => it.id === stop.threadId).name, "work-item (10, 0, 0)");
    const waiting = await ask("stackTrace", { threadId: threads[7].id });
    assert.equal(waiting.stackFrames[0].line, line("test"));

    const thread = { threadId: stop.threadId };
    stop = await stopAfter("stepIn", thread);
    assert.deepEqual(stop.at, [["window", line("entry")], ["pairs", line("call")]]);
    const added = [];
    while (stop.frames[0].line !== line("return")) {
      if (stop.frames[0].line === line("add")) added.push(await evaluate(stop.frames[0], "in[first + k]"));
      stop = await stopAfter("next", thread);
    }
    // A window of two has added three.
    assert.equal(await evaluate(stop.frames[0], "count"), "2");
    assert.deepEqual(added, ["100", "110", "120"]);
    assert.equal(await evaluate(stop.frames[1], "i"), "10");
    stop = await stopAfter("stepOut", thread);
    assert.deepEqual([stop.reason, stop.at], ["step", [["pairs", line("call")]]]);

    assert.equal(await exitCodeAfter("continue", thread), 1);
    assert.match(output, /out: 30 60 90/);
  },

  async finding() {
    open("pairs");
    await launch({});
    const stop = await stopAfter("configurationDone");
    assert.deepEqual([stop.reason, stop.at], ["exception", [["window", line("add")], ["pairs", line("call")]]]);
    assert.match((await ask("exceptionInfo", { threadId: stop.threadId })).description, /out-of-bounds/);
    assert.equal(await evaluate(stop.frames[0], "k == count && first + k == 16"), "1");
    await assert.rejects(evaluate(stop.frames[0], "nothing"), /no variable `nothing`/);
    assert.equal(await exitCodeAfter("terminate"), 1);
  },

  async variables() {
    open("--", "two_groups", "cl/k.cl", "kinds");
    await launch({ stopOnEntry: true }, () => breakAt({ line: line("inner") }));
    assert.equal((await stopAfter("configurationDone")).reason, "entry");
    const { frames: [frame], threadId } = await stopAfter("continue", { threadId: 1 });
    const locals = await children(await scope(frame, "Locals"));
    assert.deepEqual([locals.n.value, locals.p.type, locals.mine.type], ["3", "Particle", "local int *"]);
    const position = await children((await children(locals.p)).position);
    assert.deepEqual(values(position), ["1", "2.5", "-3", "0.1"]);
    assert.equal(position.y.evaluateName, "p.position.y");
    const given = await children(await scope(frame, "Arguments"));
    assert.equal(given.in.indexedVariables, 16);
    assert.deepEqual(values(await children(given.in, { filter: "indexed", start: 14, count: 5 })), ["140", "150"]);
    const across = await children(await scope(frame, "Across the work-group"));
    assert.deepEqual(values(await children(across.id)), [..."01234567"]);
    assert.equal(await evaluate(frame, "across *mine"), "{0, 10, 20, 30, 40, 50, 60, 70}");

    await breakAt();
    const { dataId } = await ask("dataBreakpointInfo", { variablesReference: given.out.variablesReference, name: "[12]" });
    await ask("setDataBreakpoints", { breakpoints: [{ dataId }] });
    const stop = await stopAfter("continue", { threadId });
    assert.deepEqual([stop.reason, stop.at], ["data breakpoint", [["kinds", line("inner")]]]);
    assert.match(stop.text, /by work-item \(12, 0, 0\)\nOld value = 0\nNew value = 109/);
    assert.equal(await exitCodeAfter("continue", { threadId }), 0);
  },

  async running() {
    open();
    await assert.rejects(client.launch({ check: "piars" }), /did you mean `pairs`/);
    await ask("launch", { program: "two_groups", args: ["cl/k.cl", "forever"] });
    await ask("setFunctionBreakpoints", { breakpoints: [{ name: "forever" }] });
    assert.equal((await stopAfter("configurationDone")).reason, "function breakpoint");
    await ask("continue", { threadId: 1 });
    assert.equal((await stopAfter("pause", { threadId: 1 })).reason, "pause");
    await ask("continue", { threadId: 1 });
    const stop = await stopAfter("setBreakpoints", { source: { path }, breakpoints: [{ line: line("spin"), hitCondition: "3" }] });
    assert.deepEqual([stop.reason, stop.at], ["breakpoint", [["forever", line("spin")]]]);
  },
};

scenarios[scenario]()
  .then(async () => {
    const ended = new Promise((resolve) => adapter.on("exit", resolve));
    await ask("disconnect");
    assert.equal(await ended, 0);
    console.log("finished");
  })
  .catch((error) => {
    console.error(error, output);
    process.exit(1);
  });
