
// `opencode run` exits as soon as its session is idle, so no turn can be sent back there.
const exitsWhenIdle = process.argv.includes("run");

export const Pawl = async ({ client, directory }) => {
  // What is known of each session. A subagent is a session with a parent.
  const sessions = new Map();
  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  const rootOf = (id) => (sessionOf(id).parent ? rootOf(sessionOf(id).parent) : id);

  const send = async (id, name, fields) => {
    const reply = await ask({
      hook_event_name: name,
      session_id: rootOf(id),
      agent_id: sessionOf(id).parent ? id : undefined,
      cwd: directory,
      ...fields,
    });
    if (reply.notice) {
      client.tui.showToast({ body: { message: reply.notice, variant: "warning" } }).catch(() => {});
      if (exitsWhenIdle) console.error(reply.notice);
    }
    return reply;
  };
  const callOf = (call, args) => ({
    tool_name: call.tool,
    tool_use_id: call.callID,
    tool_input: args,
  });

  // Judges a turn that has ended. A new prompt is the only way to send it back.
  const judge = async (id) => {
    const session = sessionOf(id);
    const { block } = await send(id, "Stop", { stop_hook_active: session.sentBack });
    session.sentBack = Boolean(block);
    if (block && exitsWhenIdle) {
      console.error(block);
      await send(id, "Stop", { stop_hook_active: true }); // The turn ends with nothing mended.
    } else if (block) {
      const { agent, model } = session;
      const parts = [{ type: "text", text: block }];
      await client.session.promptAsync({ path: { id }, body: { agent, model, parts } });
    }
  };
  let verdict;

  return {
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID ?? properties?.info?.id;
      if (type === "session.created") {
        Object.assign(sessionOf(id), { parent: properties.info.parentID, isNew: true });
      } else if (type === "session.error" && id) {
        sessionOf(id).busy = false; // A turn that the person or a fault ended is not restarted.
      } else if (type === "session.compacted" && !sessionOf(id).parent) {
        sessionOf(id).context = (await send(id, "SessionStart", { source: "compact" })).context;
      } else if (type === "session.idle" && sessionOf(id).busy) {
        sessionOf(id).busy = false;
        if (!sessionOf(id).parent) verdict = judge(id).catch(() => {});
      }
    },

    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      const session = sessionOf(id);
      Object.assign(session, { busy: true, agent: message.agent, model: message.model });
      if (session.parent) return;
      const contexts = [session.context];
      if (!session.greeted) {
        const source = session.isNew ? "startup" : "resume";
        contexts.push((await send(id, "SessionStart", { source })).context);
      }
      const prompt = parts.map((part) => part.text ?? "").join("\n");
      contexts.push((await send(id, "UserPromptSubmit", { prompt })).context);
      Object.assign(session, { greeted: true, context: undefined });
      session.sentBack &&= prompt.startsWith("[pawl]");
      const text = contexts.filter(Boolean).join("\n\n");
      const last = parts.at(-1);
      if (text && last) {
        const place = { id: `${last.id}p`, sessionID: id, messageID: message.id };
        parts.push({ ...place, type: "text", text, synthetic: true });
      }
    },

    "tool.execute.before": async (call, { args }) => {
      const { denial } = await send(call.sessionID, "PreToolUse", callOf(call, args));
      if (denial) throw new Error(denial);
    },

    "tool.execute.after": async (call, result) => {
      if (typeof result?.output !== "string") return;
      const session = sessionOf(call.sessionID);
      const { context } = await send(call.sessionID, "PostToolUse", {
        ...callOf(call, call.args),
        tool_response: result.output,
        exit_code: result.metadata?.exit,
      });
      result.output = [result.output, session.context, context].filter(Boolean).join("\n\n");
      session.context = undefined;
    },

    dispose: async () => {
      if (exitsWhenIdle) await verdict;
    },
  };
};
