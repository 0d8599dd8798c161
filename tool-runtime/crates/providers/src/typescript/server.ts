const MCP_REVISION = "2026-07-28";

/** The tools of a program that runs `serve --http`. `url` is its endpoint, which ends in `/mcp`. */
export async function connect(url: string | URL, { token }: { token?: string } = {}): Promise<ToolRunner> {
  const endpoint = { url, token };
  const readOnly = new Map<string, boolean>();
  let cursor: string | undefined;
  do {
    const { result, error } = await post(endpoint, "tools/list", { cursor });
    if (error) throw new ToolError({ kind: "failed", message: error.message });
    for (const tool of result.tools) readOnly.set(tool.name, tool.annotations?.readOnlyHint === true);
    cursor = result.nextCursor;
  } while (cursor !== undefined);

  return {
    names: () => [...readOnly.keys()],
    async call(name, json, options = {}) {
      try {
        return await callOnServer(endpoint, name, json, options);
      } catch (error) {
        if (options.signal?.aborted) return failure("cancelled", "the call was cancelled");
        const lost = `the server gave no result: ${error instanceof Error ? error.message : error}`;
        return readOnly.get(name)
          ? failure("failed", lost)
          : failure("outcome_unknown", `${lost}. The call may have taken effect; check before repeating it`);
      }
    },
  };
}

interface Endpoint {
  url: string | URL;
  token: string | undefined;
}

/** Repeats a call for as long as the server has questions. Throws if an answer of the server's is lost. */
async function callOnServer(endpoint: Endpoint, name: string, json: string, options: CallOptions): Promise<string> {
  const { approve, open, signal, user, session, idempotencyKey } = options;
  // Ignoring it would put everyone's state under the token's user.
  if (user !== undefined) return failure("failed", "a server knows its user by the token; `connect` with each user's own, and leave `user` out");
  if (session !== undefined && typeof session !== "string") return failure("failed", "the option `session` must be a string");
  const _meta = {
    "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {}, ...(open && { url: {} }) } },
    "tool-runtime/session": session,
    "tool-runtime/idempotencyKey": idempotencyKey,
  };
  let answers = {};
  for (;;) {
    const { result, error } = await post(endpoint, "tools/call", { name, ...answers, _meta }, json, signal);
    if (error) return failure("failed", error.message);
    if (result.resultType !== "input_required") return readResult(result);
    const inputResponses: Record<string, unknown> = {};
    for (const [key, { params }] of Object.entries<any>(result.inputRequests)) {
      if (!params._meta?.["tool-runtime/consent"]) {
        const callback = params.mode === "url" ? "open" : "fill";
        const unanswered = (why: string) => failure("cannot_ask", `${name} needs an answer from the user, and ${why}`);
        if (!options[callback]) return unanswered(`the call has no \`${callback}\` callback`);
        try {
          inputResponses[key] = await unlessAborted(askUser(params, options), signal);
        } catch {
          signal?.throwIfAborted();
          return unanswered(`the \`${callback}\` callback failed`);
        }
        continue;
      }
      const request = { tool: name, arguments: json, ...params._meta?.["tool-runtime/consent"], question: params.message };
      if (!approve) return failure("denied", `${request.tool} needs consent, and the call has no \`approve\` callback`);
      try {
        const yes = (await unlessAborted(approve(request), signal)) === true;
        inputResponses[key] = yes ? { action: "accept", content: {} } : { action: "decline" };
      } catch {
        signal?.throwIfAborted();
        return failure("denied", `${request.tool} needs consent, and the \`approve\` callback failed`);
      }
    }
    answers = { inputResponses, requestState: result.requestState };
  }
}

/** The answer to a form or a page. */
async function askUser({ mode, message, url, requestedSchema }: any, { fill, open }: CallOptions) {
  if (mode === "url") return { action: (await open?.({ message, url })) === true ? "accept" : "decline" };
  const content = await fill?.({ message, schema: withPlainNumbers(requestedSchema) });
  return content && typeof content === "object" ? { action: "accept", content } : { action: "decline" };
}

function unlessAborted<Value>(work: Value | Promise<Value>, signal?: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) reject();
    signal?.addEventListener("abort", reject);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", reject));
  });
}

function readResult({ content, structuredContent, isError, _meta }: any): string {
  if (isError) return JSON.stringify({ error: _meta?.["tool-runtime/error"] ?? { kind: "failed", message: content[0]?.text } });
  // The first block repeats the structured result as text.
  const blocks = structuredContent === undefined ? content : content.slice(1);
  return writeExactly({ output: structuredContent, content: blocks.length > 0 ? blocks : undefined });
}

function failure(kind: string, message: string): string {
  return JSON.stringify({ error: { kind, message, issues: [] } });
}

/** One request, and its JSON-RPC response. `json` is a call's arguments, which are sent as they are written. */
async function post({ url, token }: Endpoint, method: string, params: Record<string, any>, json?: string, signal?: AbortSignal) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": MCP_REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
    ...params["_meta"],
  };
  // Other text goes as a string, so that it cannot break out of the request.
  const exact = json === undefined ? "" : `"arguments":${isJsonObject(json) ? json : JSON.stringify(json)},`;
  const response = await fetch(url, {
    method: "POST",
    signal: signal ?? null,
    headers: {
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      "MCP-Protocol-Version": MCP_REVISION,
      "Mcp-Method": method,
      ...(json !== undefined && { "Mcp-Name": params["name"] }),
      ...(token !== undefined && { Authorization: `Bearer ${token}` }),
    },
    body: `{"jsonrpc":"2.0","id":1,"method":"${method}","params":{${exact}${JSON.stringify({ ...params, _meta }).slice(1)}}`,
  });
  const type = response.headers.get("Content-Type") ?? "";
  const text = await response.text();
  // A call that sends notifications is answered as a stream of events, of which the last is the response.
  const last = type.startsWith("text/event-stream")
    ? text.split("\n").filter((line) => line.startsWith("data:")).pop()?.slice("data:".length)
    : type.includes("json") && text;
  const message = last ? parseExactly(last) : {};
  if (message.jsonrpc && (message.result || message.error)) return message;
  throw new ToolError({ kind: "failed", message: `HTTP ${response.status} without an MCP response` });
}

function isJsonObject(json: string): boolean {
  try {
    JSON.parse(json);
    return json.trimStart().startsWith("{");
  } catch {
    return false;
  }
}
