const MCP_REVISION = "2026-07-28";

/** The tools of a program that runs `serve --http`. `url` is its endpoint, which ends in `/mcp`. */
export async function connect(url: string | URL, { token }: { token?: string } = {}): Promise<ToolRunner> {
  async function post(method: string, params: string, headers: Record<string, string>, signal?: AbortSignal) {
    const meta = JSON.stringify({
      "io.modelcontextprotocol/protocolVersion": MCP_REVISION,
      "io.modelcontextprotocol/clientCapabilities": {},
    });
    const response = await fetch(url, {
      method: "POST",
      signal: signal ?? null,
      headers: {
        "Content-Type": "application/json",
        Accept: "application/json, text/event-stream",
        "MCP-Protocol-Version": MCP_REVISION,
        "Mcp-Method": method,
        ...headers,
        ...(token === undefined ? {} : { Authorization: `Bearer ${token}` }),
      },
      body: `{"jsonrpc":"2.0","id":1,"method":"${method}","params":{${params}"_meta":${meta}}}`,
    });
    const type = response.headers.get("Content-Type") ?? "";
    const text = await response.text();
    // A call that sends notifications is answered as a stream of events, of which the last is the response.
    const events = text.split("\n").filter((line) => line.startsWith("data:"));
    const json = type.startsWith("text/event-stream") ? events.pop()?.slice("data:".length) : type.includes("json") && text;
    const { result, error } = json ? parseExactly(json) : { result: undefined, error: undefined };
    if (result) return result;
    throw new ToolError({ kind: "failed", message: error?.message ?? `the server gave no result (HTTP ${response.status})` });
  }

  const names: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await post("tools/list", cursor === undefined ? "" : `"cursor":${JSON.stringify(cursor)},`, {});
    names.push(...page.tools.map((tool: { name: string }) => tool.name));
    cursor = page.nextCursor;
  } while (cursor !== undefined);

  return {
    names: () => names,
    async call(name, json, options) {
      // Other text goes as a string, so that it cannot break out of the request.
      const params = `"name":${JSON.stringify(name)},"arguments":${isJsonObject(json) ? json : JSON.stringify(json)},`;
      const { content, structuredContent, isError, _meta } = await post("tools/call", params, { "Mcp-Name": name }, options?.signal);
      if (isError) return JSON.stringify({ error: _meta?.["tool-runtime/error"] ?? { kind: "failed", message: content[0]?.text } });
      // The first block repeats the structured result as text.
      const blocks = structuredContent === undefined ? content : content.slice(1);
      return writeExactly({ output: structuredContent, content: blocks.length > 0 ? blocks : undefined });
    },
  };
}

function isJsonObject(json: string): boolean {
  try {
    JSON.parse(json);
    return json.trimStart().startsWith("{");
  } catch {
    return false;
  }
}
