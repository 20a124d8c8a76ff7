
// Is ask, but lets nothing else happen until pawl has replied.
function askAtOnce(event) {
  const options = { input: JSON.stringify(event), encoding: "utf8", windowsHide: true };
  const { error, stdout } = spawnSync(locate(event.cwd), hookArguments, options);
  return readReply(event, error, stdout);
}

export default function pawl(pi) {
  let sentBack = false;
  let turnOpen = false;
  const pawlsMessage = (content) => ({ customType: "pawl", content, display: true });

  const eventOf = (ctx, name, fields) => ({
    hook_event_name: name,
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    context_limit: ctx.model?.contextWindow,
    headless: !ctx.hasUI,
    process: String(process.pid),
    ...fields,
  });
  const show = (ctx, reply) => {
    if (reply.notice && ctx.hasUI) ctx.ui.notify(reply.notice, "warning");
    else if (reply.notice) console.error(reply.notice);
    return reply;
  };
  const send = async (ctx, name, fields) => show(ctx, await ask(eventOf(ctx, name, fields)));
  const callOf = (event) => ({
    tool_name: event.toolName,
    tool_use_id: event.toolCallId,
    tool_input: event.input,
  });

  const greet = async (ctx, source) => {
    const { context } = await send(ctx, "SessionStart", { source });
    if (context) pi.sendMessage(pawlsMessage(context));
  };
  const sources = { new: "clear", reload: "resume" };
  pi.on("session_start", (event, ctx) => greet(ctx, sources[event.reason] ?? event.reason));
  pi.on("session_compact", (_event, ctx) => greet(ctx, "compact"));

  pi.on("before_agent_start", async (event, ctx) => {
    [sentBack, turnOpen] = [false, true];
    const { context } = await send(ctx, "UserPromptSubmit", { prompt: event.prompt });
    if (context) return { message: pawlsMessage(context) };
  });

  pi.on("tool_call", async (event, ctx) => {
    const { denial } = await send(ctx, "PreToolUse", callOf(event));
    if (denial) return { block: true, reason: denial };
  });

  pi.on("tool_result", async (event, ctx) => {
    const { context } = await send(ctx, "PostToolUse", {
      ...callOf(event),
      tool_response: event.content.map((part) => part.text ?? "").join(""),
      is_error: event.isError,
    });
    if (context) return { content: [...event.content, { type: "text", text: context }] };
  });

  // pi does not wait for this handler. At a terminal that does no harm, as a message can start a
  // new run. Without one pi is about to exit, so the reply must come before anything else happens.
  pi.on("turn_end", async ({ message, toolResults }, ctx) => {
    if (toolResults.length > 0 || ctx.hasPendingMessages()) return;
    turnOpen = false;
    if (message.stopReason === "aborted" || message.stopReason === "error") return;
    const event = eventOf(ctx, "Stop", { stop_hook_active: sentBack });
    ctx.ui.setStatus("pawl", STATUS);
    const { block } = show(ctx, ctx.hasUI ? await ask(event) : askAtOnce(event));
    ctx.ui.setStatus("pawl", undefined);
    sentBack = turnOpen = Boolean(block);
    if (block) pi.sendMessage(pawlsMessage(block), { deliverAs: "followUp", triggerTurn: true });
  });

  // Another extension can delay the handler above until pi has begun to exit. The exit then waits
  // up to a minute for that handler, and for as long as a turn that was sent back goes on.
  pi.on("session_shutdown", async (_event, ctx) => {
    let secondsIdle = 0;
    while (!ctx.hasUI && turnOpen && (sentBack || ctx.isIdle()) && secondsIdle < 60) {
      await new Promise((resolve) => setTimeout(resolve, 50));
      secondsIdle = ctx.isIdle() ? secondsIdle + 0.05 : 0;
    }
  });
}
