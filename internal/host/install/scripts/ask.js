// Written by pawl init, and removed by pawl uninstall. It passes the agent's events to `pawl hook`
// and acts on the replies. Where pawl is missing or fails, the agent goes on.
import { execFile, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const program = PROGRAM;
const hookArguments = ["hook", "--host", HOST];
const whenMissing = MISSING;

// The file to run. Where pawl comes from npm, that is the binary in the nearest node_modules or in
// npm's global folder, since the command on the PATH is a slow script.
function locate(folder) {
  if (program !== FROM_NPM) return program;
  const roots = [folder];
  while (dirname(roots.at(-1)) !== roots.at(-1)) roots.push(dirname(roots.at(-1)));
  for (const bin of process.env.PATH.split(delimiter)) roots.push(bin, join(bin, "../lib"));
  const name = process.platform === "win32" ? "pawl.exe" : "pawl";
  const binary = join(`${process.platform}-${process.arch}`, "bin", name);
  const places = (root) => NPM_SCOPES.split(" ").map((s) => join(root, "node_modules", s, binary));
  return roots.flatMap(places).find(existsSync) ?? "pawl";
}

// Sends pawl an event, and resolves to its reply.
function ask(event) {
  return new Promise((resolve) => {
    const done = (error, stdout) => resolve(readReply(event, error, stdout));
    const child = execFile(locate(event.cwd), hookArguments, { windowsHide: true }, done);
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  }).catch((error) => readReply(event, error));
}

// A reply holds any of: a notice for the person, context for the agent, the reason to deny a tool
// call, and the reason to send a turn back.
function readReply(event, error, stdout) {
  if (error?.code === "ENOENT") {
    return event.source === "startup" ? { notice: whenMissing } : {};
  }
  try {
    if (error) throw error;
    const { systemMessage, reason, hookSpecificOutput: specific } = JSON.parse(stdout || "{}");
    return {
      notice: systemMessage,
      context: specific?.additionalContext,
      denial: specific?.permissionDecisionReason,
      block: reason,
    };
  } catch (failure) {
    return { notice: `pawl failed and checked nothing (${failure.message}). Run pawl doctor.` };
  }
}
